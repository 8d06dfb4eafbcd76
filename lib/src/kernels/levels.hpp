#pragma once

#include <cstdint>

#include "kernels/rows.hpp"
#include "kernels/table.hpp"

namespace ambit::kernels {

/// How each channel's level follows its squared offset from a centre.
struct LevelRule {
    /// The share of a value in the new level, and that of a missing one, which counts as the floor.
    float pace, absent_pace;
    /// Of a square.
    float floor, ceiling;
    float limit;
};

/// Moves `levels` by one row after the other, each measured by the centre and the gains of its index, unless that is
/// `no_slot`. `is_beyond` tells whether some level is above the limit. Returns the row that changes this, where it
/// stops, or else `rows.count`, which is not 0. The levels and both grids have `detail::spare_floats`.
std::size_t follow_levels(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres,
                          const Grid<float>& gains, const LevelRule& rule, bool is_beyond, float* levels);

}  // namespace ambit::kernels
