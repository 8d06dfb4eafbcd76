#include "cli/table/cells.hpp"

namespace ambit::cli {
namespace {

std::string_view trimmed(std::string_view text) {
    while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
    while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
    return text;
}

}  // namespace

Cells::Cells(std::string_view line, char separator)
    : at_(line.data()), end_(line.data() + line.size()), separator_(separator) {
    // A spreadsheet pads with commas when it saves a table whose decimal commas it took for separators.
    while (separator != ',' && end_ != at_ && end_[-1] == ',') --end_;
    pass_spaces();
}

void Cells::unquote() {
    unquoted_.clear();
    for (++at_; at_ != end_; unquoted_ += *at_++) {
        if (*at_ == '"' && (++at_ == end_ || *at_ != '"')) return;
    }
    has_stray_quote_ = true;
}

std::string_view Cells::next() {
    const bool is_quoted = at_ != end_ && *at_ == '"';
    if (is_quoted) unquote();
    const char* end = at_;
    while (end != end_ && !is_separator(*end)) ++end;
    const std::string_view text = trimmed({at_, end});
    has_stray_quote_ |= is_quoted && !text.empty();
    pass_separator(end);
    return is_quoted ? trimmed(unquoted_) : text;
}

}  // namespace ambit::cli
