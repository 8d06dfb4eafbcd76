#include "stream/scales.hpp"

#include <cmath>

namespace ambit::stream {
namespace {

/// Contexts that lie this many deviations from the rest do not count, as long as they hold under `rare_share` of the
/// weight. Else ten minutes of a broken sensor's -9999 would silence its channel for good.
constexpr double remote_deviations = 1000;
constexpr double rare_share = 0.02;
/// A channel is ignored until it has been present in this many samples, or in a quarter of all.
constexpr double least_observations = 16;
constexpr float least_scale = 1e-30F;

/// The contexts that have this much support, and whose samples' mean square about `centre` is below `square`.
struct Selection {
    double support = 0;
    double centre = 0;
    double square = std::numeric_limits<double>::infinity();
};

Moments pooled(const Ledger& ledger, std::size_t channel, const Selection& selection) {
    // Sums are taken about one of the means, so that equal means give a variance of exactly 0.
    double origin = 0;
    double total = 0;
    double sum = 0;
    double squares = 0;
    ledger.for_each_live([&](Slot slot) {
        const double distance = ledger.means[slot][channel] - selection.centre;
        if (ledger.records[slot].support < selection.support ||
            distance * distance + ledger.variances[slot][channel] >= selection.square)
            return;
        if (total == 0) origin = ledger.means[slot][channel];
        const double weight = ledger.records[slot].support * ledger.coverages[slot][channel];
        const double offset = ledger.means[slot][channel] - origin;
        total += weight;
        sum += weight * offset;
        squares += weight * (ledger.variances[slot][channel] + offset * offset);
    });
    if (total == 0) return {};
    return {total, origin + sum / total, std::max(0.0, squares - sum * sum / total) / total};
}

}  // namespace

Moments channel_moments(const Ledger& ledger, std::size_t channel) {
    const Moments all = pooled(ledger, channel, {});
    const Moments common = pooled(ledger, channel, {.support = rare_share * all.weight});
    if (common.variance == 0 || all.variance < 2 * common.variance) return all;

    const Moments near = pooled(
        ledger, channel, {.centre = common.mean, .square = remote_deviations * remote_deviations * common.variance});
    return near.weight >= (1 - rare_share) * all.weight ? Moments{all.weight, near.mean, near.variance} : all;
}

double least_observed(const Ledger& ledger) {
    return std::min(least_observations * ledger.unit_weight(), ledger.total(&ContextRecord::support) / 4);
}

float channel_scale(const Config& config, std::size_t channel, double variance) {
    if (config.scaling == Scaling::given) return config.scales[channel];
    if (config.scaling == Scaling::none) return 1;
    return deviation_of(variance);
}

float deviation_of(double variance) {
    const auto deviation = static_cast<float>(std::sqrt(variance));
    return deviation >= least_scale ? deviation : 0;
}

}  // namespace ambit::stream
