#pragma once

// The programs give a model its classifiers when the first label comes, and room for experts as they come. A model
// that never meets either pays nothing for them.

#include <string>

#include "ambit/model.hpp"

namespace ambit {

inline constexpr FusionConfig default_fusion{.classes = class_limit};

/// With room for all classes, and for both sets of score columns.
FusionConfig with_room(FusionConfig config, std::span<const ScoreColumn> known, std::span<const ScoreColumn> more);

// Each of these returns why it cannot be done within `most_bytes`, or nothing if it can. A model that is replaced by a
// wider one has lost its listener.

std::string objection_to_config(const Config& config, std::size_t most_bytes);
/// Moves the model's state into one with these classifiers.
std::string widen(Model& model, const FusionConfig& fusion, std::size_t most_bytes = SIZE_MAX);
/// Readies a model for labels, and enrols these experts.
std::string make_room(Model& model, std::span<const ScoreColumn> columns, std::size_t most_bytes = SIZE_MAX);

inline std::uint64_t rejected_labels(const Model& model) {
    return model.fusion() != nullptr ? model.fusion()->label_tally().rejected : 0;
}

inline bool has_labels(const Samples& samples) {
    return !std::ranges::all_of(samples.labels, &std::string_view::empty);
}

}  // namespace ambit
