#pragma once

#include <bit>
#include <cstdint>

#include "ambit/status.hpp"

namespace ambit {

namespace stream {
struct SentryFactory;
extern const SentryFactory baseline_factory;
}  // namespace stream

/// What a window tells of each channel, in this order. All are in the channel's own unit.
namespace feature {
inline constexpr std::uint32_t mean = 1U << 0U;
/// The standard deviation of the population: it divides by the number of values.
inline constexpr std::uint32_t deviation = 1U << 1U;
inline constexpr std::uint32_t min = 1U << 2U;
inline constexpr std::uint32_t max = 1U << 3U;
inline constexpr std::uint32_t rms = 1U << 4U;
/// Of the least-squares line, per sample.
inline constexpr std::uint32_t slope = 1U << 5U;
/// The root of the energy in each of `WindowConfig::bands` octaves, from the lowest. Their squares sum to the variance.
inline constexpr std::uint32_t bands = 1U << 6U;
inline constexpr std::uint32_t all = (1U << 7U) - 1;
}  // namespace feature

inline constexpr std::uint32_t window_length_limit = 1U << 16U;
/// Of a window's length times its channels.
inline constexpr std::uint32_t window_value_limit = 1U << 22U;

struct WindowConfig {
    /// In samples. With 0 there are no windows.
    std::uint32_t length = 0;
    /// The samples from one window to the next, at most the length. With 0 it is half the length.
    std::uint32_t hop = 0;
    std::uint32_t features = feature::mean | feature::deviation;
    /// The highest is the upper half of the spectrum, and the lowest takes all below the others.
    std::uint32_t bands = 4;

    constexpr bool has(std::uint32_t wanted) const { return (features & wanted) != 0; }
    constexpr std::uint32_t step() const { return length == 0 ? 1 : hop != 0 ? hop : length / 2; }
    constexpr std::uint32_t features_per_channel() const {
        return length == 0 ? 1 : std::popcount(features) + (has(feature::bands) ? bands - 1 : 0);
    }
    /// The channels of a model for a source with so many.
    constexpr std::uint32_t width(std::uint32_t source_channels) const {
        return source_channels * features_per_channel();
    }

    constexpr bool operator==(const WindowConfig& other) const {
        return length == other.length && step() == other.step() && features == other.features && bands == other.bands;
    }
};

/// How each source's samples are treated before and after a model. A model that has this keeps a `Baseline`.
struct SignalConfig {
    WindowConfig window = {};
    /// For `Dwell`. With 0, a source's context is that of each sample.
    std::uint32_t dwell = 0;
    /// Of alarms, from 0.01 to 100. At 2, they start half as far beyond the usual spread as at 1.
    float sensitivity = 1;
    /// Leave it as it is: it links the baseline's code into just the programs that have this struct.
    const stream::SentryFactory* factory = &stream::baseline_factory;
};

constexpr Status validate(const WindowConfig& window, std::uint32_t source_channels) {
    if (window.length == 0) return window.hop == 0 && window == WindowConfig() ? Status::ok : Status::bad_window_length;
    if (window.length < 2 || window.length > window_length_limit || window.hop > window.length ||
        std::uint64_t{window.length} * source_channels > window_value_limit)
        return Status::bad_window_length;
    const bool are_bands_apt = window.has(feature::bands)
                                   ? window.bands >= 2 && window.bands <= 16 && window.length >> window.bands != 0
                                   : window.bands == WindowConfig().bands;
    return window.features != 0 && window.features <= feature::all && are_bands_apt ? Status::ok : Status::bad_features;
}

constexpr Status validate(const SignalConfig& signal, std::uint32_t model_channels) {
    if (const Status status = validate(signal.window, 1); status != Status::ok) return status;
    if (model_channels % signal.window.features_per_channel() != 0) return Status::bad_features;
    if (!(signal.sensitivity >= 0.01F && signal.sensitivity <= 100)) return Status::bad_sensitivity;
    return validate(signal.window, model_channels / signal.window.features_per_channel());
}

}  // namespace ambit
