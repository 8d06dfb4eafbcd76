#pragma once

#include <chrono>

#include "service/gatekeeper.hpp"

namespace ambit::service {

/// One of the daemon's sockets, and its connections. ZeroMQ has no limit on them and no way to end one, so this follows
/// its monitor and shuts down their file descriptors. A peer that is dropped reconnects by itself.
class Port {
public:
    /// `name` is "feed", "publish" or "control". A frame beyond `frame_limit` ends its connection.
    Port(zmq::context_t& context, zmq::socket_type type, std::string name, std::int64_t frame_limit,
         std::size_t max_connections);
    Port(const Port&) = delete;
    Port& operator=(const Port&) = delete;
    ~Port();

    zmq::socket_t& socket() { return socket_; }
    /// Binds or connects. Call it once, after the socket's options are set.
    void attach(const Names& endpoints, const Gatekeeper& gatekeeper);

    /// Readable when there is something to `tend`.
    int signal() const { return monitor_.get(zmq::sockopt::fd); }
    /// Drops the connections that are too many.
    void tend();
    /// Connects again if ZeroMQ has given a connection up, and tells whether a frame was the cause. Call it now and
    /// then.
    bool revive();

    std::size_t connections() const { return peers_.size(); }
    /// Ends the connection with this descriptor, if it is still there.
    void drop(int descriptor, const std::string& reason);
    /// Notes which peers take no more bytes just now. Returns the one that has been so for longest, or -1.
    int find_stalled();
    const Reasons& dropped() const { return dropped_; }

private:
    using Clock = std::chrono::steady_clock;

    struct Peer {
        /// Descriptors are reused, and this is not.
        std::uint64_t number;
        /// Where it was accepted. Empty if the daemon made the connection.
        std::string listener;
        Clock::time_point stalled_since = Clock::time_point::max();
        bool is_dropped = false;
    };

    void read_monitor();

    std::string name_;
    std::size_t max_connections_;
    zmq::socket_t socket_;
    zmq::socket_t monitor_;
    Names connected_;
    /// By descriptor.
    std::map<int, Peer> peers_;
    std::uint64_t last_peer_ = 0;
    std::vector<int> surplus_;
    /// Since when a connection that the daemon made has been down without a new try.
    std::optional<Clock::time_point> stranded_since_;
    bool has_shaken_hands_ = false;
    Reasons dropped_;
};

}  // namespace ambit::service
