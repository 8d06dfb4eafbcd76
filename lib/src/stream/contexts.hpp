#pragma once

#include "stream/learner.hpp"
#include "stream/sketch.hpp"
#include "stream/steering.hpp"

namespace ambit::stream {

/// A context whose last sample came before this time is idle.
inline double idle_since(const Config& config, double now) {
    return config.half_life != 0 ? now - config.half_life : 0;
}

/// The contexts as the model knows them: their exact account and their points in the sketch. What changes the set of
/// contexts goes through here, so that the two agree and the listener hears of it.
class Contexts {
public:
    Contexts(const detail::EngineMemory& memory, const Config& config)
        : ledger(memory.ledger, config.algorithm == fuzzy),
          sketch(memory.sketch),
          steering(memory.steering),
          spare_row_(memory.spare_rows[0]),
          completed_row_(memory.spare_rows[1]) {}

    Ledger ledger;
    Sketch sketch;
    Steering steering;
    Audience audience;

    /// Starts a context in a free slot. It must be given a sample next.
    Slot found(std::span<const float> position, double now);
    void mark_newborn(Slot slot) { ledger.records[slot].born_at = ledger.samples(); }
    /// Learns one sample outside any mini-batch.
    void add_sample(Slot slot, const float* row, float weight, std::span<const float> gains);
    /// The better-known of the two takes in the other.
    void merge(Slot a, Slot b);
    /// Ends a context and forgets its points.
    void retire(Slot slot);
    /// Gives a channel that no sample has had yet its first value, everywhere.
    void introduce(std::size_t channel, float value);
    void fade(double factor);

    // gaps.cpp: keeping the stand-ins for missing values from passing as data
    /// Where a context has never had a channel, it takes the value of the nearest that has.
    void borrow_missing_means(std::span<const float> gains);
    /// Sets each point's stand-ins to the present mean of its context.
    void renew_stand_ins();
    /// For a context rebuilt from its points: takes each channel's moments from the real values alone.
    void discount_stand_ins(Slot slot);

    /// The row with its missing channels taken from a context's mean. Valid until the next call.
    const float* completed(const float* row, Slot slot) const;
    /// A context's support, where 1 is enough to be kept for standing apart. A newborn has the benefit of the doubt.
    double standing(Slot slot) const;
    /// Whether it is too light for the error to defend, being very rare or idle since this time, and is the last
    /// witness of a regime that a clear gap parts from the others.
    bool is_sheltered(Slot slot, double idle_since, std::span<const float> gains) const;

    void announce(Event::Kind kind, Slot slot, ContextId other = no_context) const;

    std::span<float> spare_row() const { return spare_row_; }

private:
    std::span<float> spare_row_;
    std::span<float> completed_row_;
};

}  // namespace ambit::stream
