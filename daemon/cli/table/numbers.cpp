#include "cli/table/numbers.hpp"

#include <fast_float/fast_float.h>

namespace ambit::cli {
namespace {

constexpr std::string_view minus_sign = "\u2212";
constexpr std::string_view group_marks[] = {" ", "'", "\u00A0", "\u202F", "\u2019"};

std::optional<double> bare_number_in(std::string_view text, Mark mark) {
    double number = 0;
    const fast_float::parse_options options(fast_float::chars_format::general, mark == Mark::comma ? ',' : '.');
    const auto [end, error] = fast_float::from_chars_advanced(text.begin(), text.end(), number, options);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::size_t leading_digits(std::string_view text) { return std::ranges::find_if_not(text, is_digit) - text.begin(); }

/// Moves the whole part of a number from `text` to `plain`, without the marks between its groups of three digits.
void take_whole_part(std::string_view& text, std::string_view other_mark, std::string& plain) {
    const std::size_t first_digits = leading_digits(text);
    const bool may_group = first_digits >= 1 && first_digits <= 3 && text[0] != '0';
    plain += text.substr(0, first_digits);
    text.remove_prefix(first_digits);
    if (!may_group || text.size() < 4) return;
    const auto* known = std::ranges::find_if(group_marks, [&](auto mark) { return text.starts_with(mark); });
    const std::string_view mark = known != std::end(group_marks) ? *known : other_mark;
    while (text.starts_with(mark) && leading_digits(text.substr(mark.size())) == 3) {
        plain += text.substr(mark.size(), 3);
        text.remove_prefix(mark.size() + 3);
    }
}

}  // namespace

std::optional<double> number_in(std::string_view text, Mark mark) {
    if (mark == Mark::unknown) {
        const std::optional<double> by_point = number_in(text, Mark::point);
        if (text.find(',') == std::string_view::npos && by_point) return by_point;
        const std::optional<double> by_comma = number_in(text, Mark::comma);
        return by_point && by_comma ? std::nullopt : by_point ? by_point : by_comma;
    }
    if (const std::optional<double> number = bare_number_in(text, mark)) return number;
    const bool is_negative = text.starts_with('-') || text.starts_with(minus_sign);
    if (is_negative || text.starts_with('+')) text.remove_prefix(text.starts_with(minus_sign) ? minus_sign.size() : 1);
    std::string plain;
    take_whole_part(text, mark == Mark::comma ? "." : ",", plain);
    plain += text;
    const std::optional<double> number = bare_number_in(plain, mark);
    if (!number || plain[0] == '-') return std::nullopt;
    return is_negative ? -*number : *number;
}

Missing::Missing(const Names& given) {
    for (const std::string& text : given) {
        words_.push_back(text);
        if (const std::optional<double> number = number_in(text, Mark::unknown)) numbers_.push_back(*number);
    }
}

}  // namespace ambit::cli
