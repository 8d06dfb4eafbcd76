#pragma once

#include <cmath>

#include "ambit/config.hpp"
#include "ambit/samples.hpp"
#include "kernels/rows.hpp"

namespace ambit::stream {

inline bool has_gaps(std::span<const float> row) {
    return std::ranges::any_of(row, [](float value) { return std::isnan(value); });
}

namespace packing {

/// Kept out of line, so that only callers with scattered channels pay for its stack.
template <class Visit>
[[gnu::noinline]] void gather(const Samples& samples, Visit& visit) {
    float packed[channel_limit];
    const std::size_t most = std::min<std::size_t>(channel_limit / samples.channels, 4 * kernels::tile_rows);
    for (std::size_t first = 0; first < samples.count; first += most) {
        const Samples part = samples.slice(first, std::min(most, samples.count - first));
        for (std::size_t c = 0; c < part.channels; ++c) {
            for (std::size_t i = 0; i < part.count; ++i) {
                packed[i * part.channels + c] = part.values[i * part.stride + c * part.channel_stride];
            }
        }
        visit(kernels::Rows{packed, part.count, part.channels, part.weights.empty() ? nullptr : part.weights.data()},
              first);
    }
}

}  // namespace packing

/// Calls `visit(rows, position)` for all the samples in order, copying them only if their channels are scattered.
template <class Visit>
void for_rows_of(const Samples& samples, Visit visit) {
    if (samples.channel_stride != 1 || samples.stride < samples.channels) return packing::gather(samples, visit);
    visit(kernels::Rows{samples.values, samples.count, samples.stride,
                        samples.weights.empty() ? nullptr : samples.weights.data()},
          std::size_t{0});
}

}  // namespace ambit::stream
