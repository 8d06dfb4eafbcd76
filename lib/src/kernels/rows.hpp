#pragma once

#include <cstddef>

#include "ambit/detail/memory.hpp"

namespace ambit::kernels {

using detail::tile_rows;

/// Rows whose channels are contiguous. `stride` is at least the channel count.
struct Rows {
    const float* values;
    std::size_t count;
    std::size_t stride;
    /// One per row, or null for 1 each.
    const float* weights = nullptr;

    const float* operator[](std::size_t row) const { return values + row * stride; }
    float weight(std::size_t row) const { return weights != nullptr ? weights[row] : 1.0F; }
    Rows slice(std::size_t first, std::size_t length) const {
        return {(*this)[first], length, stride, weights != nullptr ? weights + first : nullptr};
    }
};

}  // namespace ambit::kernels
