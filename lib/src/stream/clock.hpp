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

    /// A step longer than `longest` counts as that long. All has faded by then, and the sum keeps its
    /// precision.
    void stamp(double time, double longest) {
        if (time > last_stamp_) stamped_ += std::min(time - last_stamp_, longest);
        last_stamp_ = time;
    }

    void transfer(batch::Archive& archive) { archive(unstamped_, stamped_, last_stamp_); }
    bool is_sound() const { return stamped_ >= 0 && std::isfinite(stamped_); }

private:
    std::uint64_t unstamped_ = 0;
    double stamped_ = 0;
    double last_stamp_ = std::numeric_limits<double>::infinity();
};

}  // namespace ambit::stream
