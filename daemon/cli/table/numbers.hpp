#pragma once

#include <algorithm>
#include <optional>

#include "common/text.hpp"

namespace ambit::cli {

inline bool is_digit(char character) { return character >= '0' && character <= '9'; }

/// The decimal mark. The other one may group thousands.
enum class Mark : std::uint8_t { unknown, point, comma };

/// Thousands may also be grouped by spaces or apostrophes. While the mark is unknown, 1.234 has a decimal point, and
/// 1,234 is no number.
std::optional<double> number_in(std::string_view text, Mark mark);

inline bool is_number(std::string_view text) { return number_in(text, Mark::point) || number_in(text, Mark::comma); }

/// What stands for no value: the usual words, and what the user names.
class Missing {
public:
    explicit Missing(const Names& given);

    bool is_word(std::string_view text) const { return std::ranges::count(words_, text) != 0; }
    bool is_number(double number) const { return std::ranges::count(numbers_, number) != 0; }

private:
    Names words_{"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "-", "?"};
    std::vector<double> numbers_;
};

}  // namespace ambit::cli
