// Clustering by the nearest or the farthest member. In each round every member goes to the cluster whose other members
// suit it best. That need not converge, so it ends at a state that it has been in, and keeps the best.

#include <set>

#include "batch/methods/members.hpp"

namespace ambit::batch {
namespace {

using Owners = std::vector<std::uint16_t>;

constexpr int most_rounds = 100;

struct Round {
    Owners next;
    /// The summed distance of the members from the clusters that they are in.
    double objective = 0;
    double squares = 0;
};

Round play(const Work& work, std::span<const float> costs, const Owners& owners) {
    const bool is_nearest = work.config.linkage == Linkage::nearest_member;
    Round round{owners};
    std::vector<float> by_cluster(work.clustering.count);
    std::vector<std::uint32_t> sizes(work.clustering.count);
    for (const std::uint16_t owner : owners) ++sizes[owner];
    for (std::size_t i = 0; i < owners.size(); ++i) {
        // A cluster's last member stays.
        if (sizes[owners[i]] == 1) continue;
        std::ranges::fill(by_cluster, std::nanf(""));
        for (std::size_t other = 0; other < owners.size(); ++other) {
            const float cost = costs[i * owners.size() + other];
            float& so_far = by_cluster[owners[other]];
            if (other != i && !(is_nearest ? so_far <= cost : so_far >= cost)) so_far = cost;
        }
        if (std::isnan(by_cluster[owners[i]])) continue;
        const double distance = distance_of(work.config.metric, by_cluster[owners[i]]);
        round.objective += work.weights[i] * distance;
        round.squares += distance * distance;
        for (std::size_t index = 0; index < by_cluster.size(); ++index) {
            if (by_cluster[index] < by_cluster[round.next[i]]) round.next[i] = static_cast<std::uint16_t>(index);
        }
        --sizes[owners[i]];
        ++sizes[round.next[i]];
    }
    return round;
}

/// Keeps the members sorted by cluster, leaves out clusters without any, and makes each centroid its members' mean.
void keep(Work& work, const Owners& owners) {
    Clustering& clustering = work.clustering;
    const std::set<std::uint16_t> used(owners.begin(), owners.end());
    clustering.count = clustering.member_count = 0;
    for (const std::uint16_t owner : used) {
        const std::span<float> centre = clustering.centres[clustering.count];
        double weight = 0;
        for (std::size_t i = 0; i < owners.size(); ++i) {
            if (owners[i] != owner) continue;
            std::ranges::copy(work.values[i], clustering.members[clustering.member_count].begin());
            clustering.member_owners[clustering.member_count++] = static_cast<std::uint16_t>(clustering.count);
            const double share = work.weights[i] / (weight += work.weights[i]);
            for (std::size_t c = 0; c < centre.size(); ++c)
                centre[c] += static_cast<float>(share * (work.values[i][c] - centre[c]));
        }
        ++clustering.count;
    }
}

class ByMembers final : public Method {
    bool iterate(Work& work) const override {
        work.clustering.member_count = 0;
        work.reassign();
        const std::size_t count = std::min<std::size_t>(work.in_use, work.config.member_capacity());
        const std::vector<float> costs = all_costs(work, count);
        Owners owners(work.owners.begin(), work.owners.begin() + count);
        Owners best;
        double least = std::numeric_limits<double>::infinity();
        for (std::set<Owners> seen; std::ssize(seen) < most_rounds && seen.insert(owners).second;) {
            Round round = play(work, costs, owners);
            if (round.objective < least || best.empty()) {
                best = owners;
                least = round.objective;
                work.least_radius = static_cast<float>(std::sqrt(round.squares / static_cast<double>(count)));
            }
            owners = std::move(round.next);
        }
        keep(work, best);
        work.objective = least * work.in_use / static_cast<double>(count);
        return true;
    }
};

constexpr ByMembers method;

}  // namespace

constinit const Method& linkage_method = method;

}  // namespace ambit::batch
