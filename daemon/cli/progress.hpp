#pragma once

#include <unistd.h>

#include <chrono>
#include <utility>

#include "common/text.hpp"

namespace ambit::cli {

/// A line on a terminal that tells how far long work has come. In a pipe it shows nothing.
class Progress {
public:
    Progress() = default;
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { clear(); }

    /// For work that comes in small steps.
    bool is_due() const { return is_terminal_ && Clock::now() >= due_at_; }

    /// The cursor goes back to the start, so that whatever is printed next replaces it.
    void show(std::string_view text) {
        if (!is_terminal_) return;
        fmt::print(stderr, "\x1b[?7lambit: {}\x1b[K\x1b[?7h\r", printable(text));
        is_shown_ = true;
        due_at_ = Clock::now() + std::chrono::milliseconds(200);
    }

    void clear() {
        if (std::exchange(is_shown_, false)) std::fputs("\x1b[K", stderr);
    }

private:
    using Clock = std::chrono::steady_clock;

    bool is_terminal_ = ::isatty(STDERR_FILENO) != 0;
    bool is_shown_ = false;
    Clock::time_point due_at_ = Clock::now() + std::chrono::milliseconds(500);
};

}  // namespace ambit::cli
