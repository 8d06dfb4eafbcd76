#pragma once

#include "ambit/fit.hpp"
#include "ambit/indices.hpp"
#include "cli/layout.hpp"

namespace ambit::cli {

/// The figures of a fit, under their names in the JSON output. Those without a meaning are left out.
Json figures_of(const Fitted& fitted, const Indices& indices);

/// A list for each row, in the order of the contexts.
Json memberships_json(std::span<const float> memberships, const Codebook& codebook);

/// A line for each figure, and any U-matrix as its map.
std::string figures_text(const Json& figures, std::uint32_t map_columns);
/// A row for each fit, and a column for each figure.
std::string comparison_text(const Json& comparison);

/// A row for each centre in each iteration.
std::string path_csv(const Fitted& fitted, const Names& channels);

}  // namespace ambit::cli
