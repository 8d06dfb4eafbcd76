#pragma once

#include "cli/plot/projection.hpp"

namespace ambit::cli {

/// The samples by context, with the centroids and their trails. With only one projection, the contexts go upwards.
void draw_samples(Svg& svg, const Box& box, const v1::Codebook& model, const Scene& scene, const Trails& trails,
                  std::span<const Projection> projections);

}  // namespace ambit::cli
