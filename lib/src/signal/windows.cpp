#include "ambit/windows.hpp"

#include <cmath>

#include "signal/bands.hpp"

namespace ambit {

void Windows::Sums::add(float value, double time) {
    if (count == 0) {
        origin = value;
        lowest = highest = value;
    }
    const double offset = value - origin;
    count += 1;
    values += offset;
    squares += offset * offset;
    times += time;
    time_squares += time * time;
    products += time * offset;
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
}

Windows::Summary Windows::Sums::summary(double start_time) const {
    if (count == 0) return {};
    const double mean = values / count;
    const double mean_time = times / count;
    return {count,
            origin + mean,
            std::max(squares - values * mean, 0.0),
            start_time + mean_time,
            time_squares - times * mean_time,
            products - times * mean,
            lowest,
            highest};
}

/// By the pairwise formulas of Chan, Golub and LeVeque.
Windows::Summary Windows::Summary::followed_by(const Summary& later) const {
    if (count == 0 || later.count == 0) return count == 0 ? later : *this;
    const double share = later.count / (count + later.count);
    const double step = later.mean - mean;
    const double delay = later.mean_time - mean_time;
    return {count + later.count,
            mean + share * step,
            scatter + later.scatter + count * share * step * step,
            mean_time + share * delay,
            time_scatter + later.time_scatter + count * share * delay * delay,
            joint_scatter + later.joint_scatter + count * share * delay * step,
            std::min(lowest, later.lowest),
            std::max(highest, later.highest)};
}

Windows::Windows(const Config& config, const Memory& memory)
    : config_(config), memory_(memory), pane_length_(pane_length(config.window)) {
    signal::fill_twiddles(memory_.twiddles);
    restart();
}

Result<Windows> Windows::create(const Config& config, std::span<std::byte> buffer) {
    if (const Status status = validate(config); status != Status::ok) return status;
    if (const Status status = detail::check_buffer(buffer, required_bytes(config)); status != Status::ok) return status;
    std::fill_n(buffer.data(), required_bytes(config), std::byte{});
    detail::Arena arena(buffer.data());
    return Windows(config, Memory(arena, config));
}

Result<Windows> Windows::create(const Config& config) {
    if (const Status status = validate(config); status != Status::ok) return status;
    return detail::create_owning(config, required_bytes(config), &Windows::owned_);
}

void Windows::restart() {
    std::ranges::fill(memory_.open, Sums{});
    std::ranges::fill(memory_.head, Summary{});
    samples_ = in_pane_ = in_lap_ = 0;
    until_window_ = config_.window.length;
}

Result<std::span<const float>> Windows::push(std::span<const float> sample) {
    if (sample.size() != config_.channels) return Status::wrong_shape;
    bool has_value = false;
    bool is_in_range = true;
    for (std::size_t c = 0; c < sample.size(); ++c) {
        if (std::isnan(sample[c])) continue;
        has_value = true;
        is_in_range &= std::abs(sample[c]) <= magnitude_limit;
        memory_.open[c].add(sample[c], in_pane_);
    }
    if (!has_value || !is_in_range) {
        restart();
        return Status::bad_sample;
    }
    for (std::size_t c = 0; c < sample.size() && !memory_.spectrum.empty(); ++c)
        memory_.history[c][in_lap_ * pane_length_ + in_pane_] = sample[c];

    ++samples_;
    --until_window_;
    if (++in_pane_ == pane_length_) close_pane();
    if (until_window_ != 0) return std::span<const float>();
    until_window_ = config_.window.step();
    return std::span<const float>(memory_.features);
}

void Windows::close_pane() {
    const std::uint32_t place = in_lap_;
    const bool ends_lap = (place + 1) * pane_length_ == config_.window.length;
    in_lap_ = ends_lap ? 0 : place + 1;
    in_pane_ = 0;
    for (std::size_t c = 0; c < config_.channels; ++c) {
        memory_.panes[place][c] =
            std::exchange(memory_.open[c], {}).summary(static_cast<double>(samples_ - pane_length_));
        Summary& head = memory_.head[c];
        head = head.followed_by(memory_.panes[place][c]);
        if (until_window_ == 0) write_features(c, ends_lap ? head : memory_.panes[place + 1][c].followed_by(head));
        if (ends_lap) head = {};
    }
    for (std::uint32_t pane = place; ends_lap && pane-- > 1;) {
        for (std::size_t c = 0; c < config_.channels; ++c)
            memory_.panes[pane][c] = memory_.panes[pane][c].followed_by(memory_.panes[pane + 1][c]);
    }
}

void Windows::write_features(std::size_t channel, const Summary& window) {
    const WindowConfig& config = config_.window;
    const std::span<float> features =
        memory_.features.subspan(channel * config.features_per_channel(), config.features_per_channel());
    if (window.count == 0) return std::fill(features.begin(), features.end(), std::nanf(""));
    const double variance = window.scatter / window.count;
    std::size_t written = 0;
    const auto write = [&](double value) {
        features[written++] = static_cast<float>(std::clamp<double>(value, -magnitude_limit, magnitude_limit));
    };
    if (config.has(feature::mean)) write(window.mean);
    if (config.has(feature::deviation)) write(std::sqrt(variance));
    if (config.has(feature::min)) write(window.lowest);
    if (config.has(feature::max)) write(window.highest);
    if (config.has(feature::rms)) write(std::sqrt(variance + window.mean * window.mean));
    if (config.has(feature::slope)) write(window.count > 1 ? window.joint_scatter / window.time_scatter : 0);
    if (!config.has(feature::bands)) return;

    // Zeros after the values make their number a power of two, and stand for the missing ones.
    std::ranges::fill(memory_.spectrum, 0.0F);
    const std::span<const float> history = memory_.history[channel];
    const double gain = variance > 0 ? 1 / std::sqrt(window.scatter) : 0;
    for (std::size_t i = 0, at = std::size_t{in_lap_} * pane_length_; i < history.size(); ++i, ++at) {
        const float value = history[at < history.size() ? at : at - history.size()];
        if (!std::isnan(value)) memory_.spectrum[2 * i] = static_cast<float>((value - window.mean) * gain);
    }
    const std::span<float> shares = features.subspan(written);
    signal::share_by_octave(memory_.spectrum, memory_.twiddles, shares);
    for (const float share : shares) write(std::sqrt(share * variance));
}

}  // namespace ambit
