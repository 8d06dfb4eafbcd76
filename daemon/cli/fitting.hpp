#pragma once

#include "ambit/fit.hpp"
#include "cli/layout.hpp"
#include "common/model_options.hpp"

namespace ambit::cli {

/// The options once for each number of contexts in a range such as 2..20, and else as they are.
std::vector<GivenOptions> each_count(const GivenOptions& given);

struct Candidate {
    Fitted fitted;
    Json figures;
};

struct Fits {
    /// That with the highest silhouette.
    Candidate best;
    /// A `{k, objective, indices}` for each.
    Json comparison;
};

/// `name` is the table's, and `channels` are those before any window.
Fits fit_each(std::span<const GivenOptions> counts, const Samples& table, const FitOptions& options,
              const std::string& name, std::uint32_t channels);

}  // namespace ambit::cli
