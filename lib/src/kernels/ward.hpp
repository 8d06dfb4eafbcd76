#pragma once

#include <cstdint>
#include <span>

#include "kernels/nearest.hpp"

namespace ambit::kernels {

/// By how much the squared error grows when two weighted points become one (Ward's cost).
template <class Number>
Number ward_cost(Number weight, Number other_weight, Number squared_distance) {
    return weight * (other_weight / (weight + other_weight)) * squared_distance;
}

inline constexpr std::uint32_t no_point = 1U << 24;

struct WardQuery {
    const float* row;
    float weight;
    /// The point that asks, which is not its own partner; or `no_point`.
    std::uint32_t self;
    /// One over each channel's scale.
    const float* gains;
};

/// The member that is cheapest to merge with, and in `distance` that cost; `no_point` and infinity without one. Weights
/// are positive, and three floats after the last point are readable.
Match cheapest_partner(const Grid<float>& points, const float* weights, std::span<const std::uint32_t> members,
                       const WardQuery& query);

/// The squared distances of a row from the first `count` points, for when a table is not worth laying out.
void distances_to_points(const Grid<float>& points, std::uint32_t count, const float* row, const float* gains,
                         float* distances);

/// The first of the least values. There is at least one value.
Match least_of(std::span<const float> values);

}  // namespace ambit::kernels
