#pragma once

#include <nlohmann/json.hpp>

#include "common/text.hpp"

namespace ambit::cli {

using Json = nlohmann::ordered_json;

/// So that 0.1f prints as 0.1. What is not finite becomes null.
Json number(float value);
/// In ASCII, which keeps every control character in a name escaped.
std::string one_line(const Json& json);

/// A spreadsheet would run text that starts like a formula, so that gets an apostrophe first.
std::string csv_cell(std::string_view text);
void append_csv_cell(std::string_view text, std::string& line);

struct TerminalSize {
    std::size_t rows, columns;
};

/// Of standard output. A pipe has no limit.
TerminalSize terminal_size();

/// A dash for NaN.
std::string percent(double share);
/// In characters.
std::size_t width_of(std::string_view text);
/// A table with its cells to the right, but for the column `to_the_left`. Each row starts with a line break.
std::string aligned(const std::vector<Names>& rows, std::size_t to_the_left = SIZE_MAX);
/// The same in as many parts as the terminal needs, each with the first column.
std::string wrapped(const std::vector<Names>& rows, std::size_t to_the_left);

}  // namespace ambit::cli
