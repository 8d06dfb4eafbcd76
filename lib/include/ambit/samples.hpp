#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>

namespace ambit {

/// Says whose score for which class a column holds.
struct ScoreColumn {
    std::string_view expert;
    std::string_view label;

    constexpr auto operator<=>(const ScoreColumn&) const = default;  // NOLINT(modernize-use-nullptr)
};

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
    /// One per sample, or none. An empty one leaves its sample unlabelled.
    std::span<const std::string_view> labels = {};
    /// What outside experts say: a row per sample, with these columns in any order. NaN marks a missing score.
    std::span<const ScoreColumn> score_columns = {};
    std::span<const float> scores = {};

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

    constexpr Samples labelled(std::span<const std::string_view> sample_labels) const {
        Samples copy = *this;
        copy.labels = sample_labels;
        return copy;
    }

    constexpr Samples scored(std::span<const ScoreColumn> columns, std::span<const float> rows) const {
        Samples copy = *this;
        copy.score_columns = columns;
        copy.scores = rows;
        return copy;
    }

    constexpr float weight(std::size_t index) const { return weights.empty() ? 1 : weights[index]; }

    constexpr void copy_row(std::size_t index, float* row) const {
        const float* first = values + index * stride;
        if (channel_stride == 1) {
            std::copy_n(first, channels, row);
        } else {
            for (std::size_t c = 0; c < channels; ++c) row[c] = first[c * channel_stride];
        }
    }

    /// Whether each array beside the values has the size that `count` calls for.
    constexpr bool is_consistent() const {
        const auto none_or_each = [&](auto column) { return column.empty() || column.size() == count; };
        return (values != nullptr || count == 0) && none_or_each(weights) && none_or_each(times) &&
               none_or_each(labels) && scores.size() == count * score_columns.size();
    }

    /// `length` samples from `first` on, with all that belongs to them.
    constexpr Samples slice(std::size_t first, std::size_t length) const {
        Samples part = *this;
        part.values += first * stride;
        part.count = length;
        if (!weights.empty()) part.weights = weights.subspan(first, length);
        if (!times.empty()) part.times = times.subspan(first, length);
        if (!labels.empty()) part.labels = labels.subspan(first, length);
        part.scores = scores.subspan(first * score_columns.size(), length * score_columns.size());
        return part;
    }
};

}  // namespace ambit
