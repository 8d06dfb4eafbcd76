#pragma once

#include "stream/contexts.hpp"
#include "stream/holding.hpp"

namespace ambit::stream {

/// Until then nothing can be called an outlier, and every sample is a point of the sketch.
inline constexpr std::uint64_t warm_up_samples = 64;

/// Unlearns the spikes among the first samples, and holds them like any outlier. Distances cannot find them, because a
/// spike has set the scale that it would be measured by; so each channel is judged by its order alone.
void unlearn_early_spikes(Contexts& contexts, Holding& holding);

}  // namespace ambit::stream
