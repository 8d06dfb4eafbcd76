#include "service/port.hpp"

#include <poll.h>
#include <sys/socket.h>

#include "client/wire.hpp"
#include "common/files.hpp"
#include "service/endpoint.hpp"
#include "service/log.hpp"

namespace ambit::service {
namespace {

/// So that a peer which says nothing does not keep a place for long.
constexpr int handshake_milliseconds = 10000;
/// For the last messages. By default a stalled peer would keep the daemon from ever ending.
constexpr int parting_milliseconds = 500;
/// ZeroMQ announces a new try at once, or never.
constexpr std::chrono::milliseconds retry_notice_time(200);

}  // namespace

Port::Port(zmq::context_t& context, zmq::socket_type type, std::string name, std::int64_t frame_limit,
           std::size_t max_connections)
    : name_(std::move(name)),
      max_connections_(max_connections),
      socket_(context, type),
      monitor_(context, zmq::socket_type::pair) {
    socket_.set(zmq::sockopt::maxmsgsize, frame_limit);
    socket_.set(zmq::sockopt::handshake_ivl, handshake_milliseconds);
    socket_.set(zmq::sockopt::linger, type == zmq::socket_type::sub ? 0 : parting_milliseconds);
    const std::string address = fmt::format("inproc://monitor/{}", socket_.handle());
    constexpr int events = ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_CONNECTED | ZMQ_EVENT_DISCONNECTED |
                           ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED |
                           ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL;
    if (zmq_socket_monitor(socket_.handle(), address.c_str(), events) != 0) throw zmq::error_t();
    // A full monitor would block all traffic.
    monitor_.set(zmq::sockopt::rcvhwm, 0);
    monitor_.connect(address);
}

Port::~Port() { zmq_socket_monitor(socket_.handle(), nullptr, 0); }

void Port::attach(const Names& endpoints, const Gatekeeper& gatekeeper) {
    // Each endpoint keeps the options that the socket had when it was attached.
    for (const bool is_guarded : {false, true}) {
        if (is_guarded) gatekeeper.guard(socket_, name_);
        for (const std::string& text : endpoints) {
            const Endpoint endpoint(text);
            if (is_guarded != (endpoint.is_bound && !wire::is_file(endpoint.address))) continue;
            wire::prepare(socket_, endpoint.address);
            try {
                if (endpoint.is_bound) endpoint.check_vacant();
                endpoint.is_bound ? socket_.bind(endpoint.address)
                                  : socket_.connect(connected_.emplace_back(endpoint.address));
            } catch (const zmq::error_t& error) {
                fail("cannot use {}: {}", text, error.what());
            }
        }
    }
    // For `revive`.
    socket_.set(zmq::sockopt::curve_server, false);
    tend();
}

void Port::read_monitor() {
    for (wire::Envelope message; message.receive(monitor_);) {
        std::uint16_t event = 0;
        int descriptor = 0;
        std::memcpy(&event, message.first.data(), sizeof event);
        std::memcpy(&descriptor, message.first.data<char>() + sizeof event, sizeof descriptor);
        if (event == ZMQ_EVENT_CONNECTED) peers_[descriptor] = {++last_peer_, ""};
        if (event == ZMQ_EVENT_CONNECTED || event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED)
            has_shaken_hands_ = event != ZMQ_EVENT_CONNECTED;
        if (event == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL) {
            ++dropped_["handshake"];
            log(Level::warning,
                "a peer of the {} socket failed its handshake: one side has no keys, or it has the wrong --daemon-key",
                name_);
        }
        if (event == ZMQ_EVENT_CONNECT_RETRIED) stranded_since_.reset();
        if (event == ZMQ_EVENT_ACCEPTED) {
            const std::string listener = message.last.to_string();
            // Each listener has its own limit, so that strangers on the network cannot lock the owner out.
            const auto is_beside = [&](const auto& peer) {
                return peer.second.listener == listener && !peer.second.is_dropped;
            };
            if (static_cast<std::size_t>(std::ranges::count_if(peers_, is_beside)) >= max_connections_)
                surplus_.push_back(descriptor);
            peers_[descriptor] = {++last_peer_, listener};
        }
        if (event == ZMQ_EVENT_DISCONNECTED) {
            const auto gone = peers_.extract(descriptor);
            if (gone && gone.mapped().listener.empty()) stranded_since_ = Clock::now();
            std::erase(surplus_, descriptor);
        }
    }
}

void Port::tend() {
    for (read_monitor(); !surplus_.empty();) {
        const int descriptor = surplus_.back();
        surplus_.pop_back();
        log(Level::warning, "dropped a connection to the {} socket, which has its --max-connections of {}", name_,
            max_connections_);
        drop(descriptor, "connections");
    }
}

bool Port::revive() {
    tend();
    if (!stranded_since_ || Clock::now() - *stranded_since_ < retry_notice_time) return false;
    stranded_since_.reset();
    // The monitor does not report the connections that are closed on request.
    std::erase_if(peers_, [](const auto& peer) { return peer.second.listener.empty(); });
    for (const std::string& address : connected_) {
        wire::prepare(socket_, address);
        wire::reconnect(socket_, address);
    }
    log(Level::warning, "the {} socket connects again: its peer {}", name_,
        has_shaken_hands_ ? "sent too large a frame" : "has the wrong kind of socket, or wants a key");
    return has_shaken_hands_;
}

void Port::drop(int descriptor, const std::string& reason) {
    auto peer = peers_.find(descriptor);
    if (peer == peers_.end() || peer->second.is_dropped) return;
    const std::uint64_t number = peer->second.number;
    // ZeroMQ reports a disconnection before it closes the descriptor. So if none is reported after the copy is made,
    // the copy is of this connection, and not of a file that has taken its number.
    const Descriptor copy(::dup(descriptor));
    read_monitor();
    peer = peers_.find(descriptor);
    if (peer == peers_.end() || peer->second.number != number) return;
    ::shutdown(*copy, SHUT_RDWR);
    peer->second.is_dropped = true;
    ++dropped_[reason];
}

int Port::find_stalled() {
    std::pair<Clock::time_point, int> longest{Clock::time_point::max(), -1};
    for (auto& [descriptor, peer] : peers_) {
        pollfd room{descriptor, POLLOUT, 0};
        const bool is_stalled = !peer.is_dropped && ::poll(&room, 1, 0) == 0;
        peer.stalled_since = is_stalled ? std::min(peer.stalled_since, Clock::now()) : Clock::time_point::max();
        longest = std::min(longest, {peer.stalled_since, descriptor});
    }
    return longest.second;
}

}  // namespace ambit::service
