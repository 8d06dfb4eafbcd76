#pragma once

#include <algorithm>
#include <span>

#include "ambit/events.hpp"
#include "batch/archive.hpp"
#include "kernels/table.hpp"

namespace ambit::stream {

using batch::Archive;
using batch::is_size;
using detail::ContextRecord;
using detail::Grid;

/// Fading stops here, so that an idle context keeps its place. Lighter samples count as weightless.
inline constexpr float least_weight = 1e-18F;

inline bool is_weight(float weight) { return weight >= 0 && weight <= magnitude_limit; }
/// Whether it is valid, and counts.
inline bool has_weight(float weight) { return weight >= least_weight && weight <= magnitude_limit; }

/// No values within the limit have more. Estimates from weights that rounding has worn down are cut off here.
inline constexpr double greatest_variance = 4e30;

/// Some values of one channel.
struct Moments {
    double weight;
    double mean;
    double variance;
};

/// The exact account of each context: its id, and the weight, mean and variance of its samples, in doubles and in raw
/// units. Everything in the codebook follows from it.
class Ledger : public detail::LedgerMemory {
public:
    Ledger(const LedgerMemory& memory, bool is_fuzzy) : LedgerMemory(memory), is_fuzzy_(is_fuzzy) {}

    std::uint32_t capacity() const { return static_cast<std::uint32_t>(records.size()); }
    std::size_t channels() const { return means.width(); }
    bool is_fuzzy() const { return is_fuzzy_; }
    bool is_live(Slot slot) const { return records[slot].id != no_context; }
    std::uint32_t count() const;
    double total(double ContextRecord::*field) const;

    template <class Visit>
    void for_each_live(Visit visit) const {
        for (Slot slot = 0; slot < capacity(); ++slot) {
            if (is_live(slot)) visit(slot);
        }
    }

    std::span<double> centroid(Slot slot) const { return is_fuzzy_ ? fuzzy_centres[slot] : means[slot]; }
    Moments moments(Slot slot, std::size_t channel) const {
        return {records[slot].weight * coverages[slot][channel], means[slot][channel], variances[slot][channel]};
    }
    /// The mean squared distance of a context's samples from their mean.
    double spread(Slot slot, std::span<const float> gains) const;
    /// Between the means of two contexts, by the channels that both have had.
    double squared_distance(Slot a, Slot b, std::span<const float> gains) const;
    /// The unfaded weight of the samples in which a channel was present.
    double observed(std::size_t channel) const;

    /// The mean weight of a sample, which turns weights into numbers of samples.
    double unit_weight() const { return samples_ != 0 ? samples_weight_ / static_cast<double>(samples_) : 1; }
    std::uint64_t samples() const { return samples_; }
    void count_samples(std::uint64_t samples, double weight);
    void count_samples_of(const Ledger& other) { count_samples(other.samples_, other.samples_weight_); }

    ContextId new_id() { return ++last_id_; }
    void skip_ids_to(ContextId id) { last_id_ = std::max(last_id_, id); }
    /// `no_slot` if the context is not here.
    Slot slot_of(ContextId id) const;
    /// The lowest. There is one.
    Slot free_slot() const { return slot_of(no_context); }
    /// Starts a context without weight. `position` stands in for channels that its samples lack.
    void open(Slot slot, ContextId id, std::span<const float> position, double now);
    /// Takes all weight from a context, which keeps its id and place.
    void empty(Slot slot);
    void close(Slot slot) { records[slot] = {}; }

    /// Adds samples to a context. `moments_of(channel)` describes the values that they have there.
    template <class MomentsOf>
    void absorb(Slot slot, double weight, double support, MomentsOf moments_of) {
        Blend blend{};
        for (std::size_t c = 0; c < channels(); ++c) absorb_channel(slot, c, weight, moments_of(c), blend);
        records[slot].weight += weight;
        records[slot].support += support;
    }
    /// Moves a fuzzy centroid towards `position_of(channel)`, by `mass` against its own.
    template <class PositionOf>
    void attract(Slot slot, double mass, PositionOf position_of) {
        if (!is_fuzzy_) return;
        const double share = mass / (records[slot].mass += mass);
        const std::span<double> centre = fuzzy_centres[slot];
        for (std::size_t c = 0; c < channels(); ++c) centre[c] += share * (position_of(c) - centre[c]);
    }
    /// Adds one sample, whose missing channels are NaN.
    void add_sample(Slot slot, const float* row, float weight);
    /// Adds a whole context of this ledger or another.
    void add_context(Slot slot, const Ledger& from, Slot from_slot);

    void fade(double factor);

    void transfer(Archive& archive);
    bool is_sound() const;

private:
    /// How much some values count in a channel with this coverage. Without gaps it is the same for all channels.
    struct Blend {
        double added_weight = -1;
        float old_coverage, new_coverage;
        double mean_share, variance_share;
    };

    Blend blend_of(Slot slot, float coverage, double weight, double added_weight) const;

    /// `blend` is that of the channel before.
    void absorb_channel(Slot slot, std::size_t channel, double weight, const Moments& added, Blend& blend) {
        float& coverage = coverages[slot][channel];
        if (added.weight != blend.added_weight || coverage != blend.old_coverage)
            blend = blend_of(slot, coverage, weight, added.weight);
        coverage = blend.new_coverage;
        if (!(added.weight > 0)) return;

        double& mean = means[slot][channel];
        double& variance = variances[slot][channel];
        const double share = blend.mean_share;
        const double step = added.mean - mean;
        // Stepping from the heavier side keeps its mean exact, even if the other is only a stand-in far away.
        mean = share <= 0.5 ? mean + share * step : added.mean - (1 - share) * step;
        variance += blend.variance_share * (added.variance + (1 - share) * step * step - variance);
    }

    bool is_fuzzy_;
    ContextId last_id_ = no_context;
    std::uint64_t samples_ = 0;
    double samples_weight_ = 0;
};

}  // namespace ambit::stream
