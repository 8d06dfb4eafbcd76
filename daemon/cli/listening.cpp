#include "cli/listening.hpp"

#include <poll.h>
#include <unistd.h>

#include "client/wire.hpp"

namespace ambit::cli {
namespace {

constexpr std::chrono::milliseconds poll_time(100);

}  // namespace

std::string gap_text(const client::Subscriber::Gap& gap) {
    if (gap.topic.empty()) return "the daemon has restarted";
    return gap.topic == wire::codebook_topic ? "" : fmt::format("missed {} messages on {}", gap.messages, gap.topic);
}

Listening::Listening(const Peer& daemon, client::Subscriber::Handlers handlers)
    : subscriber_(daemon.address.endpoints(), std::move(handlers)) {
    const auto deadline = std::chrono::steady_clock::now() + daemon.timeout(answer_time);
    while (!subscriber_.is_connected()) {
        if (!subscriber_.poll(poll_time) && std::chrono::steady_clock::now() >= deadline)
            fail("{}", wire::silence_at(daemon.address.endpoints().publish));
    }
}

bool Listening::poll() {
    const bool has_come = subscriber_.poll(poll_time);
    if (std::exchange(was_alive_, subscriber_.is_alive()) && !was_alive_) warn("the daemon is silent; waiting for it");
    return has_come;
}

bool Listening::has_reader_left() {
    pollfd output{STDOUT_FILENO, 0, 0};
    return ::poll(&output, 1, 0) > 0;
}

}  // namespace ambit::cli
