#include "service/feeds.hpp"

#include "service/endpoint.hpp"

namespace ambit::service {
namespace {

/// Up to here a frame that is too large is read, so that it can be counted and the connection stays.
constexpr std::int64_t feed_frame_limit = 4 * wire::batch_byte_limit;

/// Of each connection. A shallow queue is slow for small messages, and when an ipc connection closes on a full one,
/// ZeroMQ discards what it has not read yet.
constexpr int queue_depth = 256;
constexpr std::size_t queued_byte_limit = 20U << 20U;
constexpr std::size_t inbox_byte_limit = 8U << 20U;
/// A message up to this size shares a receive buffer, and can keep all of it alive.
constexpr std::size_t small_message_bytes = 18U << 10U;
/// Small messages have this much more room in the inbox, so that a flood does not shut out beacons and modest sources.
constexpr std::size_t small_message_room = 4U << 20U;

constexpr int messages_per_turn = 64;
constexpr std::size_t bytes_per_turn = 1U << 20U;

std::size_t footprint_of(const wire::Envelope& message) { return message.bytes + 2 * sizeof message; }

/// Frees a small message from its receive buffer.
wire::Envelope copy_of(const wire::Envelope& message) {
    return {zmq::message_t(message.first.to_string_view()), zmq::message_t(message.last.to_string_view()),
            message.frames, message.bytes};
}

}  // namespace

Feeds::Feed::Feed(zmq::context_t& context, std::size_t max_connections, Decoder own_decoder)
    : port(context, zmq::socket_type::sub, "feed", feed_frame_limit, max_connections), decoder(std::move(own_decoder)) {
    port.socket().set(zmq::sockopt::rcvhwm, queue_depth);
    if (decoder.topics.empty()) port.socket().set(zmq::sockopt::subscribe, "");
    for (const std::string& topic : decoder.topics) port.socket().set(zmq::sockopt::subscribe, topic);
}

Feeds::Feeds(zmq::context_t& context, const Options& options, const Gatekeeper& gatekeeper, Intake& intake)
    : intake_(intake), endpoints_(endpoints_of("feed", options.feed, options.directory())) {
    for (const std::string& endpoint : endpoints_) {
        // Beside others, the socket in the directory stays one that `ambit feed` can use.
        const bool is_extra = !options.feed.empty() && std::ranges::count(options.feed, endpoint) == 0;
        const Decoder given{options.format, options.topics, options.shape.channels, Endpoint(endpoint).address,
                            options.feed.size() > 1};
        feeds_.emplace_back(context, options.max_connections, is_extra ? Decoder() : given)
            .port.attach({endpoint}, gatekeeper);
    }
}

Names Feeds::unconnected() const {
    Names endpoints;
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
        if (!Endpoint(endpoints_[i]).is_bound && feeds_[i].port.connections() == 0) endpoints.push_back(endpoints_[i]);
    }
    return endpoints;
}

std::vector<Port*> Feeds::ports() {
    std::vector<Port*> ports;
    for (Feed& feed : feeds_) ports.push_back(&feed.port);
    return ports;
}

void Feeds::read(std::size_t port) {
    Feed& feed = feeds_[port];
    wire::Envelope message;
    std::size_t bytes = 0;
    // What is in the inbox came first.
    for (int count = 0; count < messages_per_turn && bytes < bytes_per_turn && inbox_.empty(); ++count) {
        if (!receive(feed, message)) return;
        bytes += message.bytes;
        take(std::exchange(message, {}), feed.decoder);
    }
}

bool Feeds::read_inbox() {
    std::size_t bytes = 0;
    while (!inbox_.empty() && bytes < bytes_per_turn) {
        Letter letter = std::move(inbox_.front());
        inbox_.pop_front();
        inbox_bytes_ -= footprint_of(letter.message);
        bytes += footprint_of(letter.message);
        take(std::move(letter.message), *letter.decoder);
    }
    return bytes != 0;
}

void Feeds::tick() {
    for (Feed& feed : feeds_) {
        if (feed.port.revive()) intake_.count_unread();
    }
    if (!inbox_.empty()) return;
    for (Feed& feed : feeds_) feed.has_large = false;
    largest_.clear();
    largest_sum_ = 0;
}

bool Feeds::receive(Feed& feed, wire::Envelope& message) {
    if (!message.receive(feed.port.socket())) return false;
    if (message.bytes > small_message_bytes) {
        feed.has_large = true;
        std::size_t& largest = largest_[zmq_msg_get(message.first.handle(), ZMQ_SRCFD)];
        largest_sum_ += std::max(largest, message.bytes) - largest;
        largest = std::max(largest, message.bytes);
    }
    return true;
}

void Feeds::take(wire::Envelope message, const Decoder& decoder) {
    if (message.bytes <= small_message_bytes) return intake_.take(std::move(message), decoder, [] {});
    // A large batch takes long enough for many more to arrive.
    relieve();
    intake_.take(std::move(message), decoder, [this] { relieve(); });
}

void Feeds::relieve() {
    if (largest_sum_ * queue_depth <= queued_byte_limit) return;
    for (Feed& feed : feeds_) {
        wire::Envelope message;
        for (int count = 0; feed.has_large && count < messages_per_turn && receive(feed, message); ++count) {
            const bool is_small = message.bytes <= small_message_bytes;
            if (inbox_bytes_ + footprint_of(message) <= inbox_byte_limit + (is_small ? small_message_room : 0)) {
                inbox_bytes_ += footprint_of(message);
                inbox_.push_back({is_small ? copy_of(message) : std::exchange(message, {}), &feed.decoder});
            } else {
                intake_.count_shed();
            }
        }
    }
}

}  // namespace ambit::service
