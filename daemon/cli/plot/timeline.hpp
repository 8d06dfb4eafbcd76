#pragma once

#include <map>
#include <span>

#include "cli/plot/chart.hpp"

namespace ambit::cli {

/// What became of the samples of a short stretch.
struct Moment {
    /// On the axis of time.
    double start = 0;
    double end = 0;
    std::uint64_t samples = 0;
    std::map<ContextId, double> counts = {};
    /// Summed; empty unless they were asked for.
    std::map<ContextId, double> memberships = {};
    /// Of the logarithms, which one spike does not drag along.
    double novelty_sum = 0;
    double highest_novelty = 0;
    bool has_alarm = false;

    /// It passes over a rejected sample.
    void add(ContextId id, float novelty, bool is_alarm_on);
    void append(const Moment& later);
    /// The geometric mean. There must be a sample.
    double usual_novelty() const;
};

/// The height that `draw_timeline` needs.
double timeline_height(std::span<const Moment> moments);
/// A lane for each context, above the novelty and the alarms.
void draw_timeline(Svg& svg, const Box& box, std::span<const Moment> moments, const Axis& time);
/// The mean memberships, stacked.
void draw_memberships(Svg& svg, const Box& box, std::span<const Moment> moments, const Axis& time);

}  // namespace ambit::cli
