#pragma once

#include "cli/table/survey.hpp"

namespace ambit::cli {

/// What a column holds, as far as its name and the first rows tell.
struct Column {
    enum class Kind : std::uint8_t { measurements, text, time_stamps, date_part, counter, row_names, empty };

    /// x1, x2 and so on in a table without a header.
    std::string name;
    Kind kind = Kind::measurements;
    Mark mark = Mark::unknown;
    bool has_numbers = false;
    /// Whether the other mark is known to group thousands here.
    bool has_groups = false;
    /// If 1.234 could also be a thousand here, the first such row of the survey.
    const SurveyedLine* doubtful = nullptr;
};

/// They point into the survey.
std::vector<Column> columns_of(const Survey& survey, const TableOptions& options);

/// For the user.
const char* describe(Column::Kind kind);

/// The words of a name in lower case: "elapsedTime (ms)" has elapsed, time and ms.
Names words_of(std::string_view name);

}  // namespace ambit::cli
