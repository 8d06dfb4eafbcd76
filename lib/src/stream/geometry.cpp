#include "stream/geometry.hpp"

#include "kernels/fuzzy.hpp"

namespace ambit::stream {

bool Geometry::prepare(std::span<float> row) const { return space.prepare(row); }

void Geometry::match(const kernels::Rows& rows, std::uint32_t* indices, float* distances) const {
    const std::size_t channels = clustering.channels();
    batch::Tile::cut(rows, channels, [&](const kernels::Rows& part, std::size_t first) {
        std::array<float, batch::Tile::capacity> values;
        std::array<bool, kernels::tile_rows> is_accepted;
        for (std::size_t row = 0; row < part.count; ++row)
            is_accepted[row] = space.apply(part[row], &values[row * channels]);
        const kernels::Rows points{values.data(), part.count, channels};
        clustering.match(points, indices + first, distances + first);
        for (std::size_t i = first; i < first + part.count; ++i) {
            const float distance = clustering.distance(points[i - first], indices[i], distances[i]);
            distances[i] =
                is_accepted[i - first] ? std::min(distance * distance, kernels::largest_float) : std::nanf("");
        }
    });
}

void Geometry::measure(const float* row, float* costs) const {
    std::array<float, input_limit> point;
    space.apply(row, point.data());
    clustering.measure(point.data(), costs);
    for (float& cost : std::span(costs, clustering.count)) cost = std::min(kernels::largest_float, cost);
}

void Geometry::memberships(const float* row, std::uint32_t index, float* memberships) const {
    const Config& config = clustering.config();
    if (!config.algorithm.is_fuzzy()) {
        memberships[index] = 1;
        return;
    }
    std::array<float, method_context_limit + 1> costs;
    measure(row, costs.data());
    costs[clustering.count] = clustering.noise_cost;
    kernels::fuzzy_kernels.soften(clustering.count + (clustering.noise_cost != 0 ? 1 : 0), config.fuzziness,
                                  costs.data());
    std::copy_n(costs.begin(), clustering.count, memberships);
}

std::size_t Geometry::nearest_few(const float* row, std::span<kernels::Match> matches) const {
    std::array<float, method_context_limit> costs;
    measure(row, costs.data());
    const std::size_t count = std::min<std::size_t>(matches.size(), clustering.count);
    for (kernels::Match& match : matches.first(count)) {
        float* least = std::min_element(costs.data(), costs.data() + clustering.count);
        match = {static_cast<std::uint32_t>(least - costs.data()), std::exchange(*least, kernels::infinity)};
    }
    return count;
}

}  // namespace ambit::stream
