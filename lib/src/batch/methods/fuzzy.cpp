// Fuzzy c-means (Bezdek), and the same with Dave's noise cluster, which lies at one distance from every point.

#include "batch/methods/fuzzy_pass.hpp"

namespace ambit::batch {
namespace {

class FuzzyCMeans : public Method {
protected:
    ~FuzzyCMeans() = default;

private:
    bool iterate(Work& work) const override {
        fuzzy_pass(work, nothing_more, nothing_more);
        return work.move_centres();
    }

    Budget cost_of_pass(const Work& work) const override { return 2 * Budget{work.in_use}; }
};

class Plain final : public FuzzyCMeans {};

class Noise final : public FuzzyCMeans {
    /// Unless it is given, the noise distance is four times the median distance to the nearest centre.
    static constexpr float median_costs = 16;
    /// A cluster of fewer points than this share of an even one is taken for outliers.
    static constexpr double stray_share = 0.02;
    static constexpr std::uint32_t searches_in_all = 3;
    /// The search takes no weight of 0.
    static constexpr float no_weight = 1e-30F;
    /// A wide background can take centres from the search, but seldom a random one.
    static constexpr std::uint32_t attempts = 16;
    /// Cutting a cluster up gains less than this factor in the typical cost. Parting two true ones gains more.
    static constexpr double telling_gain = 2.5;

    std::uint32_t seeded_attempts(const Work& /*work*/) const override { return attempts; }
    void seed(Work& work) const override { work.seed(work.start == Start::everything); }

    /// Leaves the `costs` in disorder.
    static float noise_cost(Work& work) {
        const float given = work.config.noise_distance;
        if (given != 0) return work.config.metric.kind == Metric::Kind::cosine ? 2 * given : given * given;
        const auto middle = work.costs.begin() + work.in_use / 2;
        std::nth_element(work.costs.begin(), middle, work.costs.begin() + work.in_use);
        const double typical = *middle > 0 ? *middle : work.objective > 0 ? work.objective / work.in_use : work.spread;
        return kernels::saturated(std::max(median_costs * typical, 1e-30));
    }

    /// k-means gives far outliers centres of their own, so it searches again without them.
    bool wants_another_search(Work& work, std::uint32_t searches) const override {
        if (searches >= searches_in_all) return false;
        work.take_searched();
        work.reassign();
        const float limit = noise_cost(work);
        work.reassign();
        std::ranges::fill(work.squares, 0.0);
        for (const std::uint16_t owner : work.owners.first(work.size)) ++work.squares[owner];
        const double least_points = std::max(2.0, stray_share * work.size / work.clustering.count);
        bool has_changed = false;
        for (std::uint32_t i = 0; i < work.size; ++i) {
            const bool is_noise = work.costs[i] > limit || work.squares[work.owners[i]] < least_points;
            const float weight = is_noise ? no_weight : work.weights[i];
            has_changed |= std::exchange(work.search_weights[i], weight) != weight;
        }
        return has_changed;
    }

    void begin(Work& work, bool /*is_final*/) const override {
        work.reassign();
        work.clustering.noise_cost = noise_cost(work);
    }

    /// The geometric mean of the costs. Attempts that choose their own noise distance have no objective in common,
    /// and the one that calls whole regimes noise would have the least.
    double score(Work& work) const override {
        if (work.config.noise_distance != 0) return work.objective;
        work.reassign();
        const double least_cost = 1e-4 * work.clustering.noise_cost;
        double logarithms = 0;
        double weight = 0;
        for (std::uint32_t i = 0; i < work.in_use; ++i) {
            logarithms += work.weights[i] * std::log(work.costs[i] + least_cost);
            weight += work.weights[i];
        }
        return std::exp(logarithms / weight) * (work.attempt == searched_attempt ? 1 : telling_gain);
    }
};

constexpr Plain plain;
constexpr Noise noise;

}  // namespace

constinit const Method& fuzzy_method = plain;
constinit const Method& noise_method = noise;

}  // namespace ambit::batch
