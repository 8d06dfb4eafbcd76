#pragma once

#include <algorithm>

#include "batch/point_set.hpp"
#include "stream/assigner.hpp"

namespace ambit::stream {

/// Decides when a search is worth its cost: soon after the stream has shown something new, and otherwise ever more
/// rarely. An allowance keeps a stream that never calms down from being searched all the time.
class Schedule {
public:
    explicit Schedule(const Config& config)
        : full_allowance_(std::max(least_allowance, allowance_passes * config.sketch_capacity())),
          allowance_(full_allowance_) {}

    void note_batch(std::uint32_t samples, double weight, double error) {
        fresh_weight_ += weight;
        excess_error_ = std::max(0.0, excess_error_ + error - weight * expected_error_);
        allowance_ = std::min(full_allowance_, allowance_ + scans_per_sample * samples);
    }
    /// A birth, or a search that found so much that the next may find more.
    void note_change() { ++changes_; }
    void charge(batch::Budget scans) { allowance_ -= static_cast<double>(scans); }

    /// `searched_gains` are those under which the last search ran.
    bool is_due(const Assigner& codebook, std::span<const float> searched_gains) const {
        const auto is_alike = [](float a, float b) { return std::max(a, b) <= scale_change * std::min(a, b); };
        const bool has_changed = changes_ != 0 || !std::ranges::equal(codebook.gains(), searched_gains, is_alike);
        return allowance_ > 0 && (fresh_weight_ >= (has_changed ? growth_after_change : 1) * settled_weight_ ||
                                  excess_error_ > tolerated_excess * settled_weight_ * expected_error_);
    }

    void note_search(double weight, double mean_error) {
        settled_weight_ = weight;
        expected_error_ = mean_error;
        fresh_weight_ = excess_error_ = 0;
        changes_ = 0;
    }

    void transfer(Archive& archive) {
        archive(allowance_, settled_weight_, expected_error_, fresh_weight_, excess_error_, changes_);
    }

private:
    /// Short of a change, a search is due when the weight has doubled; after one, when it has grown by this share...
    static constexpr double growth_after_change = 0.05;
    /// ...and at once when the error beyond the expected reaches this share of all that there was.
    static constexpr double tolerated_excess = 0.02;
    /// A scale has changed if it differs by this factor.
    static constexpr float scale_change = 1.25F;
    /// The allowance starts full, at this many passes over the sketch or scans, and refills with the stream.
    static constexpr double allowance_passes = 250;
    static constexpr double least_allowance = 1.25e6;
    static constexpr double scans_per_sample = 0.25;

    double full_allowance_;
    double allowance_;
    double settled_weight_ = 0;
    double expected_error_ = 0;
    double fresh_weight_ = 0;
    double excess_error_ = 0;
    std::uint32_t changes_ = 0;
};

}  // namespace ambit::stream
