#pragma once

#include <cstddef>
#include <span>

namespace ambit {

/// A borrowed block of samples in raw units. NaN marks a missing channel. Channel `c` of sample `i` is `values[i *
/// stride + c * channel_stride]`.
struct Samples {
    const float* values = nullptr;
    std::size_t count = 0;
    std::size_t channels = 0;
    std::size_t stride = channels;
    std::size_t channel_stride = 1;
    /// One per sample, or none for 1 each. A sample of weight 0 is assigned, and changes nothing.
    std::span<const float> weights = {};
    /// One per sample, or none to count time in samples. A step backwards, or a lone wild stamp, counts as no time.
    std::span<const double> times = {};

    /// Samples that follow each other in memory. If `values` ends within a sample, the model refuses them.
    static constexpr Samples packed(std::span<const float> values, std::size_t channels) {
        if (channels == 0 || values.size() % channels != 0) return {};
        return {.values = values.data(), .count = values.size() / channels, .channels = channels};
    }

    constexpr Samples weighted(std::span<const float> sample_weights) const {
        Samples copy = *this;
        copy.weights = sample_weights;
        return copy;
    }

    constexpr Samples timed(std::span<const double> time_stamps) const {
        Samples copy = *this;
        copy.times = time_stamps;
        return copy;
    }

    /// `length` samples from `first` on, with their weights and times.
    constexpr Samples slice(std::size_t first, std::size_t length) const {
        Samples part = *this;
        part.values += first * stride;
        part.count = length;
        if (!weights.empty()) part.weights = weights.subspan(first, length);
        if (!times.empty()) part.times = times.subspan(first, length);
        return part;
    }
};

}  // namespace ambit
