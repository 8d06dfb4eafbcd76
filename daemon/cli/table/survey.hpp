#pragma once

// What the first lines of a table tell about how it is written.

#include <span>

#include "cli/table/lines.hpp"
#include "cli/table/numbers.hpp"
#include "cli/table/table_options.hpp"

namespace ambit::cli {

inline constexpr std::size_t column_limit = 16384;

struct SurveyedLine {
    std::string text;
    std::size_t number;
    /// Up to the last one that is not blank.
    Names cells = {};
    /// With the blank ones at the end.
    std::size_t width = 0;
};

struct Survey {
    char separator;
    /// One for each column. It is empty where the header has none.
    Names names;
    /// Its number is 0 if there is none.
    SurveyedLine header{"", 0};
    /// Lines of units below the header.
    std::size_t unit_lines = 0;
    /// Those that were read below the header, without empty ones and comments.
    std::vector<SurveyedLine> rows;
};

/// Reads up to 1,000 lines, or those that a pipe brings in a second. `wanted` are names that a header is expected to
/// have.
Survey survey(Lines& lines, const TableOptions& options, const Names& wanted);

/// A row of the table's own width may start with a # too.
bool is_comment(std::string_view line, char separator, std::size_t width);

/// Such as 2024-03-10, 18.00.00 or Mar 10 18:00.
bool looks_like_time(std::string_view text);

}  // namespace ambit::cli
