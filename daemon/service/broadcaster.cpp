#include "service/broadcaster.hpp"

#include <algorithm>

#include "ambit/v1/publish.pb.h"
#include "service/log.hpp"

namespace ambit::service {
namespace {

constexpr int subscriber_queue = 4096;
constexpr std::size_t backlog_limit = 16U << 20U;
/// The peers are looked at each time the backlog has grown by this much.
constexpr std::size_t backlog_step = 1U << 20U;
/// Room for a topic for each of 4,096 contexts. ZeroMQ needs some 30 times as much to hold them.
constexpr std::size_t subscription_byte_limit = 128U << 10U;
/// It also applies to the handshake, so it cannot be as small as a subscription.
constexpr std::int64_t subscription_frame_limit = 4096;

/// The bytes of the messages that ZeroMQ has not finished with. It frees them on its own thread, possibly after the
/// broadcaster has gone.
std::atomic<std::size_t> backlog_bytes = 0;

void release_frame(void* bytes, void* size) {
    backlog_bytes -= reinterpret_cast<std::size_t>(size);
    delete[] static_cast<std::uint8_t*>(bytes);
}

}  // namespace

Broadcaster::Broadcaster(zmq::context_t& context, std::size_t max_connections)
    : port_(context, zmq::socket_type::xpub, "publish", subscription_frame_limit, max_connections) {
    // Else only the first subscriber to a topic would be seen, and the second would wait for its codebook.
    port_.socket().set(zmq::sockopt::xpub_verbose, true);
    port_.socket().set(zmq::sockopt::sndhwm, subscriber_queue);
    // Else the queue for a peer that the daemon connects to would outlive the connection.
    port_.socket().set(zmq::sockopt::immediate, true);
}

Broadcaster::Requests Broadcaster::read_subscriptions() {
    Requests requests;
    for (wire::Envelope notice; notice.receive(port_.socket());) {
        // A byte of 1 for each subscription, or 0 when the last one has gone; then the prefix.
        const std::string_view text = notice.first.to_string_view();
        if (text.starts_with('\1')) {
            subscribe(text.substr(1), notice.first);
            requests.codebook |= wire::codebook_topic.starts_with(text.substr(1));
            requests.heartbeat |= wire::heartbeat_topic == text.substr(1);
        } else if (text.starts_with('\0')) {
            prefix_bytes_ -= prefixes_.erase(std::string(text.substr(1))) * (text.size() - 1);
        }
    }
    return requests;
}

void Broadcaster::subscribe(std::string_view prefix, const zmq::message_t& notice) {
    if (!prefixes_.emplace(prefix).second) return;
    prefix_bytes_ += prefix.size();
    if (prefix_bytes_ <= subscription_byte_limit) return;
    log(Level::warning, "dropping a subscriber: all subscriptions together may have 128 KiB");
    port_.tend();
    port_.drop(zmq_msg_get(notice.handle(), ZMQ_SRCFD), "subscriptions");
}

bool Broadcaster::is_wanted(std::string_view topic) const {
    for (auto after = prefixes_.upper_bound(topic); after != prefixes_.begin(); after = prefixes_.upper_bound(topic)) {
        const std::string& before = *std::prev(after);
        if (topic.starts_with(before)) return true;
        // Any prefix of the topic that sorts still earlier is one of this neighbour too.
        topic = topic.substr(0, std::ranges::mismatch(topic, before).in1 - topic.begin());
    }
    return false;
}

bool Broadcaster::is_any_wanted(std::string_view start) const {
    const auto next = prefixes_.lower_bound(start);
    return is_wanted(start) || (next != prefixes_.end() && next->starts_with(start));
}

void Broadcaster::set_codebook(std::uint64_t lineage, std::uint64_t version) {
    lineage_ = lineage;
    codebook_version_ = version;
}

std::uint64_t& Broadcaster::sequence_of(std::string_view topic) {
    const auto known = sequences_.find(topic);
    return (known != sequences_.end() ? known : sequences_.emplace(topic, 0).first)->second;
}

void Broadcaster::skip_all(std::string_view start) {
    for (auto& [topic, sequence] : sequences_) sequence += topic.starts_with(start) ? 1 : 0;
}

void Broadcaster::send(std::string_view topic, const google::protobuf::MessageLite& message) {
    const std::size_t size = message.ByteSizeLong();
    auto* bytes = new std::uint8_t[size];
    message.SerializeWithCachedSizesToArray(bytes);
    limit_backlog(backlog_bytes += size, size);
    port_.socket().send(zmq::buffer(topic), zmq::send_flags::sndmore);
    port_.socket().send(zmq::message_t(bytes, size, release_frame, reinterpret_cast<void*>(size)),
                        zmq::send_flags::none);
}

void Broadcaster::limit_backlog(std::size_t bytes, std::size_t newest_bytes) {
    backlog_low_ = std::min(backlog_low_, bytes);
    if (bytes < backlog_low_ + backlog_step) return;
    backlog_low_ = bytes;
    const int stalled = port_.find_stalled();
    // A few codebooks of a very large model are no sign of a slow subscriber.
    if (bytes <= std::max(backlog_limit, 4 * newest_bytes) || stalled < 0) return;
    log(Level::warning, "dropping a subscriber that has stopped reading, for which {} MiB wait", bytes >> 20U);
    port_.drop(stalled, "backlog");
}

void Broadcaster::send_heartbeat() {
    // A subscriber to everything may rely on silence while nothing is fed.
    if (!prefixes_.contains(wire::heartbeat_topic)) return;
    v1::Heartbeat heartbeat;
    heartbeat.set_lineage(lineage_);
    heartbeat.set_codebook_version(codebook_version_);
    heartbeat.set_start(start_);
    heartbeat.mutable_sequences()->insert(sequences_.begin(), sequences_.end());
    send(wire::heartbeat_topic, heartbeat);
}

}  // namespace ambit::service
