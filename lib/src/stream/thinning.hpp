#pragma once

#include "batch/random.hpp"
#include "stream/assigner.hpp"

namespace ambit::stream {

/// Chooses the samples that enter the sketch, which is slow to enter. A sample's chance falls with the weight of its
/// context and rises with its share of the error; one that enters stands for all that did not. So the sketch costs in
/// proportion to the logarithm of a stream's length.
class Thinning {
public:
    Thinning(std::span<detail::Gate> gates, std::uint64_t seed) : gates_(gates), random_{~seed} {}

    /// With `wants_founders`, no sample away from a centroid is ordinary.
    void derive(const Assigner& codebook, bool wants_founders) {
        // About twice this many samples enter each time the stream grows by a factor of e.
        const double entries = 0.5 * codebook.config().sketch_capacity() + 640;
        const auto count = static_cast<double>(codebook.contexts().size());
        double weight = 0;
        for (const Context& context : codebook.contexts()) {
            weight += context.weight;
            gates_[context.slot] = {wants_founders ? 0 : codebook.novel_distance(context.slot),
                                    static_cast<float>(entries / (count * context.weight))};
        }
        error_rate_ = static_cast<float>(std::min(entries / (weight * codebook.mean_error()), 1e30));
    }

    /// Goes through matched rows, and calls `enter(row, weight)` for those that enter. Stops at the first that is not
    /// ordinary, and returns how many came before it.
    template <class Enter>
    std::size_t sift(const kernels::Rows& rows, const Slot* slots, const float* distances, Enter enter) {
        // Copies, which the compiler can keep in registers across `enter`.
        const detail::Gate* gates = gates_.data();
        const float error_rate = error_rate_;
        float credit = credit_;
        std::size_t row = 0;
        for (; row < rows.count; ++row) {
            const detail::Gate gate = gates[slots[row]];
            if (!(distances[row] <= gate.ordinary)) break;
            float chance = gate.entry_rate + error_rate * distances[row];
            if (rows.weights != nullptr) {
                if (!(rows.weights[row] >= least_weight && rows.weights[row] <= magnitude_limit)) break;
                chance *= rows.weights[row];
            }
            if (chance < credit && chance < 1) [[likely]] {
                credit -= chance;
                continue;
            }
            credit_ = credit;
            enter(row, draw(rows.weight(row), chance));
            credit = credit_;
        }
        credit_ = credit;
        return row;
    }

    /// The weight with which any one sample enters, or 0.
    float entering_weight(Slot slot, float distance, float weight) {
        return draw(weight, (gates_[slot].entry_rate + error_rate_ * distance) * weight);
    }

    void transfer(Archive& archive) { archive(random_.state, credit_); }
    bool is_sound() const { return credit_ > 0 && credit_ < 2; }

private:
    /// Entries are spaced evenly along the summed chances, which is steadier than a coin for each sample and needs no
    /// random number for most. The spacing varies so that it cannot lock on to a periodic signal.
    float draw(float weight, float chance) {
        if (!(chance < 1)) return weight;
        float turns = 0;
        for (credit_ -= chance; credit_ <= 0; ++turns) credit_ += 0.5F + random_.uniform();
        return turns > 0 ? turns * weight / chance : 0;
    }

    std::span<detail::Gate> gates_;
    batch::Random random_;
    float error_rate_ = 0;
    float credit_ = 1;
};

}  // namespace ambit::stream
