#include "fusion/trainer.hpp"

#include <numeric>

namespace ambit::fusion {
namespace {

using stream::Steering;

/// At a pace of 1: in deviations, and in the logarithm of an emphasis.
constexpr float centroid_step = 0.02F;
constexpr float emphasis_step = 0.15F;
constexpr std::uint64_t least_labels_per_step = 32;
constexpr std::uint64_t most_labels_per_step = 512;
/// On a stream the pace falls with the square root of the steps, once there have been this many.
constexpr float brisk_steps = 32;
constexpr float least_pace = 0.1F;
/// Slopes below this are not worth following at full pace: the classifiers hardly err.
constexpr float negligible_slope = 0.01F;
constexpr float steepest_slope = 1000;
/// In deviations from its samples' mean. Over years, chance alone could else walk a centroid away.
constexpr double longest_leash = 3;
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
    if (!inputs.missing.empty()) return;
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
        note_prototypes(classifier, blend.shares[place], inputs, weight * blend.weights[place], errors, merits[place]);
    }
    const float blend_merit = std::transform_reduce(merits.begin(), merits.end(), blend.weights.begin(), 0.0F);

    const stream::Assigner& codebook = engine_.codebook();
    for (std::size_t place = 0; place < neighbours.count && neighbours.count > 1; ++place) {
        const auto [slot, distance] = neighbours.matches[place];
        const float borrowed = neighbours.memberships[place] - blend.weights[place];
        const float advantage = blend.weights[place] * merits[place] + borrowed * merits[Blend::global] -
                                neighbours.memberships[place] * blend_merit;
        const float pull = weight * advantage * Neighbours::power_for(codebook.config()) / (distance + 1e-20F);
        for (std::size_t c = 0; c < slopes.width(); ++c) {
            const float gain = codebook.gains()[c];
            const float difference =
                codebook.table().scaled(inputs.values[c], c) - codebook.table().scaled(codebook.centroids[slot][c], c);
            slopes[slot][c] +=
                std::clamp(2 * pull * difference * (gain * codebook.deviations[c]), -steepest_slope, steepest_slope);
            slopes[emphasis_row()][c] -= std::clamp(pull * difference * difference, -steepest_slope, steepest_slope);
        }
    }
}

void Trainer::note_prototypes(const Classifier& classifier, const Shares& shares, const Inputs& inputs, float weight,
                              std::span<const float> errors, float mean_error) {
    const std::span<float> slope = slopes[emphasis_row()];
    const std::span<const float> emphases = engine_.steering().emphases;
    const std::span<const float> gains = classifier.gains();
    for (std::size_t p = 0; p < classifier.size(); ++p) {
        const float advantage = shares[p] * (errors[classifier.class_of(p)] - mean_error);
        if (std::abs(advantage) < 1e-4F) continue;
        const std::span<const float> mean = classifier.mean(p);
        for (std::size_t c = 0; c < slope.size(); ++c) {
            const float difference = std::min(std::abs(inputs.values[c] - mean[c]) * gains[c], 10.0F);
            slope[c] -= weight * advantage * Classifier::sharpness * emphases[c] * difference * difference;
        }
    }
}

float Trainer::normaliser(std::size_t row) {
    const std::span<const float> slope = slopes[row];
    const float mean_square =
        std::transform_reduce(slope.begin(), slope.end(), slope.begin(), 0.0F) / static_cast<float>(slope.size());
    mean_squares[row] += std::max(0.02F, 1 / static_cast<float>(steps_)) * (mean_square + 1e-12F - mean_squares[row]);
    return 1 / (std::sqrt(mean_squares[row]) + negligible_slope);
}

void Trainer::step_if_due(std::optional<float> pace) {
    if (labels_ < (pace ? least_labels_per_step
                        : std::clamp<std::uint64_t>(steps_ / 8, least_labels_per_step, most_labels_per_step)))
        return;
    labels_ = 0;
    ++steps_;
    if (!pace) pace = std::max(least_pace, first_pace / std::sqrt(1 + static_cast<float>(steps_) / brisk_steps));

    Steering& steering = engine_.steering();
    const stream::Ledger& ledger = engine_.ledger();
    for (const Context& context : engine_.codebook().contexts()) {
        const Slot slot = context.slot;
        if (ledger.records[slot].support >= anchoring_samples * ledger.unit_weight()) steering.anchor(context);
        const float factor = *pace * centroid_step * normaliser(slot);
        for (std::size_t c = 0; c < slopes.width() && steering.holds(ledger, slot); ++c) {
            const double deviation = engine_.codebook().deviations[c];
            const double offset =
                steering.anchors[slot][c] + factor * slopes[slot][c] * deviation - ledger.means[slot][c];
            const double moved =
                ledger.means[slot][c] + std::clamp(offset, -longest_leash * deviation, longest_leash * deviation);
            steering.anchors[slot][c] =
                static_cast<float>(std::clamp<double>(moved, -magnitude_limit, magnitude_limit));
        }
    }
    const float factor = *pace * emphasis_step * normaliser(emphasis_row());
    for (std::size_t c = 0; c < slopes.width(); ++c) {
        const float emphasis =
            steering.emphases[c] * std::exp(std::clamp(factor * slopes[emphasis_row()][c], -1.0F, 1.0F));
        steering.emphases[c] = std::clamp(emphasis, Steering::least_emphasis, Steering::greatest_emphasis);
    }
    std::ranges::fill(slopes.first(mean_squares.size()), 0.0F);
    engine_.end_batch();
}

void Trainer::transfer(Archive& archive) { archive(steps_, labels_, slopes.first(mean_squares.size()), mean_squares); }

bool Trainer::is_sound() const {
    return std::ranges::all_of(slopes.first(mean_squares.size()),
                               [](float slope) { return std::abs(slope) <= 1e12F; }) &&
           std::ranges::all_of(mean_squares, [](float square) { return square >= 0 && square <= 1e25F; });
}

}  // namespace ambit::fusion
