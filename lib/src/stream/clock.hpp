#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "batch/archive.hpp"

namespace ambit::stream {

/// The model's time: a unit for each sample without a time stamp, and the forward steps between stamps.
class Clock {
public:
    double now() const { return static_cast<double>(unstamped_) + stamped_; }

    void count(std::uint64_t samples) { unstamped_ += samples; }

    /// Time follows the highest stamp. One that is more than `horizon` from it may be a glitch, or come from another
    /// source's clock, and is believed only when enough like it follow in a row.
    void stamp(double time, double horizon, double longest_step) {
        if (std::isinf(highest_stamp_)) highest_stamp_ = time;
        const double step = time - highest_stamp_;
        const std::int32_t direction = step > horizon ? 1 : step < -horizon ? -1 : 0;
        doubts_ = direction != 0 && (direction > 0) == (doubts_ > 0) ? doubts_ + direction : direction;
        if (direction != 0 && doubts_ < forward_doubts && doubts_ > -backward_doubts) return;
        stamped_ += std::clamp(step, 0.0, longest_step);
        if (step > 0 || direction != 0) highest_stamp_ = time;
        doubts_ = 0;
    }

    void transfer(batch::Archive& archive) { archive(unstamped_, stamped_, highest_stamp_, doubts_); }
    bool is_sound() const {
        return stamped_ >= 0 && std::isfinite(stamped_) && !std::isnan(highest_stamp_) && doubts_ < forward_doubts &&
               doubts_ > -backward_doubts;
    }

private:
    static constexpr std::int32_t forward_doubts = 4;
    static constexpr std::int32_t backward_doubts = 256;

    std::uint64_t unstamped_ = 0;
    double stamped_ = 0;
    double highest_stamp_ = std::numeric_limits<double>::infinity();
    /// Far stamps in a row: positive ahead, negative behind.
    std::int32_t doubts_ = 0;
};

}  // namespace ambit::stream
