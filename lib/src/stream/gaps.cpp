// A sample with missing channels enters the sketch with stand-ins from its context. Left alone, those from a time when
// the contexts were still wrong would form groups of their own, where no sample has ever been.

#include "stream/contexts.hpp"

namespace ambit::stream {

void Contexts::borrow_missing_means(std::span<const float> gains) {
    if (!sketch.has_gaps()) return;
    const std::span<float> least_distances = spare_row_;
    ledger.for_each_live([&](Slot slot) {
        bool can_borrow = false;
        for (std::size_t c = 0; c < gains.size() && !can_borrow; ++c)
            can_borrow = ledger.coverages[slot][c] == 0 && ledger.observed(c) > 0;
        if (!can_borrow) return;
        std::ranges::fill(least_distances, kernels::infinity);
        ledger.for_each_live([&](Slot other) {
            const float distance = kernels::saturated(ledger.squared_distance(slot, other, gains));
            for (std::size_t c = 0; c < gains.size(); ++c) {
                if (ledger.coverages[slot][c] > 0 || ledger.coverages[other][c] == 0 || distance >= least_distances[c])
                    continue;
                least_distances[c] = distance;
                ledger.means[slot][c] = ledger.centroid(slot)[c] = ledger.means[other][c];
            }
        });
    });
}

void Contexts::renew_stand_ins() {
    for (std::uint32_t point = 0; sketch.has_gaps() && point < sketch.size(); ++point) {
        for (std::size_t c = 0; c < ledger.channels(); ++c) {
            if (sketch.lacks(point, c))
                sketch.points[point][c] = static_cast<float>(ledger.means[sketch.owners[point]][c]);
        }
    }
}

void Contexts::discount_stand_ins(Slot slot) {
    if (!sketch.has_gaps()) return;
    const double total = sketch.weight_of(slot);
    for (std::size_t c = 0; c < ledger.channels(); ++c) {
        double weight = 0;
        double mean = 0;
        double scatter = 0;
        for (const std::uint32_t point : sketch.members(slot)) {
            if (sketch.lacks(point, c)) continue;
            const double step = sketch.points[point][c] - mean;
            const double share = sketch.weights[point] / (weight + sketch.weights[point]);
            scatter += weight * share * step * step;
            weight += sketch.weights[point];
            mean += share * step;
        }
        if (weight == total) continue;
        ledger.coverages[slot][c] = static_cast<float>(std::min(1.0, weight / total));
        ledger.variances[slot][c] =
            weight > 0 ? std::min(scatter / weight + sketch.blurs[slot][c] / total, greatest_variance) : 0;
        if (weight > 0) ledger.means[slot][c] = ledger.centroid(slot)[c] = mean;
    }
}

}  // namespace ambit::stream
