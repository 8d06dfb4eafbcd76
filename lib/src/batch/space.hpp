#pragma once

#include "ambit/detail/method_memory.hpp"
#include "batch/archive.hpp"
#include "batch/symmetric.hpp"
#include "kernels/rows.hpp"

namespace ambit::batch {

using detail::Grid;

/// The coordinates in which solvers work. Scales, Mahalanobis and cosine distance are all Euclidean there, so no method
/// has to know them.
class Space : private detail::SpaceMemory {
public:
    Space(const SpaceMemory& memory, const Config& config) : SpaceMemory(memory), metric_(config.metric) {}

    /// Brings a row, which may have gaps, to unit length for cosine. Returns false if the metric rejects it.
    bool prepare(std::span<float> row) const;

    /// Finds the coordinates for complete, prepared points, and moves the points there. `scales` are a codebook's.
    void fit(const Grid<float>& points, std::span<const float> weights, std::span<const float> scales,
             const Grid<double>& scatters, std::span<double> scratch);
    /// For a complete row. Returns false as `prepare` does. The two may be the same.
    bool apply(const float* row, float* point) const;
    /// Back to raw units.
    void restore(const float* point, float* row) const;

    void copy_from(const Space& other);
    void transfer(Archive& archive) { archive(map, origin, gains, lows, stretches); }
    bool is_sound() const;

private:
    std::size_t channels() const { return origin.size(); }
    kernels::Block whitening() const { return {map.data(), channels(), map.size() / channels()}; }
    void standardise(const float* row, float* point) const;
    void whiten(float* point) const;
    void stretch(float* point) const;
    void fit_whitening(const Grid<float>& points, std::span<const float> weights, const Symmetric& covariance,
                       std::span<double> scratch);
    void fit_range(const Grid<float>& points, std::size_t count);

    Metric metric_;
};

}  // namespace ambit::batch
