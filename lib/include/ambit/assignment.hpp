#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

namespace ambit {

/// Names a context for good: a model never gives an id to a second context.
using ContextId = std::uint64_t;
/// Indexes arrays: it is below the capacity, and is reused only after a `retired` event.
using Slot = std::uint32_t;

inline constexpr ContextId no_context = 0;
inline constexpr Slot no_slot = std::numeric_limits<Slot>::max();

/// Where a sample belongs.
struct Assignment {
    ContextId id = no_context;
    Slot slot = no_slot;
    /// Euclidean distance to the centroid, over the scaled channels.
    float distance = std::numeric_limits<float>::quiet_NaN();
    /// The distance in radii of that context: about 1 for an ordinary sample of any context.
    float novelty = std::numeric_limits<float>::quiet_NaN();
    /// The sample fits no context. Learning holds it back until others like it follow.
    bool outlier = false;
};

/// Where to write the results for a block: one element per sample in each array that is wanted. A sample that has no
/// assignment gets the defaults of `Assignment`, and memberships of 0.
struct Assignments {
    std::span<ContextId> ids = {};
    std::span<Slot> slots = {};
    std::span<float> distances = {};
    std::span<float> novelties = {};
    std::span<std::uint8_t> outliers = {};
    /// A row per sample and a column per slot, so `capacity()` columns. A row sums to 1.
    std::span<float> memberships = {};

    /// Those for `length` samples from `first` on, of a model with this capacity.
    constexpr Assignments slice(std::size_t first, std::size_t length, std::size_t capacity) const {
        const auto part = [&](auto column, std::size_t width = 1) {
            return column.empty() ? column : column.subspan(first * width, length * width);
        };
        return {part(ids), part(slots), part(distances), part(novelties), part(outliers), part(memberships, capacity)};
    }
};

/// What became of some samples.
struct Tally {
    std::uint64_t accepted = 0;
    std::uint64_t rejected = 0;
    /// Those of the accepted that were flagged.
    std::uint64_t outliers = 0;

    constexpr Tally& operator+=(const Tally& more) {
        return *this = {accepted + more.accepted, rejected + more.rejected, outliers + more.outliers};
    }
};

}  // namespace ambit
