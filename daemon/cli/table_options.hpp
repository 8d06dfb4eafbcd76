#pragma once

#include "common/text.hpp"

namespace ambit::cli {

/// A table, and which of its columns are what.
struct TableOptions {
    std::string path;
    std::string label;
    std::string weight;
    /// The channels, in order. If empty, all columns that have no other role.
    Names columns;
    Names ignored;
    /// Each has a column of scores for each class, named `EXPERT:LABEL`.
    Names experts;
};

}  // namespace ambit::cli
