#pragma once

#include <array>
#include <random>

/// A simulated pump. It stays in one regime for a while, then moves to the next; now and then a sensor glitches.
class Pump {
public:
    using Sample = std::array<float, 4>;
    static constexpr const char* channel_names = "pressure_pa,flow_l_min,current_a,vibration_g";
    /// Standing, half load, full load, cavitating.
    static constexpr std::array<Sample, 4> regimes{
        {{101325, 0, 0.2F, 0.01F}, {245000, 31, 3.1F, 0.12F}, {388000, 58, 5.4F, 0.2F}, {301000, 37, 4.6F, 0.85F}}};

    Sample read() {
        constexpr Sample noise{2500, 0.6F, 0.06F, 0.012F};
        Sample sample = regimes.at(count_ / 2500 % regimes.size());
        for (std::size_t c = 0; c < sample.size(); ++c) sample.at(c) += noise.at(c) * normal_(random_);
        if (++count_ % 3700 == 0) sample[2] = -9999;
        return sample;
    }

private:
    std::size_t count_ = 0;
    std::mt19937 random_{7};
    std::normal_distribution<float> normal_;
};
