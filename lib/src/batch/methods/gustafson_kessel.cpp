// Gustafson and Kessel's fuzzy clustering: each cluster measures by its own covariance, scaled to a volume of 1.

#include "batch/methods/fuzzy_pass.hpp"

namespace ambit::batch {
namespace {

/// A covariance is blended with a sphere, after Babuska, van der Veen and Kaymak (2002). This share bounds its
/// condition number, so that stuck and tied channels do no harm; few points add one point's worth of that share again.
constexpr double least_roundness = 1e-5;
constexpr double roundness_of_one_point = 0.1;
constexpr float least_strength = 1e-7F;
/// Round clusters can go on turning for ever, to no purpose.
constexpr double least_progress = 1e-6;
/// The ellipsoids have many local minima. Most lie across the true ones, where k-means leaves them.
constexpr std::uint32_t attempts = 16;

constexpr std::size_t seeding_points = 16 * kernels::tile_rows;

using SeedCosts = std::array<float, seeding_points>;

Symmetric scatter_of(const Work& work, std::uint32_t index) { return {work.scatters[index].data(), work.channels()}; }

/// `strength_of(cluster, row)` is each point's share there.
template <class StrengthOf>
void add_to_scatters(const Work& work, const kernels::Rows& rows, StrengthOf strength_of) {
    const Tile tile(rows, work.channels(), euclidean);
    for (std::uint32_t index = 0; index < work.clustering.count; ++index) {
        Lanes weights{};
        std::uint32_t members = 0;
        for (std::size_t row = 0; row < rows.count; ++row) {
            const float strength = strength_of(index, row);
            weights[row] = strength > least_strength ? strength * rows.weights[row] : 0;
            members += strength > least_strength ? 1 : 0;
        }
        if (members != 0)
            kernels::add_scatter(tile.block(), rows.count, work.clustering.centres[index].data(), weights.data(),
                                 work.scatters[index].data());
    }
}

/// Turns a cluster's scatter into its shape.
void reshape(const Work& work, std::uint32_t index) {
    const Symmetric matrix = scatter_of(work, index);
    double trace = 0;
    double live = 0;
    for (std::size_t c = 0; c < work.channels(); ++c) {
        trace += matrix(c, c);
        live += work.is_live[c];
    }
    const bool is_finite = std::ranges::all_of(matrix.cells(), [](double cell) { return std::isfinite(cell); });
    for (double& cell : matrix.cells()) cell = is_finite && trace > 1e-200 ? cell * live / trace : 0;
    const double roundness = least_roundness * live +
                             roundness_of_one_point / (1 + work.masses[index] * work.masses[index] / (live * live + 1));
    for (std::size_t c = 0; c < work.channels(); ++c)
        matrix(c, c) = work.is_live[c] != 0 ? std::max(matrix(c, c), 0.0) + roundness : 1;
    matrix.invert(work.scratch[0]);
    matrix.factorise();

    double log_volume = 0;
    for (std::size_t c = 0; c < work.channels(); ++c) log_volume += std::log(std::max(matrix(c, c), 1e-6));
    const double scale = std::exp(-log_volume / std::max(live, 1.0));
    std::ranges::transform(matrix.cells(), work.clustering.shapes[index].begin(),
                           [&](double cell) { return static_cast<float>(std::clamp(cell * scale, -1e6, 1e6)); });
}

/// Shapes a seed by its few nearest points, which are likely to be of one ellipsoid, then by ever more that are nearest
/// under that shape. Returns the cost of the farthest of those, and sets the costs of all.
float grow(const Work& work, std::uint32_t index, const kernels::Rows& rows, SeedCosts& costs) {
    const float* centre = work.clustering.centres[index].data();
    const std::size_t most = rows.count / (2 * std::size_t{work.wanted});
    std::ranges::fill(work.scatters[index], 0.0);
    for (std::size_t members = std::min(2 * work.channels() + 4, rows.count);; members += members / 2) {
        work.masses[index] = static_cast<double>(members);
        reshape(work, index);
        Tile::cut(rows, work.channels(), [&](const kernels::Rows& part, std::size_t first) {
            kernels::measure_to_ellipsoid(Tile(part, work.channels(), euclidean).block(), part.count, centre,
                                          work.clustering.shapes[index].data(), &costs[first]);
        });
        SeedCosts ranked = costs;
        std::nth_element(ranked.begin(), ranked.begin() + members - 1, ranked.begin() + rows.count);
        const float reach = ranked[members - 1];
        if (members >= most || members + members / 2 > rows.count || members < 2) return reach;

        std::ranges::fill(work.scatters[index], 0.0);
        Tile::cut(rows, work.channels(), [&](const kernels::Rows& part, std::size_t first) {
            Lanes weights{};
            for (std::size_t row = 0; row < part.count; ++row) weights[row] = costs[first + row] <= reach ? 1 : 0;
            kernels::add_scatter(Tile(part, work.channels(), euclidean).block(), part.count, centre, weights.data(),
                                 work.scatters[index].data());
        });
    }
}

class GustafsonKessel final : public Method {
    std::uint32_t seeded_attempts(const Work& /*work*/) const override { return attempts; }

