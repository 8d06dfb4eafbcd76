#include "cli/table/lines.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/text.hpp"

namespace ambit::cli {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// The line end or zero byte that ends the line from `first` on.
const char* end_of_line(const char* first, std::size_t& line_ends_within) {
    for (const char* at = first;; ++at) {
        at += std::strcspn(at, "\r\n\"");
        if (*at != '"') return at;
        // The separator is not known yet. After anything else a quote is just a character, as in 5" pipe.
        if (*first == '#' || (at != first && std::strchr(",;\t| \"", at[-1]) == nullptr)) continue;
        const char* closing = at + 1 + std::strcspn(at + 1, "\"");
        line_ends_within += std::count(at, closing, '\n');
        if (*closing == '\0') return closing;
        at = closing;
    }
}

}  // namespace

std::string Lines::place(std::size_t line) const { return fmt::format("{}, line {}", file_.name(), line); }

std::optional<Line> Lines::next() {
    if (start_ != buffer_.size() && std::exchange(follows_return_, false) && buffer_[start_] == '\n') ++start_;
    // Files that were joined with cat have several.
    if (std::string_view(buffer_).substr(start_).starts_with(byte_order_mark)) start_ += byte_order_mark.size();
    std::size_t line_ends = 1;
    const char* first = buffer_.c_str() + start_;
    const char* end = end_of_line(first, line_ends);
    const std::string_view text(first, end);
    if (text.size() > byte_limit) fail("{}: it is longer than 1 MiB, or a quote in it is not closed", place(number_));
    if (start_ + text.size() == buffer_.size()) {
        if (is_at_end_ && !text.empty()) fail("{}: a quote is not closed", place(number_));
        return std::nullopt;
    }
    if (*end == '\0' && number_ == 1) fail("{} is not UTF-8 text; save it as CSV in UTF-8", file_.name());
    if (*end == '\0') fail("{}: it has zero bytes, as a power cut leaves them", place(number_));
    follows_return_ = *end == '\r';
    start_ += text.size() + 1;
    // The serial monitor of Arduino puts its own time before the table's first cell.
    constexpr std::string_view stamp = "00:00:00.000 -> ";
    const bool is_stamped =
        text.size() >= stamp.size() && text[2] == ':' && text.substr(stamp.size() - 4).starts_with(" -> ");
    return Line{text.substr(is_stamped ? stamp.size() : 0), std::exchange(number_, number_ + line_ends)};
}

bool Lines::read_more() {
    if (is_at_end_) return false;
    const std::string_view chunk = file_.read();
    is_at_end_ = chunk.empty();
    buffer_.erase(0, std::exchange(start_, 0));
    buffer_ += is_at_end_ ? "\n" : chunk;
    return true;
}

}  // namespace ambit::cli
