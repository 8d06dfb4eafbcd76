#pragma once

// Every array of a model's classifiers. See memory.hpp for why this is public.

#include <cstdint>

#include "ambit/config.hpp"
#include "ambit/detail/arena.hpp"
#include "ambit/samples.hpp"

namespace ambit::detail {

constexpr std::size_t in_whole_vectors(std::size_t floats) {
    return (floats + most_lanes - 1) / most_lanes * most_lanes;
}
/// The size of a symmetric matrix that is stored as its lower triangle, row by row.
constexpr std::size_t triangle(std::size_t order) { return order * (order + 1) / 2; }

struct Name {
    std::uint8_t length;
    char letters[name_limit];
};

struct ClassifierHead {
    /// The faded weight of the labels behind the scatter.
    double labels;
    /// The weight of those that came since the metric was fitted.
    double unfitted;
    std::uint32_t prototypes;
};

/// A row in each grid for each classifier: those of the slots, then the global one.
struct BankMemory {
    constexpr BankMemory(Arena& arena, std::size_t count, std::size_t inputs, std::size_t prototypes)
        : heads(arena.take<ClassifierHead>(count)),
          scatters(arena, count, triangle(inputs)),
          maps(arena.aligned(), count, inputs * in_whole_vectors(inputs)),
          images(arena, count, inputs * in_whole_vectors(prototypes)),
          weights(arena, count, in_whole_vectors(prototypes)),
          means(arena, count, prototypes * inputs),
          origins(arena, count, inputs),
          gains(arena, count, inputs),
          classes(arena, count, prototypes),
          homes(arena, count, prototypes) {}

    std::span<ClassifierHead> heads;
    Grid<double> scatters;
    Grid<float> maps, images, weights, means, origins, gains;
    Grid<std::uint16_t> classes, homes;
};

/// Scratch for fitting a metric, and what it is fitted to.
struct FittingMemory {
    constexpr FittingMemory(Arena& arena, std::size_t inputs, std::size_t prototypes)
        : matrix(arena.take<double>(triangle(inputs))), rows(arena, prototypes + 2, inputs) {}

    std::span<double> matrix;
    Grid<double> rows;
};

/// How a voice has done in one context, in faded numbers of labels.
struct Track {
    float labels, errors;
    /// For an expert: how often it was wrong where Ambit's own classifiers were right, and the reverse.
    float defeats, victories;
};

struct PanelMemory {
    /// The classifiers on channels, and those on channels and scores.
    static constexpr std::size_t own_voices = 2;

    constexpr PanelMemory(Arena& arena, const FusionConfig& config, std::size_t contexts)
        : columns(arena.take<ScoreColumn>(config.score_capacity())),
          tracks(arena, config.experts != 0 ? contexts + 1 : 0, own_voices + config.experts),
          column_classes(arena.take<std::uint16_t>(config.score_capacity())),
          column_experts(arena.take<std::uint16_t>(config.score_capacity())),
          expert_names(arena.take<Name>(config.experts)) {}

    std::span<ScoreColumn> columns;
    Grid<Track> tracks;
    std::span<std::uint16_t> column_classes, column_experts;
    std::span<Name> expert_names;
};

/// The slopes since the last step, and their mean squares over the steps: one for each centroid and each emphasis.
struct TrainerMemory {
    constexpr TrainerMemory(Arena& arena, std::size_t contexts, std::size_t channels)
        : centroid_slopes(arena, contexts, channels),
          centroid_squares(arena.take<float>(contexts)),
          emphasis_slopes(arena.take<float>(channels)),
          emphasis_squares(arena.take<float>(channels)) {}

    Grid<float> centroid_slopes;
    std::span<float> centroid_squares, emphasis_slopes, emphasis_squares;
};

struct FusionMemory {
    /// Room for the object that holds the scalars and points at the arrays.
    static constexpr std::size_t fuser_bytes = 128 + 104 * sizeof(void*);

    constexpr FusionMemory(Arena& arena, const FusionConfig& config, std::size_t channels, std::size_t contexts)
        : fuser(arena.take<std::byte>(fuser_bytes, alignof(double))),
          plain(arena, contexts + 1, channels, config.prototypes),
          stacked(arena, config.experts != 0 ? contexts + 1 : 0, channels + config.score_capacity(), config.prototypes),
          fitting(arena, channels + config.score_capacity(), config.prototypes),
          panel(arena, config, contexts),
          trainer(arena, config.error_trained ? contexts : 0, config.error_trained ? channels : 0),
          class_names(arena.take<Name>(config.classes)) {}

    std::span<std::byte> fuser;
    BankMemory plain, stacked;
    FittingMemory fitting;
    PanelMemory panel;
    TrainerMemory trainer;
    std::span<Name> class_names;
};

}  // namespace ambit::detail
