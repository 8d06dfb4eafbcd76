#pragma once

// Complex numbers are pairs of floats here. The FFT libraries all plan on the heap, which a device does not have.

#include <span>

namespace ambit::signal {

/// For a transform of as many points as `twiddles` has floats.
void fill_twiddles(std::span<float> twiddles);

/// Transforms `points` in place, and adds up how their energy is spread over octaves, the lowest first. The points are
/// real, a power of two in number, and their squares sum to 1 or 0.
void share_by_octave(std::span<float> points, std::span<const float> twiddles, std::span<float> shares);

}  // namespace ambit::signal
