#pragma once

#include <deque>

#include "service/intake.hpp"
#include "service/port.hpp"

namespace ambit::service {

/// The feed's endpoints, each with a socket of its own, and the bound on what waits in them.
///
/// A full queue holds its sender back, which loses nothing. But ZeroMQ limits a queue by its messages and not by their
/// bytes, and changing the limit of a live socket can hang or crash it. So while messages are so large that full queues
/// would not fit in memory, they are emptied into an inbox, and what does not fit there is shed.
class Feeds {
public:
    /// Binds and connects. Keeps a reference to `intake`.
    Feeds(zmq::context_t& context, const Options& options, const Gatekeeper& gatekeeper, Intake& intake);

    const Names& endpoints() const { return endpoints_; }
    /// Those that it should connect to, and has not.
    Names unconnected() const;
    std::vector<Port*> ports();

    /// Passes on some of what waits, so that other work gets its turn.
    void read(std::size_t port);
    /// The same for the inbox. Returns whether it had anything.
    bool read_inbox();
    bool has_inbox() const { return !inbox_.empty(); }
    /// Call it about once a second.
    void tick();

private:
    struct Feed {
        Feed(zmq::context_t& context, std::size_t max_connections, Decoder own_decoder);

        Port port;
        Decoder decoder;
        /// Whether it is in `largest_`.
        bool has_large = false;
    };

    struct Letter {
        wire::Envelope message;
        const Decoder* decoder;
    };

    bool receive(Feed& feed, wire::Envelope& message);
    void take(wire::Envelope message, const Decoder& decoder);
    /// Empties the queues if they could overflow.
    void relieve();

    Intake& intake_;
    Names endpoints_;
    std::deque<Feed> feeds_;
    /// Since the last tick, by descriptor, for the connections that have sent a large message; and their sum.
    std::map<int, std::size_t> largest_;
    std::size_t largest_sum_ = 0;
    std::deque<Letter> inbox_;
    std::size_t inbox_bytes_ = 0;
};

}  // namespace ambit::service
