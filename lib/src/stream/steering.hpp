#pragma once

#include <cmath>

#include "stream/ledger.hpp"

namespace ambit::stream {

/// Where error training has put the contexts. Once it is on, an anchored centroid no longer follows its samples, and
/// no search runs.
class Steering : public detail::SteeringMemory {
public:
    /// How far a channel's emphasis can go. It multiplies the channel's squared differences.
    static constexpr float least_emphasis = 1.0F / 128;
    static constexpr float greatest_emphasis = 64;

    explicit Steering(const SteeringMemory& memory) : SteeringMemory(memory) {}

    bool is_on() const { return !emphases.empty() && emphases[0] != 0; }
    void switch_on() { std::ranges::fill(emphases, 1.0F); }

    bool holds(const Ledger& ledger, Slot slot) const { return is_on() && anchored[slot] == ledger.records[slot].id; }
    /// The anchor, within a leash of the context's samples. They may drift while no labels come, and over years chance
    /// alone could walk an anchor away.
    float position(const Ledger& ledger, Slot slot, std::size_t channel) const {
        const double leash = 2 * std::sqrt(ledger.variances[slot][channel]);
        const double mean = ledger.means[slot][channel];
        return static_cast<float>(std::clamp<double>(anchors[slot][channel], mean - leash, mean + leash));
    }
    void anchor(const Context& context) {
        anchored[context.slot] = context.id;
        std::ranges::copy(context.centroid, anchors[context.slot].begin());
    }

    void transfer(Archive& archive) { archive(emphases, anchored, anchors.first(anchored.size())); }
    bool is_sound() const {
        const auto is_emphasis = [&](float emphasis) {
            return is_on() ? emphasis >= least_emphasis && emphasis <= greatest_emphasis : emphasis == 0;
        };
        return std::ranges::all_of(emphases, is_emphasis) &&
               std::ranges::all_of(anchors.first(anchored.size()),
                                   [](float value) { return std::abs(value) <= 2 * magnitude_limit; });
    }
};

}  // namespace ambit::stream
