#pragma once

#include <algorithm>
#include <limits>

#include "cli/plot/svg.hpp"

namespace ambit::cli {

struct Axis {
    enum class Ticks : std::uint8_t { any, whole, powers_of_ten, none };

    std::string title;
    Ticks ticks = Ticks::any;
    /// Of the exponent, with `powers_of_ten`.
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();

    /// It passes over NaN.
    void include(double value) {
        low = std::min(low, value);
        high = std::max(high, value);
    }
    /// With some room at both ends.
    Axis padded() const;
};

/// A frame with two labelled axes, and the way from values to pixels.
class Chart {
public:
    /// Draws them, with their labels inside `box`.
    Chart(Svg& svg, const Box& box, Axis across, Axis up);

    const Box& area() const { return area_; }
    /// A value beyond its axis lands on the frame.
    double x(double value) const { return area_.x + area_.width * share(across_, value); }
    double y(double value) const { return area_.bottom() - area_.height * share(up_, value); }

private:
    static double share(const Axis& axis, double value) {
        return axis.high > axis.low ? std::clamp((value - axis.low) / (axis.high - axis.low), 0.0, 1.0) : 0.5;
    }

    Axis across_, up_;
    Box area_;
};

}  // namespace ambit::cli
