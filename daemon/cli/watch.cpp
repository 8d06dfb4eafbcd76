#include <fmt/chrono.h>
#include <unistd.h>

#include <deque>

#include "cli/listening.hpp"
#include "cli/printing.hpp"
#include "common/files.hpp"

namespace ambit::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Cut to the terminal's height, and set not to wrap.
std::string fitted(const std::string& text) {
    const std::size_t height = terminal_size().rows;
    std::size_t end = 0;
    for (std::size_t lines = 2; end < text.size() && lines < height; ++lines) end = text.find('\n', end) + 1;
    return fmt::format("\x1b[?7l{}{}\x1b[?7h", text.substr(0, end), end < text.size() ? "..." : "");
}

/// Shows the latest codebook and events to a person, no faster than they can read.
class Display {
public:
    /// If it `redraws`, each picture replaces the last; else they follow each other like a log.
    explicit Display(bool redraws) : redraws_(redraws) {}

    void note_codebook() { is_stale_ = true; }

    void note_event(std::string text) {
        events_.push_back(std::move(text));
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
    const bool prints_json = wants_json || !(is_terminal || wants_text);
    const auto show = [&](const auto& event) {
        prints_json ? fmt::print("{}\n", as_json(event)) : display.note_event(as_text(event));
    };
    client::Subscriber::Handlers handlers{.on_event = show, .on_alarm = show, .on_entry = show};
    handlers.on_codebook = [&](const v1::Codebook& codebook) {
        if (!prints_json) return display.note_codebook();
        if (codebook.version() != 0) fmt::print("{}\n", as_json(codebook));
    };
    handlers.on_gap = [](const client::Subscriber::Gap& gap) {
        if (const std::string text = gap_text(gap); !text.empty()) warn("{}", text);
    };

    for (Listening listening(daemon, handlers); !Listening::has_reader_left(); listening.poll()) {
        display.refresh(listening.codebook());
        if (std::fflush(stdout) != 0) fail_with_errno("write", "the output");
    }
}

}  // namespace ambit::cli
