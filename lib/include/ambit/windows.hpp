#pragma once

#include <numeric>
#include <span>

#include "ambit/config.hpp"
#include "ambit/detail/buffer.hpp"

namespace ambit {

/// Turns one source's samples into the features of sliding windows, which are what a model then learns:
///
///     const auto features = windows.push(sample);
///     if (features && !features->empty()) model.learn(*features);
///
/// After `create` nothing allocates. But for the bands, a sample costs the same on average whatever the window's
/// length. No sum is ever subtracted from, so a spike leaves no trace once it has left the window.
class Windows {
public:
    struct Config {
        /// Of the source.
        std::uint32_t channels = 0;
        WindowConfig window = {};
    };

    /// The exact size of its buffer, or 0 if the config is not valid.
    static constexpr std::size_t required_bytes(const Config& config) {
        return validate(config) == Status::ok ? detail::bytes_of<Memory>(config) : 0;
    }

    /// As `Model::create`. Fails with `bad_channels`, `bad_window_length`, `bad_features`, or for want of memory.
    static Result<Windows> create(const Config& config);
    static Result<Windows> create(const Config& config, std::span<std::byte> buffer);

    /// Returns the features, channel after channel, if the sample ends a window, and else nothing. They are valid until
    /// the next call. Missing values are left out, and a channel without any has NaN. It fails with `wrong_shape`, and
    /// with `bad_sample` for one that a model would reject, which is a gap.
    Result<std::span<const float>> push(std::span<const float> sample);
    /// After a gap. The next window ends a whole length from here.
    void restart();

private:
    /// Some values of one channel, and their places in time.
    struct Summary {
        double count, mean, scatter;
        double mean_time, time_scatter, joint_scatter;
        float lowest, highest;

        Summary followed_by(const Summary& later) const;
    };

    /// The same while values are being added. They count from the first, so that an offset costs no precision.
    struct Sums {
        double count, origin, values, squares, times, time_squares, products;
        float lowest, highest;

        void add(float value, double time);
        Summary summary(double start_time) const;
    };

    /// Windows begin and end at the borders of panes.
    static constexpr std::uint32_t pane_length(const WindowConfig& window) {
        return std::gcd(window.length, window.step());
    }

    struct Memory {
        constexpr Memory(detail::Arena& arena, const Config& config)
            : open(arena.take<Sums>(config.channels)),
              head(arena.take<Summary>(config.channels)),
              panes(arena, config.window.length / pane_length(config.window), config.channels),
              features(arena.take<float>(config.window.width(config.channels))),
              history(arena, config.window.has(feature::bands) ? config.channels : 0, config.window.length),
              spectrum(
                  arena.take<float>(config.window.has(feature::bands) ? 2 * std::bit_ceil(config.window.length) : 0)),
              twiddles(arena.take<float>(config.window.has(feature::bands) ? std::bit_ceil(config.window.length) : 0)) {
        }

        std::span<Sums> open;
        /// Panes come in laps of a window's length. This sums up those of the present lap.
        std::span<Summary> head;
        /// The panes of the present lap; after them, for each place, all the last lap's from there to its end.
        detail::Grid<Summary> panes;
        std::span<float> features;
        detail::Grid<float> history;
        std::span<float> spectrum, twiddles;
    };

    static constexpr Status validate(const Config& config) {
        if (config.window.length == 0) return Status::bad_window_length;
        if (const Status status = ambit::validate(config.window, config.channels); status != Status::ok) return status;
        const std::uint64_t width = std::uint64_t{config.channels} * config.window.features_per_channel();
        return width != 0 && width <= channel_limit ? Status::ok : Status::bad_channels;
    }

    Windows(const Config& config, const Memory& memory);
    void close_pane();
    void write_features(std::size_t channel, const Summary& window);

    Config config_;
    Memory memory_;
    detail::Buffer owned_;
    std::uint32_t pane_length_;
    /// Since the restart.
    std::uint64_t samples_ = 0;
    std::uint32_t in_pane_ = 0;
    std::uint32_t in_lap_ = 0;
    std::uint32_t until_window_ = 0;
};

}  // namespace ambit
