#pragma once

#include <cstdint>
#include <span>

#include "kernels/rows.hpp"
#include "kernels/table.hpp"

namespace ambit::batch {

using detail::Grid;
using detail::Stratum;

inline constexpr std::uint16_t no_label = 0xFFFF;
/// The unit of support: this many samples are more than a glitch.
inline constexpr double established_samples = 32;
/// A cluster with this much support is known to be a regime of its own, whatever its shape. It is not split, merged or
/// moved.
inline constexpr double sheltered_support = 1e18;

/// What solvers work on. It may change between two steps of a solver, as a stream's sketch does; a point that is
/// replaced must lose its label.
struct PointSet {
    /// With positive weights.
    kernels::Rows rows;
    /// Each point belongs to a stratum, which says what a unit of its weight stands for: `blur` is the squared error
    /// inside the point, and `support` the samples behind it, however far their weight has faded.
    std::span<const std::uint16_t> owners;
    std::span<const Stratum> strata;
    /// The solver writes each point's cluster here.
    std::span<std::uint16_t> labels;

    const Stratum& stratum(std::size_t point) const { return strata[owners[point]]; }
};

/// Work is counted in scans: one row against all centres. A step may overdraw it by one tile.
using Budget = std::int64_t;

}  // namespace ambit::batch
