// The workbench's edits to the trial: which clusters to split, and which to merge.

#include "batch/workbench.hpp"
#include "kernels/ward.hpp"

namespace ambit::batch {
namespace {

/// Clusters stand apart only if the squared distance between them is this many times the mean squared error.
constexpr double apart_in_spreads = 6;

/// What is left of a cluster's ticket after a split. A cluster large enough to matter is hit within these guesses.
constexpr float redraw_share = 0.75F;
constexpr int member_guesses = 24;

/// What `partner_of` costs.
constexpr Budget scans_per_partner = 8;

double radius(const Cluster& cluster) { return std::sqrt(cluster.error / cluster.weight); }

/// Merging would take a well-known cluster out of a place that no other covers.
bool stand_apart(const Cluster& a, const Cluster& b, double distance, double mean_error, double radii) {
    const Cluster& lighter = a.weight < b.weight ? a : b;
    if (lighter.support >= sheltered_support) return true;
    return lighter.support >= 1 && distance > apart_in_spreads * mean_error &&
           std::sqrt(distance) > radii * (radius(a) + radius(b));
}

}  // namespace

std::uint32_t Workbench::split(const PointSet& points, std::uint32_t wanted) {
    const std::span<Cluster> parents = trial.all();
    if (is_tracked()) {
        // Its passes draw no witnesses.
        if (std::ranges::all_of(parents, [](const Cluster& cluster) { return cluster.witness_score == 0; }))
            draw_witnesses(trial, points);
        has_split_ = true;
    }
    // Until the next ranking, a cluster's merge cost is its ticket in this draw.
    for (Cluster& cluster : parents) {
        const bool can_split =
            cluster.witness_score > 0 && cluster.witness < points.rows.count && cluster.support < sheltered_support;
        cluster.merge_cost = can_split ? kernels::saturated(cluster.error * (0.25 + random_.uniform())) : 0;
    }
    lay_out(trial);
    std::uint32_t added = 0;
    for (; added < wanted && trial.count() < trial.capacity(); ++added) {
        const auto drawn = std::ranges::max_element(parents, {}, &Cluster::merge_cost);
        if (!(drawn->merge_cost > 0)) break;
        trial.add({points.rows[drawn->witness], gains.size()});
        // One cluster may hold many groups, as the first in many channels tends to. It can be drawn again.
        const auto member = random_member(points, static_cast<std::uint32_t>(drawn - parents.begin()));
        drawn->merge_cost = member && *member != drawn->witness ? drawn->merge_cost * redraw_share : 0;
        drawn->witness = member.value_or(0);
    }
    return added;
}

std::optional<std::uint32_t> Workbench::random_member(const PointSet& points, std::uint32_t index) {
    for (int guess = 0; guess < member_guesses; ++guess) {
        const auto point =
            static_cast<std::uint32_t>(double{random_.uniform()} * static_cast<double>(points.rows.count));
        if (kernels::nearest_by_present(table_, points.rows[point]).index == index) return point;
    }
    return std::nullopt;
}

void Workbench::favour_from(std::uint32_t first) {
    const double factor = std::max(1.0F, 6 * random_.uniform() - 2);
    for (std::uint32_t index = first; index < trial.count(); ++index) {
        trial[index].weight *= factor;
        trial[index].error *= factor;
    }
}

void Workbench::order_ranking(float spared_radii) {
    spared_radii_ = spared_radii;
    order(Job::ranking);
}

void Workbench::rank(Budget& budget) {
    const double mean_error = trial.mean_error();
    for (; budget > 0 && cursor_ < trial.count(); ++cursor_, budget -= scans_per_partner) {
        trial[cursor_].merge_cost = partner_of(cursor_, mean_error).cost;
    }
    if (cursor_ >= trial.count()) passes_left_ = 0;
}

std::optional<Pair> Workbench::cheapest_pair(Budget& budget) {
    const double mean_error = trial.mean_error();
    budget -= static_cast<Budget>(kernels::tile_rows);
    // A merge can only raise the others' costs, so a ranked cost that still holds is the least of all.
    for (;;) {
        const auto cheapest = std::ranges::min_element(trial.all(), {}, &Cluster::merge_cost);
        if (cheapest->merge_cost == kernels::infinity) return std::nullopt;
        const Pair pair = partner_of(static_cast<std::uint32_t>(cheapest - trial.all().begin()), mean_error);
        budget -= scans_per_partner;
        if (pair.cost <= cheapest->merge_cost) return pair;
        cheapest->merge_cost = pair.cost;
    }
}

std::optional<Pair> Workbench::cheapest_pair_now(float spared_radii) {
    spared_radii_ = spared_radii;
    const double mean_error = trial.mean_error();
    std::optional<Pair> cheapest;
    for (std::uint32_t index = 0; index < trial.count(); ++index) {
        const Pair pair = partner_of(index, mean_error);
        if (pair.cost < (cheapest ? cheapest->cost : kernels::infinity)) cheapest = pair;
    }
    return cheapest;
}

Pair Workbench::partner_of(std::uint32_t index, double mean_error) {
    kernels::distances_to_points(trial.centres, trial.count(), trial.centres[index].data(), gains.data(),
                                 distance_row.data());
    const Cluster& cluster = trial[index];
    Pair cheapest{index, index, kernels::infinity};
    for (std::uint32_t other = 0; other < trial.count(); ++other) {
        if (other == index) continue;
        const bool is_free = cluster.weight <= 0 || trial[other].weight <= 0;
        const double exact =
            is_free ? 0 : kernels::ward_cost<double>(cluster.weight, trial[other].weight, distance_row[other]);
        const auto cost = kernels::saturated(exact);
        // A NaN, from a forged snapshot, would never leave `cheapest_pair`.
        if (!(cost < cheapest.cost)) continue;
        if (!is_free && stand_apart(cluster, trial[other], distance_row[other], mean_error, spared_radii_)) continue;
        cheapest = {std::min(index, other), std::max(index, other), cost};
    }
    return cheapest;
}

}  // namespace ambit::batch
