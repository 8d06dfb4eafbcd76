#pragma once

// The pictures that need no samples.

#include "ambit/v1/publish.pb.h"
#include "cli/layout.hpp"
#include "cli/plot/chart.hpp"

namespace ambit::cli {

/// The height that `draw_legend` needs.
double legend_height(const v1::Codebook& model);
/// Each context's share, and what sets it apart.
void draw_legend(Svg& svg, const Box& box, const v1::Codebook& model);

/// A line for each centroid, through the channels in which the contexts differ most.
void draw_profiles(Svg& svg, const Box& box, const v1::Codebook& model);

/// The objective and three indices over k, from `Fits::comparison`.
void draw_indices(Svg& svg, const Box& box, const Json& comparison);

/// `heights` are a map's U-matrix.
void draw_map(Svg& svg, const Box& box, const v1::Codebook& model, std::span<const float> heights);

}  // namespace ambit::cli
