#include "signal/bands.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace ambit::signal {
namespace {

/// Decimation in frequency, which leaves each bin at the place whose bits are its own reversed.
void transform(std::span<float> points, std::span<const float> twiddles) {
    for (std::size_t half = points.size() / 2, stride = 1; half >= 2; half /= 2, stride *= 2) {
        for (std::size_t start = 0; start < points.size(); start += 2 * half) {
            float* low = &points[start];
            float* high = low + half;
            for (std::size_t i = 0; i < half; i += 2) {
                const float real = low[i] - high[i];
                const float imaginary = low[i + 1] - high[i + 1];
                low[i] += high[i];
                low[i + 1] += high[i + 1];
                high[i] = real * twiddles[i * stride] - imaginary * twiddles[i * stride + 1];
                high[i + 1] = real * twiddles[i * stride + 1] + imaginary * twiddles[i * stride];
            }
        }
    }
}

}  // namespace

void fill_twiddles(std::span<float> twiddles) {
    for (std::size_t i = 0; i < twiddles.size(); i += 2) {
        const float angle = -std::numbers::pi_v<float> * static_cast<float>(i) / static_cast<float>(twiddles.size());
        twiddles[i] = std::cos(angle);
        twiddles[i + 1] = std::sin(angle);
    }
}

void share_by_octave(std::span<float> points, std::span<const float> twiddles, std::span<float> shares) {
    transform(points, twiddles);
    std::ranges::fill(shares, 0.0F);
    const std::size_t count = points.size() / 2;
    const std::size_t octaves = std::bit_width(count / 2 - 1);
    // Bin 0 has the mean, and the bins above the middle mirror those below it.
    for (std::size_t bin = 1, place = count / 2; bin <= count / 2; ++bin) {
        const float energy = points[2 * place] * points[2 * place] + points[2 * place + 1] * points[2 * place + 1];
        const std::size_t from_top = std::min<std::size_t>(octaves - std::bit_width(bin - 1), shares.size() - 1);
        shares[shares.size() - 1 - from_top] += (bin == count / 2 ? 1.0F : 2.0F) * energy / static_cast<float>(count);
        // Adds 1 to the reversed number.
        for (std::size_t bit = count / 2; bit != 0 && ((place ^= bit) & bit) == 0;) bit /= 2;
    }
}

}  // namespace ambit::signal
