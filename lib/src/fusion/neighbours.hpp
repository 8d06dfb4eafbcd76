#pragma once

#include <array>
#include <cmath>

#include "stream/assigner.hpp"

namespace ambit::fusion {

/// The contexts whose classifiers have a say on a sample, the nearest first, with their fuzzy memberships. Those of a
/// crisp model are fuzzy here too, with m = 1.5: at a border, both sides know something.
struct Neighbours {
    static constexpr std::size_t most = 4;
    /// Of the nearest one's membership.
    static constexpr float least_share = 0.02F;

    /// A membership goes as the squared distance to minus this power.
    static float power_for(const Config& config) {
        return config.algorithm.is_fuzzy() ? 1 / (config.fuzziness - 1) : 2;
    }

    Neighbours() = default;

    Neighbours(const stream::Assigner& codebook, const float* row) : count(codebook.nearest_few(row, matches)) {
        const float power = power_for(codebook.config());
        float total = memberships[0] = 1;
        for (std::size_t i = 1; i < count; ++i) {
            const float closeness =
                matches[i].distance > matches[0].distance ? matches[0].distance / matches[i].distance : 1;
            memberships[i] = power == 2 ? closeness * closeness : std::pow(closeness, power);
            if (memberships[i] < least_share)
                count = i;
            else
                total += memberships[i];
        }
        for (float& membership : memberships) membership /= total;
    }

    /// `no_slot` if there are none.
    Slot nearest() const { return count != 0 ? matches[0].index : no_slot; }

    std::array<kernels::Match, most> matches{};
    std::array<float, most> memberships{};
    std::size_t count = 0;
};

}  // namespace ambit::fusion
