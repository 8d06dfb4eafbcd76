#include "service/broadcaster.hpp"

#include <algorithm>

namespace ambit::service {

bool Broadcaster::read_subscriptions() {
    bool wants_codebook = false;
    for (wire::Envelope notice; notice.receive(socket_);) {
        // A byte of 1 for each subscription, or 0 when the last one has gone; then the prefix.
        const std::string_view text = notice.first.to_string_view();
        if (text.starts_with('\1')) {
            prefixes_.emplace(text.substr(1));
            wants_codebook |= wire::codebook_topic.starts_with(text.substr(1));
        } else if (text.starts_with('\0')) {
            prefixes_.erase(std::string(text.substr(1)));
        }
    }
    return wants_codebook;
}

bool Broadcaster::is_wanted(std::string_view topic) const {
    return std::ranges::any_of(prefixes_, [&](const std::string& prefix) { return topic.starts_with(prefix); });
}

bool Broadcaster::is_any_wanted(std::string_view start) const {
    const auto next = prefixes_.lower_bound(start);
    return is_wanted(start) || (next != prefixes_.end() && next->starts_with(start));
}

void Broadcaster::send(std::string_view topic, const google::protobuf::MessageLite& message) {
    socket_.send(zmq::buffer(topic), zmq::send_flags::sndmore);
    socket_.send(wire::encode(message), zmq::send_flags::none);
}

}  // namespace ambit::service
