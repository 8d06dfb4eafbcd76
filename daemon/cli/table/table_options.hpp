#pragma once

#include <optional>

#include "common/text.hpp"

namespace ambit::cli {

/// A table, and which of its columns are what.
struct TableOptions {
    std::string path;
    std::string label;
    std::string weight;
    /// Together they hold a row's time.
    Names time;
    /// The channels, in order. If empty, all columns of measurements that have no other role.
    Names columns;
    Names ignored;
    /// Each has a column of scores for each class, named `EXPERT:LABEL`.
    Names experts;
    /// Numbers or words that stand for no value.
    Names missing;

    // These override what the first lines suggest.
    std::optional<char> separator;
    std::optional<char> decimal_mark;
    /// 0 for none.
    std::optional<std::size_t> header_line;
    std::string time_format;

    /// Whether the rows' own cells are wanted beside their samples.
    bool keeps_cells = false;
    bool shows_progress = true;
};

}  // namespace ambit::cli
