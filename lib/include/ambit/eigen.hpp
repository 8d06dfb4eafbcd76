#pragma once

#include <Eigen/Core>
#include <type_traits>

#include "ambit/samples.hpp"

namespace ambit {

/// Borrows the rows of a float matrix, map or block as samples, in either storage order.
template <class Derived>
Samples rows_of(const Eigen::DenseBase<Derived>& matrix) {
    static_assert(std::is_same_v<typename Derived::Scalar, float>, "samples are float32");
    static_assert((Derived::Flags & Eigen::DirectAccessBit) != 0, "evaluate the expression first");
    const Derived& view = matrix.derived();
    return {.values = view.data(),
            .count = static_cast<std::size_t>(view.rows()),
            .channels = static_cast<std::size_t>(view.cols()),
            .stride = static_cast<std::size_t>(view.rowStride()),
            .channel_stride = static_cast<std::size_t>(view.colStride())};
}

}  // namespace ambit
