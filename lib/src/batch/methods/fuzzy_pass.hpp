#pragma once

#include "batch/work.hpp"

namespace ambit::batch {

/// One pass of fuzzy c-means over any costs: it sets the `masses`, `sums` and objective, and moves nothing.
///
/// For each tile, `adjust(tile, first)` may add to the costs in the work's `columns`, and `observe(tile, first)` then
/// finds the strengths `u^m` there.
template <class Adjust, class Observe>
void fuzzy_pass(Work& work, Adjust adjust, Observe observe) {
    // The kernel sums in floats, so it hands its sums over after this many tiles.
    constexpr std::size_t tiles_per_sum = 8;
    const Clustering& clustering = work.clustering;
    const kernels::FuzzyKernels& fuzzy = kernels::fuzzy_kernels;
    kernels::Pulls pulls(work.pull_memory, work.channels());
    pulls.clear();
    work.clear_sums();

    std::size_t tiles = 0;
    Tile::cut(work.points(), work.channels(), [&](const kernels::Rows& tile, std::size_t first) {
        float* columns = work.columns.data();
        clustering.measure(tile, columns);
        adjust(tile, first);
        std::fill_n(columns + clustering.count * detail::column_pitch, tile.count, clustering.noise_cost);
        Lanes objectives;
        fuzzy.weigh(clustering.count + (clustering.noise_cost != 0 ? 1 : 0), tile.count, work.config.fuzziness, 0,
                    columns, objectives.data());
        for (std::size_t row = 0; row < tile.count; ++row)
            work.objective += double{tile.weights[row]} * objectives[row];
        fuzzy.pull(clustering.table(), tile, columns, work.scaled_row.data(), pulls);
        observe(tile, first);

        if (++tiles % tiles_per_sum != 0 && first + tile.count != work.in_use) return;
        for (std::uint32_t index = 0; index < clustering.count; ++index) {
            work.masses[index] += pulls.mass(index);
            for (std::size_t c = 0; c < work.channels(); ++c)
                work.sums[index][c] += pulls.column(index)[c * detail::block_centres];
        }
        pulls.clear();
    });
}

inline constexpr auto nothing_more = [](const kernels::Rows& /*tile*/, std::size_t /*first*/) {};

}  // namespace ambit::batch
