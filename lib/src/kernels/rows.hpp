#pragma once

#include <cstddef>

namespace ambit::kernels {

/// Callers hand the kernels this many rows at most, so that the results fit on a small stack.
inline constexpr std::size_t tile_rows = 64;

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
