// How a solution becomes an overlay's codebook. Ids follow the samples, as in regroup.cpp.

#include "stream/overlay.hpp"
#include "stream/warm_up.hpp"

namespace ambit::stream {
namespace {

using detail::Successor;

constexpr std::uint32_t nobody = UINT32_MAX;
/// Unless a context and a cluster are each other's first choice, they share an id only if that keeps this share of the
/// context's samples in it.
constexpr float least_overlap = 0.3F;

bool is_kept(const batch::Work& work, std::uint32_t index) {
    // A map keeps its empty nodes, and members keep their clusters.
    return work.masses[index] > 0 || work.config.algorithm.kind == Algorithm::Kind::som ||
           work.clustering.member_count != 0;
}

}  // namespace

void Overlay::adopt(const batch::Work& work) {
    match_ids(work);
    replace_contexts(work);
    describe_contexts(work);
    if (audience_.follower != nullptr) audience_.follower->follow_regrouping();
    publish();
}

void Overlay::publish() {
    ++codebook_.version;
    if (audience_.follower != nullptr) audience_.follower->follow_codebook();
    show_codebook();
}

void Overlay::match_ids(const batch::Work& work) {
    const std::span<const Context> contexts = codebook_.contexts();
    const std::span<Successor> successors = succession_.successors.first(work.clustering.count);
    const Grid<float>& flows = succession_.flows;
    std::ranges::fill(successors, Successor{no_context, 0, no_slot, nobody, 0});
    std::ranges::fill(flows.first(contexts.size()), 0.0F);
    for (std::uint32_t i = 0; i < work.size; ++i) {
        ++successors[work.owners[i]].points;
        successors[work.owners[i]].weight += work.weights[i] * work.unit_weight / work.boosts[work.point_strata[i]];
        if (work.warm_owners[i] < contexts.size()) flows[work.warm_owners[i]][work.owners[i]] += work.weights[i];
    }
    for (std::uint32_t old = 0; old < contexts.size(); ++old) {
        const std::span<const float> own = flows[old].first(successors.size());
        const auto heir = static_cast<std::uint32_t>(std::ranges::max_element(own) - own.begin());
        succession_.heirs[old] = own[heir] > 0 ? heir : nobody;
        for (std::uint32_t index = 0; index < successors.size(); ++index) {
            std::uint32_t& donor = successors[index].donor;
            if (own[index] > (donor != nobody ? flows[donor][index] : 0)) donor = old;
        }
    }

    const auto match_if = [&](auto heir_of) {
        for (std::uint32_t old = 0; old < contexts.size(); ++old) {
            if (std::ranges::count(successors, contexts[old].id, &Successor::id) != 0) continue;
            const std::uint32_t heir = heir_of(old);
            if (heir >= successors.size() || successors[heir].id != no_context) continue;
            successors[heir].id = contexts[old].id;
            successors[heir].slot = contexts[old].slot;
        }
    };
    const std::span<const std::uint32_t> heirs = succession_.heirs;
    match_if([&](std::uint32_t old) {
        return heirs[old] != nobody && successors[heirs[old]].donor == old ? heirs[old] : nobody;
    });
    match_if([&](std::uint32_t old) {
        return heirs[old] != nobody && flows[old][heirs[old]] >= least_overlap * work.masses[heirs[old]] ? heirs[old]
                                                                                                         : nobody;
    });
    // An empty node has no samples to follow.
    if (config_.algorithm.kind == Algorithm::Kind::som) match_if([&](std::uint32_t old) { return contexts[old].node; });
}

/// Retirements come first, because they free the slots for the rest.
void Overlay::replace_contexts(const batch::Work& work) {
    const std::span<const Context> contexts = codebook_.contexts();
    const std::span<Successor> successors = succession_.successors.first(work.clustering.count);
    const auto slot_of = [&](ContextId id) {
        const auto found = std::ranges::find(successors, id, &Successor::id);
        return found != successors.end() ? found->slot : no_slot;
    };
    const ContextId last_id = last_id_;
    for (std::uint32_t index = 0; index < successors.size(); ++index) {
        if (successors[index].id == no_context && is_kept(work, index)) successors[index].id = ++last_id_;
    }
    for (std::uint32_t old = 0; old < contexts.size(); ++old) {
        const Context& context = contexts[old];
        if (slot_of(context.id) != no_slot) continue;
        if (const std::uint32_t heir = succession_.heirs[old]; heir != nobody)
            audience_.announce({Event::Kind::merged, context.id, context.slot, successors[heir].id},
                               successors[heir].slot);
        audience_.announce({Event::Kind::retired, context.id, context.slot}, no_slot);
    }
    Slot free_slot = 0;
    for (Successor& successor : successors) {
        if (successor.id <= last_id) continue;
        while (std::ranges::count(successors, free_slot, &Successor::slot) != 0) ++free_slot;
        successor.slot = free_slot;
        const ContextId parent = successor.donor != nobody ? contexts[successor.donor].id : no_context;
        const Slot parent_slot = parent != no_context ? slot_of(parent) : no_slot;
        if (parent_slot != no_slot) {
            audience_.announce({Event::Kind::split, successor.id, successor.slot, parent}, parent_slot);
        } else {
            audience_.announce({Event::Kind::born, successor.id, successor.slot}, no_slot);
        }
    }
    reorganisations_ += last_id_ != last_id && !contexts.empty() ? 1 : 0;
}

void Overlay::describe_contexts(const batch::Work& work) {
    const std::span<const Successor> successors = succession_.successors.first(work.clustering.count);
    std::size_t count = 0;
    double error = 0;
    for (std::uint32_t index = 0; index < successors.size(); ++index) {
        if (successors[index].slot != no_slot) succession_.order[count++] = index;
        error += work.squares[index];
    }
    const std::span<std::uint32_t> order = succession_.order.first(count);
    std::ranges::sort(order, {}, [&](std::uint32_t index) { return successors[index].slot; });
    geometry_.space.copy_from(work.space);
    geometry_.clustering.copy_from(work.clustering, order);

    const double least_spread = std::max({double{work.least_radius} * work.least_radius, 1e-14 * work.spread, 1e-36});
    const double mean_spread = std::max(error / work.size, least_spread);
    // One less a cosine goes as the square of the angle.
    const bool is_quadratic = work.clustering.reports_cosine();
    for (std::size_t place = 0; place < count; ++place) {
        const std::uint32_t index = order[place];
        const double spread =
            work.masses[index] > 0 ? std::max(work.squares[index] / work.masses[index], least_spread) : 0;
        const Reach reach = reach_of(spread, successors[index].points, mean_spread, is_quadratic ? 100 : 10);
        const float noise_cost = work.clustering.noise_cost;
        const float outlier_distance = steps_ < warm_up_samples ? kernels::infinity
                                       : noise_cost != 0        ? batch::distance_of(config_.metric, noise_cost)
                                                                : reach.outlier_distance;
        work.space.restore(work.clustering.centres[index].data(), succession_.centroids[place].data());
        succession_.listed[place] = {successors[index].id,
                                     successors[index].weight,
                                     succession_.centroids[place],
                                     successors[index].slot,
                                     reach.radius,
                                     outlier_distance,
                                     config_.algorithm.kind == Algorithm::Kind::som ? index : 0};
    }

    const Assigner& strata = substrate_.codebook();
    for (std::size_t c = 0; c < config_.channels; ++c) {
        if (audience_.follower != nullptr && std::isinf(codebook_.channel_scales[c]) && !std::isinf(work.scales[c]))
            audience_.follower->follow_channel(c, succession_.centroids[0][c]);
    }
    codebook_.copy(succession_.listed.first(count), work.scales);
    std::ranges::copy(strata.deviations, codebook_.deviations.begin());
}

}  // namespace ambit::stream
