// How a new regime gets a context, at once, without waiting for a search.

#include "stream/engine.hpp"

namespace ambit::stream {
namespace {

/// This many outliers like each other are a regime.
constexpr double founders_needed = 8;
constexpr float plausible_outlier_distances = 100;
/// So are this many novel samples in a row. A few others may come between them, as from other sources.
constexpr std::uint32_t lasting_streak = 64;
constexpr std::uint64_t longest_gap = 4;

}  // namespace

void Engine::found_with(const float* row, float weight, Slot nearest, bool is_new_regime) {
    pour_batch();
    const std::span<float> position = contexts_.spare_row();
    for (std::size_t c = 0; c < position.size(); ++c) {
        const float stand_in = nearest != no_slot ? codebook_.centroids[nearest][c] : 0;
        position[c] = std::isnan(row[c]) ? stand_in : row[c];
    }
    const Slot slot = contexts_.found(position, clock_.now());
    contexts_.add_sample(slot, row, weight, codebook_.gains());
    if (is_new_regime) contexts_.mark_newborn(slot);
    disturb();
}

bool Engine::has_lasted() {
    novel_streak_ = steps_ - last_novel_step_ <= longest_gap ? novel_streak_ + 1 : 1;
    last_novel_step_ = steps_;
    if (novel_streak_ < lasting_streak) return false;
    novel_streak_ = 0;
    return true;
}

void Engine::hold_outlier(const float* row, float weight, const Reading& reading) {
    Slot nearest = reading.slot;
    holding_.hold(row, weight, steps_);
    const auto evidence_of = [&](const Holding::Selection& held) {
        return holding_.evidence(held, contexts_.ledger.unit_weight());
    };
    const Holding::Selection founders = holding_.like_newest(codebook_, nearest);
    const double evidence = evidence_of(founders);
    const bool is_beyond_doubt = holding_.is_flooded() || evidence >= detail::held_capacity;

    // Outliers that trickle in are a regime only if they look like one: close together, and not absurdly far out.
    // Glitches are scattered, or are one impossible value.
    const float outlier_distance = codebook_.outlier_distance(nearest);
    const bool is_plausible = std::sqrt(reading.distance) <= plausible_outlier_distances * outlier_distance;
    const Holding::Selection trickle =
        is_plausible ? holding_.close_to_newest(codebook_, outlier_distance) : Holding::Selection();
    if (!is_beyond_doubt && evidence_of(founders & (holding_.recent() | trickle)) < founders_needed) return;

    // Merging two contexts that stand apart is a loss, which a short burst must not cause.
    if (make_room(is_beyond_doubt)) {
        const std::span<float> position = contexts_.spare_row();
        holding_.mean_of(founders, codebook_.centroids[nearest], position);
        nearest = contexts_.found(position, clock_.now());
        admit_held(founders, nearest);
        contexts_.mark_newborn(nearest);
    } else if (config_.capacity() == 1) {
        pour_batch();
        admit_held(founders, nearest);
    } else {
        return;
    }
    derive();

    // In a flood the others are of the regime too. Otherwise those are that the newborn now covers.
    const bool takes_all = is_beyond_doubt && evidence < founders_needed;
    Holding::Selection covered;
    for (std::uint32_t i = 0; i < holding_.size(); ++i) {
        const Assignment found = codebook_.assignment(codebook_.read(holding_.row(i)));
        covered[i] = found.id != no_context && (takes_all || !found.outlier);
        if (covered[i]) contexts_.add_sample(found.slot, holding_.row(i), holding_.weight(i), codebook_.gains());
    }
    holding_.release(covered);
    disturb();
}

void Engine::admit_held(const Holding::Selection& founders, Slot slot) {
    for (std::uint32_t i = 0; i < holding_.size(); ++i) {
        if (founders[i]) contexts_.add_sample(slot, holding_.row(i), holding_.weight(i), codebook_.gains());
    }
    holding_.release(founders);
}

bool Engine::make_room(bool at_any_cost) {
    if (codebook_.contexts().size() < config_.capacity()) {
        pour_batch();
        return true;
    }
    auto pair = reorganiser_.cheapest_contexts(true);
    if (!pair && at_any_cost) pair = reorganiser_.cheapest_contexts(false);
    if (!pair) return false;
    pour_batch();
    contexts_.merge(pair->first, pair->second);
    return true;
}

bool Engine::introduce_channels(const float* row) {
    bool has_introduced = false;
    for (std::size_t c = 0; c < config_.channels; ++c) {
        if (!std::isinf(codebook_.channel_scales[c]) || std::isnan(row[c]) || contexts_.ledger.observed(c) > 0)
            continue;
        pour_batch();
        reorganiser_.cancel();
        contexts_.introduce(c, row[c]);
        has_introduced = true;
    }
    return has_introduced;
}

}  // namespace ambit::stream
