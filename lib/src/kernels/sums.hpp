#pragma once

#include <cstdint>

#include "kernels/rows.hpp"
#include "kernels/table.hpp"

namespace ambit::kernels {

using detail::SumGrid;

/// Adds each row's weighted difference from `centres[indices[row]]` to the same row of `sums`. Rows are added in order,
/// so the cut into calls changes no bit. `detail::spare_floats` after the last centre are readable.
void add_differences(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres, const SumGrid& sums);

struct MomentSums {
    std::span<double> weights;
    SumGrid sums;
    SumGrid squares;
};

/// The same, with the weights and the weighted squares of the differences as well. If `chosen` is given, `rows` counts
/// and weighs those row numbers, and `detail::spare_floats` after each row are readable.
void add_moments(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres, const MomentSums& to,
                 const std::uint32_t* chosen = nullptr);

}  // namespace ambit::kernels
