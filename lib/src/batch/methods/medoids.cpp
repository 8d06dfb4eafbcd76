// k-medoids, by turns: assign the points, then make each centre the member with the least summed distance to the rest.

#include <numeric>

#include "batch/methods/members.hpp"

namespace ambit::batch {
namespace {

/// In a larger cluster only so many members are tried, those nearest to its mean, which keeps a pass linear.
constexpr std::size_t most_candidates = 256;
constexpr std::uint32_t attempts = 8;

void keep_candidates(const Work& work, std::uint32_t index, const kernels::Rows& rows,
                     std::vector<std::uint32_t>& points) {
    if (points.size() <= most_candidates) return;
    std::vector<float> mean(work.channels());
    for (std::size_t c = 0; c < mean.size(); ++c)
        mean[c] = static_cast<float>(work.clustering.centres[index][c] + work.sums[index][c] / work.masses[index]);
    std::vector<std::pair<float, std::uint32_t>> ranked;
    Tile::cut(rows, work.channels(), [&](const kernels::Rows& part, std::size_t first) {
        Lanes costs;
        Tile(part, work.channels(), work.config.metric).measure(mean.data(), costs.data());
        // The present medoid stays in, so that no pass makes things worse.
        for (std::size_t i = first; i < first + part.count; ++i)
            ranked.emplace_back(work.costs[points[i]] == 0 ? -1 : costs[i - first], points[i]);
    });
    std::ranges::partial_sort(ranked, ranked.begin() + most_candidates);
    points.resize(most_candidates);
    for (std::size_t i = 0; i < most_candidates; ++i) points[i] = ranked[i].second;
}

void move_to_medoid(const Work& work, std::uint32_t index, std::vector<std::uint32_t> points) {
    const Gathered members(work, points);
    keep_candidates(work, index, members.rows(), points);
    std::vector<double> totals(points.size());
    Tile::cut(members.rows(), work.channels(), [&](const kernels::Rows& rows, std::size_t /*first*/) {
        const Tile tile(rows, work.channels(), work.config.metric);
        for (std::size_t candidate = 0; candidate < points.size(); ++candidate) {
            Lanes distances;
            tile.measure_distances(work.values[points[candidate]].data(), distances.data());
            totals[candidate] +=
                std::transform_reduce(rows.weights, rows.weights + rows.count, distances.begin(), 0.0F);
        }
    });
    std::ranges::copy(work.values[points[std::ranges::min_element(totals) - totals.begin()]],
                      work.clustering.centres[index].begin());
}

/// Also makes the objective a sum of distances.
bool reassign(Work& work) {
    const bool has_changed = work.reassign();
    work.objective = 0;
    for (std::uint32_t i = 0; i < work.in_use; ++i)
        work.objective += double{work.weights[i]} * distance_of(work.config.metric, work.costs[i]);
    return has_changed;
}

class KMedoids final : public Method {
    std::uint32_t seeded_attempts(const Work& /*work*/) const override { return attempts; }

    bool iterate(Work& work) const override {
        const double before = work.objective;
        const bool has_changed = reassign(work);
        if (work.iteration != 0 && (!has_changed || (work.iteration > 1 && work.objective >= before))) return true;
        const auto members = members_of(work);
        for (std::uint32_t index = 0; index < work.clustering.count; ++index) {
            if (!members[index].empty()) move_to_medoid(work, index, members[index]);
        }
        work.revive_empty();
        return false;
    }

    void finish(Work& work) const override { reassign(work); }
};

constexpr KMedoids method;

}  // namespace

constinit const Method& medoid_method = method;

}  // namespace ambit::batch
