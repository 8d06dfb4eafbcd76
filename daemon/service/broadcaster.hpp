#pragma once

#include <atomic>
#include <set>

#include "client/wire.hpp"
#include "service/port.hpp"

namespace ambit::service {

/// The publish socket. It numbers each topic's messages, and knows what is subscribed to, so that nobody's topic costs
/// nothing. It never blocks, and what waits for slow subscribers is bounded.
class Broadcaster {
public:
    Broadcaster(zmq::context_t& context, std::size_t max_connections);

    Port& port() { return port_; }

    /// Takes note of subscriptions that came or went.
    struct Requests {
        bool codebook = false;
        bool heartbeat = false;
    };
    Requests read_subscriptions();
    bool is_wanted(std::string_view topic) const;
    /// Whether any topic that starts so is.
    bool is_any_wanted(std::string_view start) const;

    /// What the messages from now on belong to.
    void set_codebook(std::uint64_t lineage, std::uint64_t version);
    std::uint64_t lineage() const { return lineage_; }
    std::uint64_t codebook_version() const { return codebook_version_; }
    std::uint64_t start() const { return start_; }

    /// Counts a message. Count also one that nobody wants, since a subscriber may be reconnecting.
    std::uint64_t next_sequence(std::string_view topic) { return ++sequence_of(topic); }
    std::uint64_t last_sequence(std::string_view topic) { return sequence_of(topic); }
    /// Counts one on each topic that starts so.
    void skip_all(std::string_view start);
    void forget(const std::string& topic) { sequences_.erase(topic); }

    void send(std::string_view topic, const google::protobuf::MessageLite& message);
    void send_heartbeat();

private:
    std::uint64_t& sequence_of(std::string_view topic);
    void subscribe(std::string_view prefix, const zmq::message_t& notice);
    void limit_backlog(std::size_t bytes, std::size_t newest_bytes);

    Port port_;
    std::set<std::string, std::less<>> prefixes_;
    std::size_t prefix_bytes_ = 0;
    std::map<std::string, std::uint64_t, std::less<>> sequences_;
    std::uint64_t start_ = wire::random_tag();
    std::uint64_t lineage_ = 0;
    std::uint64_t codebook_version_ = 0;
    /// The least that the backlog has been since the peers were last looked at.
    std::size_t backlog_low_ = 0;
};

}  // namespace ambit::service
