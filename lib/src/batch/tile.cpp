#include "batch/tile.hpp"

#include <numeric>

namespace ambit::batch {

Tile::Tile(const kernels::Rows& rows, std::size_t channels, Metric metric)
    : size_(rows.count), metric_(metric), block_{cells_.data(), channels, detail::in_whole_vectors(rows.count)} {
    kernels::transpose(rows, block_);
    for (std::size_t row = 0; row < size_ && metric == jaccard; ++row)
        sums_[row] = std::reduce(rows[row], rows[row] + channels);
}

void Tile::measure(const float* point, float* costs) const {
    if (metric_.has_means()) return kernels::measure_columns(block_, size_, point, costs);
    kernels::measure_to_box(block_, size_, point, point, costs);
    if (metric_ != jaccard) return;
    // The ones of both and the places where they differ add up to twice their union.
    const float own = std::reduce(point, point + block_.rows);
    for (std::size_t row = 0; row < size_; ++row)
        costs[row] = 2 * costs[row] / std::max(own + sums_[row] + costs[row], 1.0F);
}

void Tile::measure_distances(const float* point, float* distances) const {
    measure(point, distances);
    if (!metric_.has_means()) return;
    if (metric_ != cosine) return kernels::take_roots(size_, distances);
    for (std::size_t row = 0; row < size_; ++row) distances[row] = distance_of(cosine, distances[row]);
}

}  // namespace ambit::batch
