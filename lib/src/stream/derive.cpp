// How each version of the codebook follows from the ledger.

#include <cmath>
#include <functional>

#include "batch/partition.hpp"
#include "stream/assigner.hpp"
#include "stream/scales.hpp"

namespace ambit::stream {
namespace {

/// In radii: the context's own, or that of all contexts together if it is larger.
constexpr double outlier_radii = 10;
constexpr float novel_radii = 2.45F;

using kernels::saturated;

}  // namespace

Reach reach_of(double spread, double samples, double mean_spread, double radii) {
    // A context of few samples borrows the spread of the others.
    const double borrowed = std::max(1 / (1 + samples * samples), 1e-6);
    return {saturated(std::sqrt((1 - borrowed) * spread + borrowed * mean_spread)),
            saturated(radii * std::sqrt(std::max(spread, mean_spread)))};
}

void Assigner::derive(const Ledger& ledger, const Steering& steering, bool is_warming_up) {
    const double enough = least_observed(ledger);
    double total_variance = 0;
    for (std::size_t c = 0; c < config_.channels; ++c) {
        const auto [observed, mean, variance] = channel_moments(ledger, c);
        const float scale = observed < enough ? kernels::infinity : channel_scale(config_, c, variance);
        set_scale(c, steering.is_on() ? scale / std::sqrt(steering.emphases[c]) : scale);
        deviations[c] = std::isinf(scale) ? 0 : deviation_of(variance);
        total_variance += variance * table_.gain[c] * table_.gain[c];
    }
    ledger.for_each_live([&](Slot slot) {
        std::ranges::transform(ledger.centroid(slot), centroids[slot].begin(),
                               [](double value) { return static_cast<float>(value); });
        for (std::size_t c = 0; c < config_.channels && steering.holds(ledger, slot); ++c)
            centroids[slot][c] = steering.position(ledger, slot, c);
    });
    derive_contexts(ledger, steering, total_variance, is_warming_up);
    derive_table();
}

void Assigner::copy(std::span<const Context> contexts, std::span<const float> scales) {
    for (std::size_t c = 0; c < scales.size(); ++c) set_scale(c, scales[c]);
    least_outlier_distance_ = 0;
    count_ = 0;
    std::ranges::fill(entries, detail::SlotEntry{});
    for (Context context : contexts) {
        if (context.centroid.data() != centroids[context.slot].data())
            std::ranges::copy(context.centroid, centroids[context.slot].begin());
        context.centroid = centroids[context.slot];
        list(context);
    }
    derive_table();
}

void Assigner::transfer(Archive& archive) {
    archive(version, channel_scales, deviations);
    archive.bounded(count_, config_.capacity());
    for (Context& context : listed.first(count_)) {
        archive.bounded(context.slot, config_.capacity() - 1);
        archive(context.id, context.weight, context.radius, context.outlier_distance, context.node,
                centroids[context.slot]);
        if (archive.is_loading()) context.centroid = centroids[context.slot];
    }
    if (archive.is_loading()) copy(contexts(), channel_scales);
}

bool Assigner::can_hold(std::span<const Context> contexts, std::span<const float> scales) {
    const auto is_context = [&](const Context& context) {
        return context.id != no_context && context.slot < context_limit && context.radius > 0 &&
               context.outlier_distance >= 0 && context.centroid.size() == scales.size() &&
               batch::is_within_limit(context.centroid);
    };
    const auto is_scale = [](float scale) { return scale == 0 || scale >= std::numeric_limits<float>::min(); };
    return std::ranges::all_of(scales, is_scale) && std::ranges::all_of(contexts, is_context) &&
           std::ranges::adjacent_find(contexts, std::greater_equal(), &Context::slot) == contexts.end();
}

void Assigner::set_scale(std::size_t channel, float scale) {
    channel_scales[channel] = scale;
    table_.gain[channel] = scale > 0 ? 1 / scale : 0;
}

void Assigner::list(const Context& context) {
    entries[context.slot] = {context.id, 1 / context.radius, context.outlier_distance};
    listed[count_++] = context;
}

void Assigner::derive_table() {
    table_.build(centroids, config_.capacity(), [&](Slot slot) { return id_in(slot) != no_context; });
    // The tile kernel passes over every sample that is out of reach, and `read` decides about it.
    for (std::size_t c = 0; c < config_.channels; ++c) {
        const float safe = std::min(0.99F * magnitude_limit - std::abs(table_.origin[c]),
                                    saturated(0.5 * kernels::scaled_limit * channel_scales[c]));
        table_.reach[c] = std::isinf(channel_scales[c]) ? -1 : safe;
    }
}

void Assigner::derive_contexts(const Ledger& ledger, const Steering& steering, double total_variance,
                               bool is_warming_up) {
    const auto spread_of = [&](Slot slot) {
        double spread = ledger.spread(slot, gains());
        // An anchored centroid is not its samples' mean.
        for (std::size_t c = 0; c < config_.channels && steering.holds(ledger, slot); ++c) {
            const double offset = (centroids[slot][c] - ledger.means[slot][c]) * gains()[c];
            spread += offset * offset;
        }
        return spread;
    };
    const double weight = ledger.total(&ContextRecord::weight);
    double error = 0;
    ledger.for_each_live([&](Slot slot) { error += ledger.records[slot].weight * spread_of(slot); });
    // With hardly more samples than contexts the error is near 0, and says nothing about the next sample.
    const double scarcity = weight > 0 ? std::min(1.0, 2 * ledger.count() * ledger.unit_weight() / weight) : 1;
    const double least_share = std::max(scarcity * scarcity * scarcity * scarcity, 1e-14);
    mean_error_ = std::max({weight > 0 ? error / weight : 0, least_share * total_variance, 1e-36});
    least_outlier_distance_ = saturated(0.99 * outlier_radii * outlier_radii * mean_error_);

    count_ = 0;
    std::ranges::fill(entries, detail::SlotEntry{});
    ledger.for_each_live([&](Slot slot) {
        const ContextRecord& record = ledger.records[slot];
        const Reach reach =
            reach_of(spread_of(slot), record.support / ledger.unit_weight(), mean_error_, outlier_radii);
        list({record.id, record.weight, centroids[slot], slot, reach.radius,
              is_warming_up ? kernels::infinity : reach.outlier_distance});
    });
}

float Assigner::novel_distance(Slot slot) const {
    const double distance = entries[slot].outlier_distance * (novel_radii / outlier_radii);
    return saturated(distance * distance);
}

}  // namespace ambit::stream
