#pragma once

#include "cli/plot/scene.hpp"

namespace ambit::cli {

/// One coordinate of a picture of samples.
struct Projection {
    std::string title;
    /// The coordinate is the sum of (value - origin) * weight over the channels.
    std::vector<double> origin, weights;

    /// NaN if the only channel that counts is missing. Among several, a missing one counts as its origin.
    double operator()(std::span<const float> spot) const;
};

Projection onto_channel(const v1::Codebook& model, std::size_t channel);

/// The first two, of the scaled channels and without the outliers.
std::array<Projection, 2> principal_components(const v1::Codebook& model, const Scene& scene);

}  // namespace ambit::cli
