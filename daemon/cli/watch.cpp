#include <fmt/chrono.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <deque>

#include "ambit/client/subscriber.hpp"
#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "client/wire.hpp"
#include "common/files.hpp"

namespace ambit::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Cut to the terminal's height, and set not to wrap.
std::string fitted(const std::string& text) {
    winsize size{};
    ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    std::size_t end = 0;
    for (int lines = 2; end < text.size() && (size.ws_row == 0 || lines < size.ws_row); ++lines)
        end = text.find('\n', end) + 1;
    return fmt::format("\x1b[?7l{}{}\x1b[?7h", text.substr(0, end), end < text.size() ? "..." : "");
}

/// As when `head` has had enough. Writing would tell too, but an idle daemon gives nothing to write.
bool has_reader_left() {
    pollfd output{STDOUT_FILENO, 0, 0};
    return ::poll(&output, 1, 0) > 0;
}

/// Shows the latest codebook and events to a person, no faster than they can read.
class Display {
public:
    /// If it `redraws`, each picture replaces the last; else they follow each other like a log.
    explicit Display(bool redraws) : redraws_(redraws) {}

    void note_codebook() { is_stale_ = true; }

    void note_event(const v1::Event& event) {
        events_.push_back(as_text(event));
        if (redraws_ && events_.size() > events_on_screen) events_.pop_front();
        is_stale_ = true;
    }

    void refresh(const v1::Codebook& codebook) {
        if (!is_stale_ || Clock::now() - shown_at_ < (redraws_ ? 100ms : 1000ms)) return;
        std::string events;
        for (const std::string& event : events_) events += event + '\n';
        if (redraws_) {
            fmt::print("\x1b[H\x1b[J{}", fitted(fmt::format("{:%T} {}\n\n{}", fmt::localtime(std::time(nullptr)),
                                                            as_text(codebook), events)));
        } else {
            fmt::print("{}{}\n\n", events, as_text(codebook));
            events_.clear();
        }
        is_stale_ = false;
        shown_at_ = Clock::now();
    }

private:
    static constexpr std::size_t events_on_screen = 6;

    bool redraws_;
    bool is_stale_ = false;
    Clock::time_point shown_at_;
    std::deque<std::string> events_;
};

}  // namespace

void Watch::run() const {
    const bool is_terminal = ::isatty(STDOUT_FILENO) != 0;
    Display display(is_terminal && !wants_text);
    client::Subscriber::Handlers handlers{.on_codebook = [&](const v1::Codebook&) { display.note_codebook(); },
                                          .on_event = [&](const v1::Event& event) { display.note_event(event); }};
    if (wants_json || !(is_terminal || wants_text)) {
        handlers.on_codebook = [](const v1::Codebook& codebook) {
            if (codebook.version() != 0) fmt::print("{}\n", as_json(codebook));
        };
        handlers.on_event = [](const v1::Event& event) { fmt::print("{}\n", as_json(event)); };
    }

    handlers.on_gap = [](const client::Subscriber::Gap& gap) {
        if (gap.topic.empty()) warn("the daemon has restarted");
        if (gap.topic == wire::events_topic) warn("missed {} events", gap.messages);
    };

    const client::Endpoints endpoints = daemon.address.endpoints();
    client::Subscriber subscriber(endpoints, handlers);
    for (const Clock::time_point deadline = Clock::now() + daemon.timeout(answer_time); !subscriber.is_connected();) {
        if (!subscriber.poll(100ms) && Clock::now() >= deadline) fail("{}", wire::silence_at(endpoints.publish));
    }
    for (bool was_alive = true; !has_reader_left();) {
        display.refresh(subscriber.codebook());
        if (std::fflush(stdout) != 0) fail_with_errno("write", "the output");
        subscriber.poll(100ms);
        if (std::exchange(was_alive, subscriber.is_alive()) && !was_alive) warn("the daemon is silent; waiting for it");
    }
}

}  // namespace ambit::cli
