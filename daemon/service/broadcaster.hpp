#pragma once

#include <set>

#include "client/wire.hpp"

namespace ambit::service {

/// The publish socket. It knows what is subscribed to, so that nobody's topic costs nothing.
class Broadcaster {
public:
    /// Keeps a reference to an XPUB socket.
    explicit Broadcaster(zmq::socket_t& socket) : socket_(socket) {}

    /// Takes note of subscriptions that came or went. Returns whether a new one is waiting for the codebook.
    bool read_subscriptions();
    bool is_wanted(std::string_view topic) const;
    /// Whether any topic that starts so is.
    bool is_any_wanted(std::string_view start) const;
    /// Never blocks: a subscriber whose queue is full misses the message.
    void send(std::string_view topic, const google::protobuf::MessageLite& message);

private:
    zmq::socket_t& socket_;
    std::set<std::string, std::less<>> prefixes_;
};

}  // namespace ambit::service