    /// As k-means++, but each seed grows into an ellipsoid before the next is drawn, by the distance from those.
    void seed(Work& work) const override {
        const std::size_t stride = (work.in_use + seeding_points - 1) / seeding_points;
        const kernels::Rows some{work.values.data(), (work.in_use + stride - 1) / stride, stride * work.channels()};
        Clustering& clustering = work.clustering;
        std::fill_n(work.costs.begin(), work.in_use, 0.0F);
        for (std::size_t i = 0; i < some.count; ++i) work.costs[i * stride] = kernels::largest_float;
        std::fill_n(work.owners.begin(), work.in_use, no_label);
        for (clustering.count = 0; clustering.count < work.wanted; ++clustering.count) {
            const std::optional<std::uint32_t> drawn = work.draw(false, work.in_use);
            if (!drawn) break;
            std::ranges::copy(work.values[*drawn], clustering.centres[clustering.count].begin());
            SeedCosts costs;
            const float reach = grow(work, clustering.count, some, costs);
            for (std::size_t i = 0; i < some.count; ++i) {
                if (costs[i] <= std::min(reach, work.costs[i * stride]))
                    work.owners[i * stride] = static_cast<std::uint16_t>(clustering.count);
                work.costs[i * stride] = std::min(work.costs[i * stride], costs[i]);
            }
        }
    }

    void begin(Work& work, bool /*is_final*/) const override {
        std::ranges::fill(work.scatters.first(work.clustering.count), 0.0);
        std::ranges::fill(work.masses, 0.0);
        Tile::cut(work.points(), work.channels(), [&](const kernels::Rows& rows, std::size_t first) {
            add_to_scatters(work, rows, [&](std::uint32_t index, std::size_t row) {
                return work.owners[first + row] == index ? 1.0F : 0.0F;
            });
        });
        for (std::uint32_t i = 0; i < work.in_use; ++i) {
            if (work.owners[i] < work.clustering.count) work.masses[work.owners[i]] += work.weights[i];
        }
        for (std::uint32_t index = 0; index < work.clustering.count; ++index) reshape(work, index);
    }

    bool iterate(Work& work) const override {
        const double before = work.objective;
        std::ranges::fill(work.scatters.first(work.clustering.count), 0.0);
        fuzzy_pass(work, nothing_more, [&](const kernels::Rows& tile, std::size_t /*first*/) {
            add_to_scatters(work, tile, [&](std::uint32_t index, std::size_t row) {
                return work.columns[index * detail::column_pitch + row];
            });
        });
        for (std::uint32_t index = 0; index < work.clustering.count; ++index) reshape(work, index);
        const bool is_still = work.move_centres();
        return work.iteration != 0 && (is_still || std::abs(before - work.objective) <= least_progress * before);
    }

    Budget cost_of_pass(const Work& work) const override {
        const auto channels = static_cast<Budget>(work.channels());
        return work.in_use * (2 + channels / 2) + 4 * channels * channels;
    }
};

constexpr GustafsonKessel method;

}  // namespace

constinit const Method& gk_method = method;

}  // namespace ambit::batch
