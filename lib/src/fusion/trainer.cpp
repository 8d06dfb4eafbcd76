#include "fusion/trainer.hpp"

#include <numeric>

namespace ambit::fusion {
namespace {

using stream::Steering;

/// At a pace of 1: in deviations, and in the logarithm of an emphasis.
constexpr float centroid_step = 0.02F;
constexpr float emphasis_step = 0.05F;
/// An emphasis follows its effect on the classifiers more than that on the memberships, whose slopes are noisier.
constexpr float membership_share = 0.3F;
constexpr std::uint64_t least_labels_per_step = 32;
constexpr std::uint64_t most_labels_per_step = 512;
/// On a stream the pace falls with the square root of the steps, once there have been this many.
constexpr float brisk_steps = 32;
constexpr float least_pace = 0.1F;
/// Slopes below this are not worth following at full pace: the classifiers hardly err.
constexpr float negligible_slope = 0.01F;
constexpr float steepest_slope = 1000;
/// A newborn follows its samples until it has this many.
constexpr double anchoring_samples = 256;

}  // namespace

void Trainer::start() {
    engine_.settle();
    engine_.steering().switch_on();
    for (const Context& context : engine_.codebook().contexts()) engine_.steering().anchor(context);
    engine_.end_batch();
}

void Trainer::note(const Bank& bank, const Inputs& inputs, const Neighbours& neighbours, const Blend& blend,
                   std::span<const float> beliefs, std::uint16_t label, float weight) {
    ++labels_;
    Presence is_present;
    is_present.set();
    for (const std::uint16_t channel : inputs.missing) is_present[channel] = false;
    std::array<float, class_limit> errors;
    for (std::size_t index = 0; index < beliefs.size(); ++index)
        errors[index] = (index == label ? 1.0F : 0.0F) - beliefs[index];

    // A part's merit is how much the loss would fall if it had more of the say.
    std::array<float, Blend::global + 1> merits{};
    for (std::size_t place = 0; place <= Blend::global; ++place) {
        if (blend.weights[place] == 0) continue;
        const Classifier classifier = bank.part(neighbours, place);
        for (std::size_t p = 0; p < classifier.size(); ++p)
            merits[place] += blend.shares[place][p] * errors[classifier.class_of(p)];
        note_prototypes(classifier, blend.shares[place], inputs.values, is_present, weight * blend.weights[place],
                        errors, merits[place]);
    }
    const float blend_merit = std::transform_reduce(merits.begin(), merits.end(), blend.weights.begin(), 0.0F);

    const stream::Assigner& codebook = engine_.codebook();
    for (std::size_t place = 0; place < neighbours.count && neighbours.count > 1; ++place) {
        const auto [slot, distance] = neighbours.matches[place];
        const float borrowed = neighbours.memberships[place] - blend.weights[place];
        const float advantage = blend.weights[place] * merits[place] + borrowed * merits[Blend::global] -
                                neighbours.memberships[place] * blend_merit;
        const float pull = weight * advantage * Neighbours::power_for(codebook.config()) / (distance + 1e-20F);
        for (std::size_t c = 0; c < emphasis_slopes.size(); ++c) {
            if (!is_present[c]) continue;
            const float gain = codebook.gains()[c];
            const float difference =
                codebook.table().scaled(inputs.values[c], c) - codebook.table().scaled(codebook.centroids[slot][c], c);
            centroid_slopes[slot][c] +=
                std::clamp(2 * pull * difference * (gain * codebook.deviations[c]), -steepest_slope, steepest_slope);
            emphasis_slopes[c] -=
                membership_share * std::clamp(pull * difference * difference, -steepest_slope, steepest_slope);
        }
    }
}

void Trainer::note_prototypes(const Classifier& classifier, const Shares& shares, const float* values,
                              const Presence& is_present, float weight, std::span<const float> errors,
                              float mean_error) {
    const std::span<const float> emphases = engine_.steering().emphases;
    const std::span<const float> gains = classifier.gains();
    for (std::size_t p = 0; p < classifier.size(); ++p) {
        const float advantage = shares[p] * (errors[classifier.class_of(p)] - mean_error);
        if (std::abs(advantage) < 1e-4F) continue;
        const std::span<const float> mean = classifier.mean(p);
        for (std::size_t c = 0; c < emphases.size(); ++c) {
            const float difference = is_present[c] ? std::min(std::abs(values[c] - mean[c]) * gains[c], 10.0F) : 0;
            emphasis_slopes[c] -= weight * advantage * Classifier::sharpness * emphases[c] * difference * difference;
        }
    }
}

float Trainer::normaliser(std::span<const float> slopes, float& mean_square) const {
    const float square =
        std::transform_reduce(slopes.begin(), slopes.end(), slopes.begin(), 0.0F) / static_cast<float>(slopes.size());
    mean_square += std::max(0.02F, 1 / static_cast<float>(steps_)) * (square + 1e-12F - mean_square);
    return 1 / (std::sqrt(mean_square) + negligible_slope);
}

void Trainer::step_if_due(std::optional<float> table_pace) {
    const std::uint64_t due = std::clamp(table_pace ? 0 : steps_ / 8, least_labels_per_step, most_labels_per_step);
    if (labels_ < due) return;
    labels_ = 0;
    ++steps_;
    const float pace =
        table_pace.value_or(std::max(least_pace, first_pace / std::sqrt(1 + static_cast<float>(steps_) / brisk_steps)));

    for (const Context& context : engine_.codebook().contexts()) move_centroid(context, pace);
    const std::span<float> emphases = engine_.steering().emphases;
    for (std::size_t c = 0; c < emphases.size(); ++c) {
        const float step =
            pace * emphasis_step * emphasis_slopes[c] * normaliser(emphasis_slopes.subspan(c, 1), emphasis_squares[c]);
        emphases[c] = std::clamp(emphases[c] * std::exp(step), Steering::least_emphasis, Steering::greatest_emphasis);
    }
    std::ranges::fill(centroid_slopes.first(centroid_squares.size()), 0.0F);
    std::ranges::fill(emphasis_slopes, 0.0F);
    engine_.end_batch();
}

void Trainer::move_centroid(const Context& context, float pace) {
    Steering& steering = engine_.steering();
    const stream::Ledger& ledger = engine_.ledger();
    const Slot slot = context.slot;
    if (ledger.records[slot].support >= anchoring_samples * ledger.unit_weight()) steering.anchor(context);
    if (!steering.holds(ledger, slot)) return;
    const float factor = pace * centroid_step * normaliser(centroid_slopes[slot], centroid_squares[slot]);
    for (std::size_t c = 0; c < context.centroid.size(); ++c) {
        const float step = factor * centroid_slopes[slot][c] * engine_.codebook().deviations[c];
        steering.anchors[slot][c] = std::clamp(context.centroid[c] + step, -magnitude_limit, magnitude_limit);
    }
}

void Trainer::transfer(Archive& archive) {
    archive(steps_, labels_, centroid_slopes.first(centroid_squares.size()), centroid_squares, emphasis_slopes,
            emphasis_squares);
}

bool Trainer::is_sound() const {
    const auto is_slope = [](float slope) { return std::abs(slope) <= 1e12F; };
    const auto is_square = [](float square) { return square >= 0 && square <= 1e25F; };
    return std::ranges::all_of(centroid_slopes.first(centroid_squares.size()), is_slope) &&
           std::ranges::all_of(emphasis_slopes, is_slope) && std::ranges::all_of(centroid_squares, is_square) &&
           std::ranges::all_of(emphasis_squares, is_square);
}

}  // namespace ambit::fusion
