// A classifier's metric. With W the covariance of the samples about their prototypes and B that of the classes' means,
// it is a blend of inverse(W) and inverse(W) B inverse(W), after Hastie and Tibshirani's discriminant adaptive nearest
// neighbours (1996). All is in deviations, so that units do not matter.

#include <bitset>

#include "fusion/classifier.hpp"

namespace ambit::fusion {
namespace {

/// What the square root of a probability typically varies by.
constexpr float score_deviation = 0.3F;

/// W starts as if from two samples with the overall deviation, and no variance in it is ever less than the floor.
constexpr double prior_labels = 2;
constexpr double variance_floor = 1e-4;
/// No input follows the others more closely than to this share of its variance, so W can be inverted.
constexpr double least_independence = 1e-7;
/// How many labels an input's overall deviation counts for when its scatter starts again.
constexpr double restarting_labels = 100;
/// The weights of the two terms. The second is shared among the directions in which the classes differ.
constexpr double within_weight = 0.6;
constexpr double between_weight = 3;
/// In deviations: a prototype from a glitch must not decide where its class lies.
constexpr double farthest_mean = 10;

/// The map is fitted anew when this share of the labels are new to it. A fit costs about as much as a label for each
/// input, so it also waits for that many.
constexpr double fresh_share = 0.125;

constexpr float outdating_factor = 4;
/// Fading stops here, so that a rare class keeps its place.
constexpr float least_weight = 1e-3F;

}  // namespace

float Yardsticks::gain(std::size_t input) const {
    if (input >= deviations.size()) return 1 / score_deviation;
    return deviations[input] > 0 ? 1 / deviations[input] : 0;
}

bool Classifier::is_due() const {
    const double affordable = std::min(head_.labels, static_cast<double>(inputs_));
    return head_.unfitted >= std::max(fresh_share * std::min(head_.labels, memory_), affordable);
}

bool Classifier::is_outdated(const Yardsticks& yardsticks) const {
    bool is_outdated = false;
    const float* gain = gains().data();
    for (std::size_t c = 0; c < yardsticks.deviations.size(); ++c) {
        const float ratio = gain[c] * yardsticks.deviations[c];
        is_outdated |=
            (ratio > outdating_factor || ratio < 1 / outdating_factor) && (gain[c] > 0 || yardsticks.deviations[c] > 0);
    }
    return is_outdated;
}

void Classifier::fit(const Yardsticks& yardsticks, const detail::FittingMemory& scratch) {
    head_.unfitted = 0;
    if (head_.labels > memory_) fade_metric(memory_ / head_.labels);
    const float fading = std::min(1.0F, static_cast<float>(memory_) / total_weight());
    std::uint32_t heaviest = 0;
    for (std::uint32_t p = 0; p < size(); ++p) {
        weight(p) = std::max(weight(p) * fading, least_weight);
        if (weight(p) > weight(heaviest)) heaviest = p;
    }
    std::ranges::copy(mean(heaviest), origin().begin());
    renew_gains(yardsticks);

    const batch::Symmetric matrix(scratch.matrix.data(), inputs_);
    const float* gain = gains().data();
    for (std::size_t i = 0; i < inputs_; ++i) {
        const double row_gain = gain[i] / (head_.labels + prior_labels);
        const double* from = scatter().row(i).data();
        const std::span<double> to = matrix.row(i);
        for (std::size_t j = 0; j <= i; ++j) to[j] = from[j] * row_gain * gain[j];
        to[i] += prior_labels / (head_.labels + prior_labels) + variance_floor + least_independence * to[i];
    }
    matrix.invert(scratch.rows[0]);
    stretch_between_classes(matrix, scratch.rows);
    for (std::size_t c = 0; c < yardsticks.emphases.size(); ++c) matrix(c, c) += yardsticks.emphases[c];

    matrix.factorise();

    matrix.write_transposed(map());
    renew_images();
}

void Classifier::renew_images() const {
    for (std::uint32_t p = 0; p < size(); ++p) {
        Row image;
        apply_map(mean(p).data(), image);
        set_image(p, image);
    }
}

void Classifier::renew_gains(const Yardsticks& yardsticks) {
    for (std::size_t i = 0; i < inputs_; ++i) {
        const float gain = yardsticks.gain(i);
        // The scatter knows nothing of an input that begins to count, and nothing true of one whose deviation collapses
        // because the model has unlearned a spike. It starts from the deviation.
        if (gain == 0 || gain > outdating_factor * gains()[i]) {
            for (std::size_t j = 0; j < inputs_; ++j) scatter()(i, j) = 0;
            if (gain != 0) scatter()(i, i) = std::min(head_.labels, restarting_labels) / (double{gain} * gain);
        }
        gains()[i] = gain;
    }
}

void Classifier::stretch_between_classes(const batch::Symmetric& precision, const detail::Grid<double>& rows) const {
    const auto mean_of = [&](auto is_member, std::span<double> sum) {
        std::ranges::fill(sum, 0.0);
        double total = 0;
        for (std::size_t p = 0; p < size(); ++p) {
            if (!is_member(p)) continue;
            total += weight(p);
            for (std::size_t i = 0; i < inputs_; ++i)
                sum[i] += weight(p) *
                          std::clamp<double>((mean(p)[i] - origin()[i]) * gains()[i], -farthest_mean, farthest_mean);
        }
        for (double& value : sum) value /= total;
        return total;
    };
    const std::span<double> overall = rows[0].first(inputs_);
    const std::span<double> offset = rows[1].first(inputs_);
    const double total = mean_of([](std::size_t) { return true; }, overall);

    std::bitset<class_limit> is_done;
    std::size_t directions = 0;
    double separation = 0;
    for (std::size_t first = 0; first < size(); ++first) {
        if (is_done[class_of(first)]) continue;
        is_done[class_of(first)] = true;
        const double root =
            std::sqrt(mean_of([&](std::size_t p) { return class_of(p) == class_of(first); }, offset) / total);
        for (std::size_t i = 0; i < inputs_; ++i) offset[i] = root * (offset[i] - overall[i]);
        const std::span<double> direction = rows[2 + directions++];
        precision.multiply(offset, direction);
        for (std::size_t i = 0; i < inputs_; ++i) separation += offset[i] * direction[i];
    }
    for (double& cell : precision.cells()) cell *= within_weight;
    // Classes that hardly differ get less of a stretch, since its direction is then mostly chance.
    for (std::size_t index = 0; index < directions; ++index)
        precision.add_outer(between_weight / (separation + 1), rows[2 + index].first(inputs_));
}

void Classifier::inherit_metric(const Classifier& other, double labels) {
    forget_metric();
    pool_metric(other);
    head_.unfitted = 0;
    if (head_.labels > labels) fade_metric(labels / head_.labels);
}

void Classifier::pool_metric(const Classifier& other) {
    if (other.head_.labels > head_.labels) {
        std::ranges::copy(other.gains(), gains().begin());
        std::copy_n(other.map().cells, inputs_ * map().pitch, map().cells);
        renew_images();
    }
    std::ranges::transform(scatter().cells(), other.scatter().cells(), scatter().cells().begin(), std::plus());
    head_.labels += other.head_.labels;
    head_.unfitted += other.head_.labels;
}

void Classifier::fade_metric(double factor) {
    // Else a scatter that gets nothing more would end in subnormal numbers, which are slow.
    for (double& cell : scatter().cells()) cell = std::abs(cell) > 1e-200 ? cell * factor : 0;
    head_.labels *= factor;
}

void Classifier::forget_metric() {
    head_.labels = head_.unfitted = 0;
    std::ranges::fill(bank_.scatters[row_], 0.0);
    std::ranges::fill(bank_.gains[row_], 0.0F);
    std::ranges::fill(bank_.maps[row_], 0.0F);
}

}  // namespace ambit::fusion
