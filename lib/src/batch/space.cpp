#include "batch/space.hpp"

#include <array>
#include <numeric>

namespace ambit::batch {
namespace {

/// Its squares over all channels still fit a float.
constexpr float coordinate_limit = 4 * magnitude_limit;
/// Added to each standardised variance, so that channels that are stuck or tied to each other do no harm.
constexpr double least_variance = 1e-6;

float bounded(float value) { return std::min(std::max(value, -coordinate_limit), coordinate_limit); }

}  // namespace

bool Space::prepare(std::span<float> row) const {
    if (metric_.is_binary())
        return std::ranges::all_of(row, [](float value) { return value == 0 || value == 1 || std::isnan(value); });
    if (metric_.kind != Metric::Kind::cosine) return true;
    const auto square = [](float value) { return std::isnan(value) ? 0 : double{value} * value; };
    const double squared = std::transform_reduce(row.begin(), row.end(), 0.0, std::plus(), square);
    if (squared == 0) return false;
    const double factor = 1 / std::sqrt(squared);
    for (float& value : row) value = static_cast<float>(value * factor);
    return true;
}

void Space::standardise(const float* row, float* point) const {
    const float* zero = origin.data();
    const float* gain = gains.data();
    for (std::size_t c = 0; c < channels(); ++c) point[c] = bounded((row[c] - zero[c]) * gain[c]);
}

void Space::whiten(float* point) const {
    if (map.empty()) return;
    std::array<float, input_limit> image;
    kernels::combine_rows(whitening(), point, true, image.data());
    std::transform(image.begin(), image.begin() + channels(), point, bounded);
}

void Space::stretch(float* point) const {
    for (std::size_t c = 0; c < lows.size(); ++c) point[c] = bounded((point[c] - lows[c]) * stretches[c]);
}

bool Space::apply(const float* row, float* point) const {
    standardise(row, point);
    const bool is_accepted = prepare({point, channels()});
    whiten(point);
    stretch(point);
    return is_accepted;
}

void Space::restore(const float* point, float* row) const {
    for (std::size_t c = 0; c < channels(); ++c) {
        double value = point[c];
        if (!lows.empty()) value = lows[c] + (stretches[c] > 0 ? value / stretches[c] : 0);
        for (std::size_t earlier = 0; !map.empty() && earlier < c; ++earlier)
            value -= double{whitening()[earlier][c]} * row[earlier];
        row[c] = static_cast<float>(map.empty() ? value : whitening()[c][c] > 0 ? value / whitening()[c][c] : 0);
    }
    for (std::size_t c = 0; c < channels(); ++c) {
        const double value = origin[c] + (gains[c] > 0 ? row[c] / double{gains[c]} : 0);
        row[c] = static_cast<float>(std::clamp<double>(value, -magnitude_limit, magnitude_limit));
    }
}

void Space::fit(const Grid<float>& points, std::span<const float> weights, std::span<const float> scales,
                const Grid<double>& scatters, std::span<double> scratch) {
    const bool keeps_zero = metric_.is_binary() || metric_.kind == Metric::Kind::cosine;
    std::ranges::fill(scratch, 0.0);
    for (std::size_t i = 0; i < weights.size() && !map.empty(); ++i) {
        for (std::size_t c = 0; c < channels(); ++c) scratch[c] += weights[i] * (double{points[i][c]} - points[0][c]);
    }
    const double total = std::reduce(weights.begin(), weights.end(), 0.0);
    for (std::size_t c = 0; c < channels(); ++c) {
        // Whitening needs the mean. But one glitch can take that so far off that the others lose their digits.
        const auto [low, high] = std::minmax(points[0][c], points[weights.size() / 2][c]);
        const float typical = std::clamp(points[weights.size() - 1][c], low, high);
        origin[c] = keeps_zero ? 0 : map.empty() ? typical : static_cast<float>(points[0][c] + scratch[c] / total);
        gains[c] = keeps_zero ? 1 : scales[c] > 0 ? 1 / scales[c] : 0;
    }
    for (std::size_t i = 0; i < weights.size(); ++i) {
        standardise(points[i].data(), points[i].data());
        // A stand-in for a missing value is a mean.
        if (metric_.is_binary())
            std::ranges::transform(points[i], points[i].begin(),
                                   [](float value) { return value > 0.5F ? 1.0F : 0.0F; });
        prepare(points[i]);
    }
    if (!map.empty()) fit_whitening(points, weights, {scatters.data(), channels()}, scratch);
    if (!lows.empty()) fit_range(points, weights.size());
}

void Space::fit_whitening(const Grid<float>& points, std::span<const float> weights, const Symmetric& covariance,
                          std::span<double> scratch) {
    std::ranges::fill(covariance.cells(), 0.0);
    const double total = std::reduce(weights.begin(), weights.end(), 0.0);
    for (std::size_t i = 0; i < weights.size(); ++i) {
        std::ranges::copy(points[i], scratch.begin());
        covariance.add_outer(weights[i] / total, scratch);
    }
    for (std::size_t c = 0; c < channels(); ++c) covariance(c, c) += least_variance * std::max(1.0, covariance(c, c));
    covariance.invert(scratch);
    covariance.factorise();
    covariance.write_transposed(whitening());
    for (std::size_t i = 0; i < weights.size(); ++i) whiten(points[i].data());
}

void Space::fit_range(const Grid<float>& points, std::size_t count) {
    const std::span<float> highs = stretches;
    std::ranges::copy(points[0], lows.begin());
    std::ranges::copy(points[0], highs.begin());
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t c = 0; c < channels(); ++c) {
            lows[c] = std::min(lows[c], points[i][c]);
            highs[c] = std::max(highs[c], points[i][c]);
        }
    }
    for (std::size_t c = 0; c < channels(); ++c)
        stretches[c] = highs[c] - lows[c] > 1e-20F ? 1 / (highs[c] - lows[c]) : 0;
    for (std::size_t i = 0; i < count; ++i) stretch(points[i].data());
}

void Space::copy_from(const Space& other) {
    for (const auto field : {&Space::map, &Space::origin, &Space::gains, &Space::lows, &Space::stretches})
        std::ranges::copy(other.*field, (this->*field).begin());
}

bool Space::is_sound() const {
    const auto within = [](std::span<const float> values, float limit) {
        return std::ranges::all_of(values, [&](float value) { return std::abs(value) <= limit; });
    };
    return within(map, 1e7F) && within(origin, coordinate_limit) && within(gains, 1e31F) &&
           within(lows, coordinate_limit) && within(stretches, 1e21F);
}

}  // namespace ambit::batch
