#pragma once

#include "ambit/baseline.hpp"
#include "ambit/detail/memory.hpp"

namespace ambit::detail {

/// That of the codebook by which a baseline finds a sample's nearest context.
constexpr Config baseline_config(const Config& model) {
    return {.channels = model.channels,
            .contexts = std::min(model.capacity() + Baseline::spare_contexts, context_limit)};
}

struct BaselineMemory {
    /// Room for the object that holds the scalars and points at the arrays.
    static constexpr std::size_t object_bytes = 320 + 48 * sizeof(void*);

    constexpr BaselineMemory(Arena& arena, const Config& own)
        : object(arena.take<std::byte>(object_bytes, 8)),
          codebook(arena, Shape(own)),
          drafts(arena.take<Context>(own.contexts)),
          gains(arena, own.contexts, own.channels, spare_floats),
          steps(arena.take<double>(own.channels)),
          pairs(arena.take<double>(own.channels)) {}

    std::span<std::byte> object;
    CodebookMemory codebook;
    std::span<Context> drafts;
    /// One over the usual spread of each channel in each context.
    Grid<float> gains;
    /// For each channel, the summed squares of the steps between consecutive samples of one context, and their number.
    std::span<double> steps, pairs;
};

}  // namespace ambit::detail
