// Gustafson and Kessel's fuzzy clustering: each cluster measures by its own covariance, scaled to a volume of 1.

#include "batch/methods/fuzzy_pass.hpp"

namespace ambit::batch {
namespace {

/// A covariance is blended with a sphere, after Babuska, van der Veen and Kaymak (2002). This share bounds its
/// condition number, so that stuck and tied channels do no harm; few points add one point's worth of that share again.
constexpr double least_roundness = 1e-5;
constexpr double roundness_of_one_point = 0.1;
constexpr float least_strength = 1e-7F;
/// The ellipsoids have many local minima. Most lie across the true ones, where k-means leaves them.
constexpr std::uint32_t attempts = 16;

Symmetric scatter_of(const Work& work, std::uint32_t index) { return {work.scatters[index].data(), work.channels()}; }

void add_to_scatter(const Work& work, std::uint32_t index, const float* point, double weight) {
    const std::span<double> offset = work.scratch[0];
    const float* centre = work.clustering.centres[index].data();
    for (std::size_t c = 0; c < offset.size(); ++c) offset[c] = point[c] - centre[c];
    scatter_of(work, index).add_outer(weight, offset);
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
    for (double& cell : matrix.cells()) cell = trace > 1e-200 && trace < 1e200 ? cell * live / trace : 0;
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

class GustafsonKessel final : public Method {
    std::uint32_t seeded_attempts(const Work& /*work*/) const override { return attempts; }

    /// Each seed takes its shape from the points close to it, which are likely to be of one ellipsoid, and grows along
    /// that. How close differs between the attempts.
    void seed(Work& work) const override {
        work.seed(false);
        double mean_cost = 0;
        for (const float cost : work.costs.first(work.in_use)) mean_cost += cost / static_cast<double>(work.in_use);
        const double reach = mean_cost * std::pow(0.01, work.random.uniform());
        for (std::uint32_t i = 0; i < work.in_use; ++i)
            work.owners[i] = work.costs[i] <= reach ? work.owners[i] : no_label;
    }

    void begin(Work& work, bool /*is_final*/) const override {
        std::ranges::fill(work.scatters.first(work.clustering.count), 0.0);
        std::ranges::fill(work.masses, 0.0);
        for (std::uint32_t i = 0; i < work.in_use; ++i) {
            if (work.owners[i] >= work.clustering.count) continue;
            add_to_scatter(work, work.owners[i], work.values[i].data(), work.weights[i]);
            work.masses[work.owners[i]] += work.weights[i];
        }
        for (std::uint32_t index = 0; index < work.clustering.count; ++index) reshape(work, index);
    }

    bool iterate(Work& work) const override {
        const double before = work.objective;
        std::ranges::fill(work.scatters.first(work.clustering.count), 0.0);
        fuzzy_pass(work, nothing_more, [&](const kernels::Rows& tile, std::size_t /*first*/) {
            for (std::uint32_t index = 0; index < work.clustering.count; ++index) {
                const float* strengths = &work.columns[index * detail::column_pitch];
                for (std::size_t row = 0; row < tile.count; ++row) {
                    if (strengths[row] > least_strength)
                        add_to_scatter(work, index, tile[row], double{tile.weights[row]} * strengths[row]);
                }
            }
        });
        for (std::uint32_t index = 0; index < work.clustering.count; ++index) reshape(work, index);
        const bool is_still = work.move_centres();
        return work.iteration != 0 && (is_still || std::abs(before - work.objective) <= 1e-7 * before);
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
