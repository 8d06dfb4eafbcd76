#pragma once

#include <chrono>

#include "service/options.hpp"

namespace ambit::service {

/// The first batch sets a model's channels, and may have been a stray. So until the model has had some more batches,
/// or a command, it gives way to another shape that keeps coming while its own stays away.
class Probation {
public:
    void start() { is_running_ = true; }
    void end() { is_running_ = false; }
    bool is_running() const { return is_running_; }

    /// The model has learned a batch after its first, and has so many samples now.
    void note_learned(std::uint64_t samples) {
        is_running_ = is_running_ && samples < proven_samples && ++batches_ < proven_batches;
        knocks_ = 0;
    }

    /// The model has refused this shape. Returns whether it should give way.
    bool note_refused(const Shape& shape) {
        const auto now = std::chrono::steady_clock::now();
        if (knocks_ != 0 && now - knocked_at_ < knock_interval) return false;
        if (std::exchange(rival_, shape) != shape || now - knocked_at_ > knock_memory) knocks_ = 0;
        knocked_at_ = now;
        return ++knocks_ >= winning_knocks;
    }

private:
    static constexpr std::uint64_t proven_samples = 1000;
    static constexpr int proven_batches = 10;
    /// So a burst counts once, and a person who tries the wrong file again changes nothing.
    static constexpr std::chrono::seconds knock_interval{1};
    static constexpr std::chrono::minutes knock_memory{10};
    static constexpr int winning_knocks = 5;

    bool is_running_ = false;
    int batches_ = 1;
    Shape rival_;
    int knocks_ = 0;
    std::chrono::steady_clock::time_point knocked_at_;
};

}  // namespace ambit::service
