// Taking in another model: each of its contexts joins one here with its exact account and its sketch points, and a
// thorough search then divides them anew.

#include "stream/engine.hpp"

namespace ambit::stream {
namespace {

/// A row of another model in `to`, without the stand-ins for channels that its context never saw.
const float* known_part(std::span<const float> row, std::span<const float> coverages, std::span<float> to) {
    for (std::size_t c = 0; c < row.size(); ++c) to[c] = coverages[c] > 0 ? row[c] : std::nanf("");
    return to.data();
}

}  // namespace

void Engine::merge(const Learner& other_learner, std::span<const std::uint16_t> /*classes*/,
                   std::span<ContextId> new_ids) {
    const auto& other = static_cast<const Engine&>(other_learner);
    reorganiser_.cancel();
    pour_batch();
    contexts_.ledger.count_samples_of(other.contexts_.ledger);
    contexts_.ledger.count_samples(other.batch_.size(), other.batch_.weight());
    steps_ += other.steps_;
    tally_ += other.tally_;
    for (const Context& context : other.codebook_.contexts()) take_context(other, context.slot);
    settle();

    std::ranges::fill(new_ids, no_context);
    for (const Context& context : new_ids.empty() ? std::span<const Context>() : other.codebook_.contexts()) {
        const auto coverages = other.contexts_.ledger.coverages[context.slot];
        const float* centroid = known_part(context.centroid, coverages, contexts_.spare_row());
        new_ids[context.slot] = codebook_.assignment(codebook_.read(centroid)).id;
    }
}

void Engine::take_context(const Engine& other, Slot theirs) {
    const Ledger& their_ledger = other.contexts_.ledger;
    const Sketch& their_sketch = other.contexts_.sketch;
    const auto known = [&](std::span<const float> row) {
        return known_part(row, their_ledger.coverages[theirs], contexts_.spare_row());
    };

    const std::span<const float> centroid = other.codebook_.centroids[theirs];
    const Reading reading = codebook_.read(known(centroid));
    introduce_channels(known(centroid));
    Slot slot = reading.slot;
    const bool is_elsewhere =
        slot == no_slot || reading.moves_stuck_channel || reading.distance > codebook_.novel_distance(slot);
    const bool has_room = codebook_.contexts().size() < config_.contexts && reading.distance > 0;
    if ((is_elsewhere || has_room) && make_room(false)) {
        slot = contexts_.found(
            slot == no_slot ? centroid : std::span(contexts_.completed(known(centroid), slot), centroid.size()),
            clock_.now());
    } else {
        contexts_.sketch.calibrate(slot, contexts_.ledger.records[slot].weight);
    }

    contexts_.ledger.add_context(slot, their_ledger, theirs);
    other.batch_.pour(theirs, contexts_.ledger, slot);
    derive();
    contexts_.sketch.follow(codebook_.gains());

    const double factor =
        (their_ledger.records[theirs].weight + other.batch_.weights[theirs]) / their_sketch.weight_of(theirs);
    for (std::size_t c = 0; c < config_.channels; ++c)
        contexts_.sketch.blurs[slot][c] += factor * their_sketch.blurs[theirs][c];
    for (const std::uint32_t point : their_sketch.members(theirs)) {
        const auto weight =
            static_cast<float>(std::max<double>(factor * their_sketch.weights[point], 1e-6 * least_weight));
        const float* row = their_sketch.known_part(point, contexts_.spare_row());
        contexts_.sketch.insert(slot, contexts_.completed(row, slot), weight, codebook_.gains(), row);
    }
}

}  // namespace ambit::stream
