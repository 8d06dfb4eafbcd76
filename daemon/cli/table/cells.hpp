#pragma once

#include <fast_float/fast_float.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace ambit::cli {

/// As a separator it stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';
/// That of a table with one column.
inline constexpr char no_separator = '\0';

/// Walks through the cells of a line. It is all inline, so that its state stays in registers.
class Cells {
public:
    Cells(std::string_view line, char separator)
        : at_(line.data()), end_(line.data() + line.size()), separator_(separator) {
        // A spreadsheet pads with commas when it saves a table whose decimal commas it took for separators.
        while (separator != ',' && end_ != at_ && end_[-1] == ',') --end_;
        pass_spaces();
    }

    bool has_more() const { return has_more_; }
    /// Without its quotes and the spaces around it. Valid until the next call.
    std::string_view next() {
        const bool is_quoted = at_ != end_ && *at_ == '"';
        if (is_quoted) unquote();
        const std::string_view rest(at_, end_);
        const char* end =
            at_ + std::min(separator_ == blanks ? rest.find_first_of(" \t") : rest.find(separator_), rest.size());
        const std::string_view text = trimmed({at_, end});
        has_stray_quote_ |= is_quoted && !text.empty();
        pass_separator(end);
        return is_quoted ? trimmed(unquoted_) : text;
    }
    /// Takes the next cell only if it is a bare number, as nearly all are. Parsing finds the cell's end too, so its
    /// bytes are read once.
    bool next_bare(double& number, char decimal_mark) {
        const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
        const auto [end, error] = fast_float::from_chars_advanced(at_, end_, number, options);
        if (error != std::errc() || (end != end_ && *end != separator_) || decimal_mark == separator_) return false;
        pass_separator(end);
        return true;
    }
    /// Whether some cell went on after its closing quote.
    bool has_stray_quote() const { return has_stray_quote_; }

private:
    bool is_space(char character) const { return character == ' ' || (character == '\t' && separator_ != '\t'); }
    void pass_spaces() {
        while (at_ != end_ && is_space(*at_)) ++at_;
    }
    void pass_separator(const char* at) {
        has_more_ = at != end_;
        at_ = has_more_ ? at + 1 : at;
        pass_spaces();
        if (separator_ == blanks) has_more_ = at_ != end_;
    }

    void unquote() {
        unquoted_.clear();
        for (++at_; at_ != end_; unquoted_ += *at_++) {
            if (*at_ == '"' && (++at_ == end_ || *at_ != '"')) return;
        }
        has_stray_quote_ = true;
    }

    static std::string_view trimmed(std::string_view text) {
        while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
        while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
        return text;
    }

    const char* at_;
    const char* end_;
    char separator_;
    bool has_more_ = true;
    bool has_stray_quote_ = false;
    std::string unquoted_;
};

/// An empty cell, or a line of them.
inline bool is_blank(std::string_view text) {
    return std::ranges::all_of(text, [](char each) {
        return each == ',' || each == ';' || each == '|' || each == '"' || each == ' ' || each == '\t';
    });
}

}  // namespace ambit::cli
