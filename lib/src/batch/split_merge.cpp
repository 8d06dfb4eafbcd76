// The workbench's edits to the trial: which clusters to split, and which to merge.

#include "batch/workbench.hpp"
#include "kernels/ward.hpp"

namespace ambit::batch {
namespace {

/// Clusters stand apart if the squared distance between them is this many times the mean squared error...
constexpr double apart_in_spreads = 6;
/// ...and the distance this many times their summed radii. Neighbouring stretches of a line reach about 2.
constexpr double apart_in_radii = 2.5;

/// What `partner_of` costs.
constexpr Budget scans_per_partner = 8;

double radius(const Cluster& cluster) { return std::sqrt(cluster.error / cluster.weight); }

/// Merging would take a well-known cluster out of a place that no other covers.
bool stand_apart(const Cluster& a, const Cluster& b, double distance, double mean_error) {
    const Cluster& lighter = a.weight < b.weight ? a : b;
    return lighter.support >= 1 && distance > apart_in_spreads * mean_error &&
           std::sqrt(distance) > apart_in_radii * (radius(a) + radius(b));
}

}  // namespace

std::uint32_t Workbench::split(const PointSet& points, std::uint32_t wanted) {
    const std::span<Cluster> parents = trial.all();
    // Until the next ranking, a cluster's merge cost is its ticket in this draw.
    for (Cluster& cluster : parents) {
        const bool can_split = cluster.witness_score > 0 && cluster.witness < points.rows.count;
        const double ticket =
            std::min<double>(cluster.error, kernels::largest_float) * (0.25 + random_.uniform());
        cluster.merge_cost = can_split ? static_cast<float>(ticket / 2) : 0;
    }
    std::uint32_t added = 0;
    for (; added < wanted && trial.count() < trial.capacity(); ++added) {
        Cluster& drawn = *std::ranges::max_element(parents, {}, &Cluster::merge_cost);
        if (!(drawn.merge_cost > 0)) break;
        drawn.merge_cost = 0;
        trial.add({points.rows[drawn.witness], gains.size()});
    }
    return added;
}

void Workbench::rank(Budget& budget) {
    lay_out(trial);
    for (; budget > 0 && cursor_ < trial.count(); ++cursor_, budget -= scans_per_partner) {
        trial[cursor_].merge_cost = partner_of(cursor_, true).cost;
    }
    if (cursor_ >= trial.count()) passes_left_ = 0;
}

std::optional<Pair> Workbench::cheapest_pair(Budget& budget) {
    lay_out(trial);
    budget -= static_cast<Budget>(kernels::tile_rows);
    // A merge can only raise the others' costs, so a ranked cost that still holds is the least of all.
    for (;;) {
        const auto cheapest = std::ranges::min_element(trial.all(), {}, &Cluster::merge_cost);
        if (cheapest->merge_cost == kernels::infinity) return std::nullopt;
        const Pair pair = partner_of(static_cast<std::uint32_t>(cheapest - trial.all().begin()), true);
        budget -= scans_per_partner;
        if (pair.cost <= cheapest->merge_cost) return pair;
        cheapest->merge_cost = pair.cost;
    }
}

std::optional<Pair> Workbench::cheapest_pair_now(bool spare_those_apart) {
    lay_out(trial);
    std::optional<Pair> cheapest;
    for (std::uint32_t index = 0; index < trial.count(); ++index) {
        const Pair pair = partner_of(index, spare_those_apart);
        if (pair.cost < (cheapest ? cheapest->cost : kernels::infinity)) cheapest = pair;
    }
    return cheapest;
}

Pair Workbench::partner_of(std::uint32_t index, bool spare_those_apart) {
    kernels::distances_by_present(table_, trial.centres[index].data(), scratch.data());
    const Cluster& cluster = trial[index];
    const double mean_error = trial.error() / trial.weight();
    Pair cheapest{index, index, kernels::infinity};
    for (std::uint32_t other = 0; other < trial.count(); ++other) {
        if (other == index) continue;
        const bool is_free = cluster.weight <= 0 || trial[other].weight <= 0;
        const double exact =
            is_free ? 0 : kernels::ward_cost<double>(cluster.weight, trial[other].weight, scratch[other]);
        const auto cost = static_cast<float>(std::min<double>(kernels::largest_float, exact));
        if (cost >= cheapest.cost) continue;
        if (spare_those_apart && !is_free && stand_apart(cluster, trial[other], scratch[other], mean_error))
            continue;
        cheapest = {std::min(index, other), std::max(index, other), cost};
    }
    return cheapest;
}

}  // namespace ambit::batch
