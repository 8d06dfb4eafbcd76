#pragma once

#include <bitset>

#include "stream/assigner.hpp"

namespace ambit::stream {

/// The latest outliers, unlearned, until they turn out to be a new regime or are forgotten as glitches. When it is
/// full, the oldest gives way.
class Holding : private detail::HoldingMemory {
public:
    using Selection = std::bitset<detail::held_capacity>;

    explicit Holding(const HoldingMemory& memory) : HoldingMemory(memory) {}

    std::uint32_t size() const { return size_; }
    const float* row(std::size_t index) const { return rows[index].data(); }
    float weight(std::size_t index) const { return weights[index]; }

    /// `step` numbers the sample in the stream.
    void hold(const float* row, float weight, std::uint64_t step);
    void release(const Selection& selection);

    /// Those that are much nearer to the newest than it is to the centroid in `slot`; the newest is one.
    Selection like_newest(const Assigner& codebook, Slot slot) const;
    /// Those that are within this distance of the newest.
    Selection close_to_newest(const Assigner& codebook, float distance) const;
    /// Those that came only just before the newest.
    Selection recent() const;
    /// How many samples they count for. One that is much heavier than `unit_weight` counts for several.
    double evidence(const Selection& selection, double unit_weight) const;
    /// Their mean, with `stand_in` for channels that none of them has.
    void mean_of(const Selection& selection, std::span<const float> stand_in, std::span<float> mean) const;
    /// It has filled up so quickly that the outliers are the rule, however unlike each other.
    bool is_flooded() const;

    void transfer(Archive& archive);
    bool is_sound() const;

private:
    std::uint32_t size_ = 0;
};

}  // namespace ambit::stream
