#include "stream/warm_up.hpp"

namespace ambit::stream {
namespace {

using Points = std::bitset<warm_up_samples>;

/// A channel's range is taken without this many values at each end. A spike is `spike_ranges` of them outside it.
constexpr std::size_t trimmed = 7;
constexpr double spike_ranges = 10;
/// More than this are no accident, but how the channels behave.
constexpr std::size_t most_spikes = 14;

Points find_spikes(const Sketch& sketch, std::size_t count, double unit_weight, bool in_constant_channels) {
    Points spikes;
    for (std::size_t c = 0; c < sketch.points.width(); ++c) {
        float values[warm_up_samples];
        for (std::size_t point = 0; point < count; ++point) values[point] = sketch.points[point][c];
        // A heap sort, which takes the least flash.
        std::partial_sort(values, values + count, values + count);
        const double low = values[trimmed];
        const double high = values[count - 1 - trimmed];
        if (low == high && !in_constant_channels) continue;
        const double margin = spike_ranges * (high - low);
        for (std::size_t point = 0; point < count; ++point) {
            const float value = sketch.points[point][c];
            const bool is_heavy = sketch.weights[point] >= 8 * std::max(1.0, unit_weight);
            if (!is_heavy && (value < low - margin || value > high + margin)) spikes[point] = true;
        }
    }
    return spikes;
}

}  // namespace

void unlearn_early_spikes(Contexts& contexts, Holding& holding) {
    Sketch& sketch = contexts.sketch;
    Ledger& ledger = contexts.ledger;
    if (sketch.size() <= 2 * most_spikes || sketch.size() > warm_up_samples) return;
    Points spikes = find_spikes(sketch, sketch.size(), ledger.unit_weight(), true);
    // Flags that are seldom set look like many spikes in constant channels.
    if (spikes.count() > trimmed) spikes = find_spikes(sketch, sketch.size(), ledger.unit_weight(), false);
    if (spikes.none() || spikes.count() > most_spikes) return;

    ledger.for_each_live([&](Slot slot) {
        const auto is_spike = [&](std::uint32_t point) { return spikes[point]; };
        if (std::ranges::none_of(sketch.members(slot), is_spike)) return;
        ledger.empty(slot);
        for (const std::uint32_t point : sketch.members(slot)) {
            const float* row = sketch.known_part(point, contexts.spare_row());
            const float weight = std::clamp(sketch.weights[point], least_weight, magnitude_limit);
            if (is_spike(point)) {
                holding.hold(row, weight, warm_up_samples);
            } else {
                ledger.add_sample(slot, row, weight);
            }
        }
    });
    sketch.remove_if([&](std::uint32_t point) { return spikes[point]; });
    ledger.for_each_live([&](Slot slot) {
        if (sketch.members(slot).empty()) contexts.retire(slot);
    });
}

}  // namespace ambit::stream
