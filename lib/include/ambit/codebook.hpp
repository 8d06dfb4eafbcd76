#pragma once

#include <cstdint>
#include <span>

#include "ambit/assignment.hpp"
#include "ambit/samples.hpp"
#include "ambit/status.hpp"

namespace ambit {

namespace stream {
class Assigner;
}

struct Context {
    ContextId id;
    /// The summed weight of its samples, faded by the half-life.
    double weight;
    /// In raw units.
    std::span<const float> centroid;
    Slot slot;
    /// The root mean square distance of its samples. Novelty is distance over radius.
    float radius;
    /// A sample farther away than this is an outlier.
    float outlier_distance;
    /// Its place on a self-organising map, row by row.
    std::uint32_t node = 0;
};

/// All that assigning reads. It belongs to a model, and shows each new version as the model learns. Any number of
/// threads may use it while nobody learns.
class Codebook {
public:
    explicit Codebook(const stream::Assigner& assigner) : assigner_(&assigner) {}

    /// Rises with every change. It is 0 until the first sample.
    std::uint64_t version() const;
    /// A hash of all that decides an assignment. Unlike the version, it is the same for a copy, on any machine.
    std::uint64_t fingerprint() const;
    std::uint32_t channels() const;
    std::uint32_t capacity() const;
    /// In the order of their slots.
    std::span<const Context> contexts() const;
    /// What each channel's differences are divided by, in raw units. 0 marks a channel that has never moved: it adds no
    /// distance, and a sample that moves it is an outlier. Infinity marks one that is ignored, because it has hardly
    /// ever been present.
    std::span<const float> scales() const;

    /// Fails with `not_ready` before the first context, `wrong_shape` or `bad_sample`. `memberships` is empty, or has
    /// `capacity()` elements. Costs one distance per context.
    Result<Assignment> assign(std::span<const float> sample, std::span<float> memberships = {}) const;
    /// Fails with `not_ready` or `wrong_shape`. Bad samples are counted, and the others assigned.
    Result<Tally> assign(const Samples& samples, const Assignments& results) const;

private:
    friend class ModelAccess;

    const stream::Assigner* assigner_;
};

}  // namespace ambit
