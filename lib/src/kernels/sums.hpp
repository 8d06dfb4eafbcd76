#pragma once

#include <cstdint>

#include "kernels/rows.hpp"
#include "kernels/table.hpp"

namespace ambit::kernels {

/// Adds each row's weighted difference from `centres[indices[row]]` to the same row of `sums`. Rows are added in order,
/// so the cut into calls changes no bit.
void add_differences(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres,
                     const Grid<double>& sums);

struct MomentSums {
    std::span<double> weights;
    Grid<double> sums;
    Grid<double> squares;
};

/// The same, with the weights and the weighted squares of the differences as well.
void add_moments(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres, const MomentSums& to);

}  // namespace ambit::kernels
