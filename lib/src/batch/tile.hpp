#pragma once

#include <array>
#include <cmath>

#include "kernels/dense.hpp"
#include "kernels/rows.hpp"

namespace ambit::batch {

/// A number for each row of a tile.
using Lanes = std::array<float, kernels::tile_rows>;

/// Some points turned on their side, so that a kernel measures one thing against all of them at once.
class Tile {
public:
    static constexpr std::size_t capacity = std::max<std::size_t>(detail::most_lanes, 4) * input_limit;

    static std::size_t most_rows(std::size_t channels) {
        return std::clamp(capacity / channels / detail::most_lanes * detail::most_lanes, detail::most_lanes,
                          kernels::tile_rows);
    }

    /// Calls `visit(part, first)` for parts that each fit a tile.
    template <class Visit>
    static void cut(const kernels::Rows& rows, std::size_t channels, Visit visit) {
        const std::size_t most = most_rows(channels);
        for (std::size_t first = 0; first < rows.count; first += most)
            visit(rows.slice(first, std::min(most, rows.count - first)), first);
    }

    /// For at most `input_limit` channels.
    Tile(const kernels::Rows& rows, std::size_t channels, Metric metric);
    Tile(const Tile&) = delete;
    Tile& operator=(const Tile&) = delete;

    std::size_t size() const { return size_; }
    const kernels::Block& block() const { return block_; }

    /// The metric's cost of each row from a point: squared Euclidean where it has means, and else its distance.
    void measure(const float* point, float* costs) const;

    void measure_distances(const float* point, float* distances) const;

private:
    std::size_t size_;
    Metric metric_;
    /// For Jaccard, the ones in each row.
    Lanes sums_{};
    alignas(detail::most_lanes * sizeof(float)) std::array<float, capacity> cells_;
    kernels::Block block_;
};

/// The distance that goes with a metric's cost.
inline float distance_of(Metric metric, float cost) {
    if (!metric.has_means()) return cost;
    // Between unit vectors, the squared distance is twice one less the cosine.
    return metric.kind == Metric::Kind::cosine ? cost / 2 : std::sqrt(cost);
}

}  // namespace ambit::batch
