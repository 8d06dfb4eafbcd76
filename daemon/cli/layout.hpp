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

/// A dash for NaN.
std::string percent(double share);
/// A table with its cells to the right. Each row starts with a line break.
std::string aligned(const std::vector<Names>& rows);

}  // namespace ambit::cli
