#pragma once

#include <vector>

#include "batch/work.hpp"

namespace ambit::batch {

/// The points of each cluster, by the work's `owners`.
inline std::vector<std::vector<std::uint32_t>> members_of(const Work& work) {
    std::vector<std::vector<std::uint32_t>> members(work.clustering.count);
    for (std::uint32_t i = 0; i < work.in_use; ++i) members[work.owners[i]].push_back(i);
    return members;
}

/// Some of the work's points, side by side.
class Gathered {
public:
    Gathered(const Work& work, std::span<const std::uint32_t> points) : channels_(work.channels()) {
        values_.reserve(points.size() * channels_);
        for (const std::uint32_t point : points) {
            values_.insert(values_.end(), work.values[point].begin(), work.values[point].end());
            weights_.push_back(work.weights[point]);
        }
    }

    kernels::Rows rows() const { return {values_.data(), weights_.size(), channels_, weights_.data()}; }

private:
    std::size_t channels_;
    std::vector<float> values_;
    std::vector<float> weights_;
};

/// The cost between every two of the first `count` points, row by row.
inline std::vector<float> all_costs(const Work& work, std::size_t count) {
    std::vector<float> costs(count * count);
    Tile::cut(work.points().slice(0, count), work.channels(), [&](const kernels::Rows& rows, std::size_t first) {
        const Tile tile(rows, work.channels(), work.config.metric);
        for (std::size_t point = 0; point < count; ++point) {
            Lanes found;
            tile.measure(work.values[point].data(), found.data());
            std::copy_n(found.begin(), rows.count, &costs[point * count + first]);
        }
    });
    return costs;
}

}  // namespace ambit::batch
