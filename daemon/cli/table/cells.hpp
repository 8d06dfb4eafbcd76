#pragma once

#include <charconv>
#include <string>
#include <string_view>

namespace ambit::cli {

/// As a separator it stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';
/// That of a table with one column.
inline constexpr char no_separator = '\0';

/// Walks through the cells of a line.
class Cells {
public:
    Cells(std::string_view line, char separator);

    bool has_more() const { return has_more_; }
    /// Without its quotes and the spaces around it. Valid until the next call.
    std::string_view next();
    /// Takes the next cell only if it is a bare number with a decimal point, as nearly all are. Parsing finds the
    /// cell's end too, so its bytes are read once.
    bool next_bare(double& number) {
        const auto [end, error] = std::from_chars(at_, end_, number);
        if (error != std::errc() || (end != end_ && *end != separator_)) return false;
        pass_separator(end);
        return true;
    }
    /// Whether some cell went on after its closing quote.
    bool has_stray_quote() const { return has_stray_quote_; }

private:
    bool is_space(char character) const { return character == ' ' || (character == '\t' && separator_ != '\t'); }
    bool is_separator(char character) const {
        return separator_ == blanks ? is_space(character) : character == separator_;
    }
    void pass_spaces() {
        while (at_ != end_ && is_space(*at_)) ++at_;
    }
    void pass_separator(const char* at) {
        has_more_ = at != end_;
        at_ = has_more_ ? at + 1 : at;
        pass_spaces();
        if (separator_ == blanks) has_more_ = at_ != end_;
    }
    void unquote();

    const char* at_;
    const char* end_;
    char separator_;
    bool has_more_ = true;
    bool has_stray_quote_ = false;
    std::string unquoted_;
};

/// An empty cell, or a line of them.
inline bool is_blank(std::string_view text) { return text.find_first_not_of(",;|\" \t") == std::string_view::npos; }

}  // namespace ambit::cli
