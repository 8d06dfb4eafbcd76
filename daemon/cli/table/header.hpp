#pragma once

#include "cli/table/survey.hpp"

namespace ambit::cli {

/// Takes the header, and any titles, comments and units around it, out of the survey's rows, and sets the names. Most
/// rows of numbers have `width` cells.
void separate_header(Survey& survey, std::size_t width, const TableOptions& options, const Names& wanted,
                     const Lines& lines);

}  // namespace ambit::cli
