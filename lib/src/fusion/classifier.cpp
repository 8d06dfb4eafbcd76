// A classifier's prototypes: how they vote, and how labels make and move them.

#include "fusion/classifier.hpp"

#include <bitset>
#include <numeric>

namespace ambit::fusion {
namespace {

/// A label that the classifier believed less than this starts a prototype of its own.
constexpr float least_joining_belief = 0.5F;
/// In deviations. It keeps the squares of a glitch finite.
constexpr float farthest_input = 1e6F;
/// The stack, in floats, for leaving out missing inputs: enough for all of 128. Any further keep their stand-ins.
constexpr std::size_t basis_floats = std::size_t{16} * input_limit;

}  // namespace

float Classifier::total_weight() const { return std::reduce(&weight(0), &weight(0) + size()); }

void Classifier::apply_map(const float* values, Row& image) const {
    Row standardised;
    const float* zero = origin().data();
    const float* gain = gains().data();
    for (std::size_t i = 0; i < inputs_; ++i)
        standardised[i] = std::min(std::max((values[i] - zero[i]) * gain[i], -farthest_input), farthest_input);
    kernels::combine_rows(map(), standardised.data(), true, image.data());
}

void Classifier::measure(const Inputs& inputs, Row& image, Shares& distances) const {
    apply_map(inputs.values, image);
    kernels::measure_columns(images(), size(), image.data(), distances.data());
    if (!inputs.missing.empty()) leave_out(inputs.missing, image, distances);
}

/// A missing input could have moved the image anywhere along its row of the map, so those directions do not count.
/// That is the exact marginal distance. Kept out of line, so that complete samples do not pay for its stack.
[[gnu::noinline]] void Classifier::leave_out(std::span<const std::uint16_t> missing, const Row& image,
                                             Shares& distances) const {
    float cells[basis_floats];
    kernels::Block basis{cells, 0, map().pitch};
    for (const std::uint16_t input : missing) {
        if ((basis.rows + 1) * basis.pitch > basis_floats) return;
        float* direction = basis[basis.rows];
        std::copy_n(map()[input], basis.pitch, direction);
        if (gains()[input] == 0 || !kernels::orthonormalise(basis, direction)) continue;
        ++basis.rows;
        Shares along;
        kernels::combine_rows(images(), direction, false, along.data());
        const float own = std::transform_reduce(direction, direction + inputs_, image.begin(), 0.0F);
        for (std::size_t p = 0; p < size(); ++p)
            distances[p] = std::max(0.0F, distances[p] - (own - along[p]) * (own - along[p]));
    }
}

void Classifier::vote(const Inputs& inputs, Shares& shares) const {
    Row image;
    measure(inputs, image, shares);
    kernels::share_out(size(), shares.data(), &weight(0), sharpness, shares.data());
}

void Classifier::learn(const Inputs& inputs, std::uint16_t label, float weight, std::span<double> scratch) {
    head_.labels += weight;
    head_.unfitted += weight;
    if (size() == 0) return adopt(inputs.values, label, weight);

    Row image;
    Shares distances;
    measure(inputs, image, distances);
    const std::uint32_t kin = nearest_of_class(distances, label, size());
    if (kin == size()) return insert(inputs.values, image, label, weight);

    const float* values = inputs.values;
    Row completed;
    if (!inputs.missing.empty()) {
        std::copy_n(values, inputs_, completed.begin());
        for (const std::uint16_t input : inputs.missing) completed[input] = mean(kin)[input];
        values = completed.data();
        apply_map(values, image);
    }
    add_scatter({values, inputs.missing}, kin, distances[kin], weight, scratch);

    Shares shares;
    kernels::share_out(size(), distances.data(), &this->weight(0), sharpness, shares.data());
    float belief = 0;
    for (std::size_t p = 0; p < size(); ++p) belief += class_of(p) == label ? shares[p] : 0;
    if (belief >= least_joining_belief && distances[kin] <= remote_distance()) return join(kin, values, image, weight);
    insert(values, image, label, weight);
}

void Classifier::add_scatter(const Inputs& inputs, std::uint32_t kin, float distance, float added,
                             std::span<double> scratch) {
    const std::span<double> residual = scratch.first(inputs_);
    const float* centre = mean(kin).data();
    const float* gain = gains().data();
    for (std::size_t i = 0; i < inputs_; ++i) {
        const float difference = inputs.values[i] - centre[i];
        residual[i] = gain[i] != 0 && std::abs(difference * gain[i]) < farthest_input ? difference : 0;
    }
    // The farther a sample is beyond the usual, the less it adds. Else each glitch would widen the metric for the next.
    const double usual = std::min(1.0F, 8 * (static_cast<float>(inputs_) + 8) / distance);
    scatter().add_outer(usual * usual * added * weight(kin) / (added + weight(kin)), residual);
    // An input that is missing keeps its variance, or it would outweigh all others when it comes back.
    for (const std::uint16_t input : inputs.missing)
        scatter()(input, input) *= head_.labels / std::max<double>(head_.labels - added, 1e-3);
}

std::uint32_t Classifier::nearest_of_class(const Shares& distances, std::uint16_t label, std::uint32_t except) const {
    std::uint32_t nearest = size();
    float least = std::numeric_limits<float>::infinity();
    for (std::uint32_t p = 0; p < size(); ++p) {
        const float distance = class_of(p) == label && p != except ? distances[p] : least;
        nearest = distance < least ? p : nearest;
        least = std::min(distance, least);
    }
    return nearest;
}

/// An ordinary squared distance is about one for each input.
float Classifier::remote_distance() const { return 64 * (static_cast<float>(inputs_) + 16); }

void Classifier::join(std::uint32_t prototype, const float* values, const Row& image, float added) {
    const float share = added / (weight(prototype) += added);
    const std::span<float> centre = mean(prototype);
    for (std::size_t i = 0; i < inputs_; ++i) centre[i] += share * (values[i] - centre[i]);
    const kernels::Block all = images();
    for (std::size_t i = 0; i < inputs_; ++i) all[i][prototype] += share * (image[i] - all[i][prototype]);
}

void Classifier::adopt(const float* mean, std::uint16_t label, float weight) {
    if (size() == 0) std::copy_n(mean, inputs_, origin().begin());
    Row image;
    apply_map(mean, image);
    insert(mean, image, label, weight);
}

/// One place is always free for a newcomer.
void Classifier::insert(const float* values, const Row& image, std::uint16_t label, float added) {
    const bool was_full = !has_room();
    const std::uint32_t prototype = head_.prototypes++;
    class_of(prototype) = label;
    weight(prototype) = added;
    home(prototype) = static_cast<std::uint16_t>(row_);
    std::copy_n(values, inputs_, mean(prototype).begin());
    set_image(prototype, image);
    if (was_full) fold_lightest();
}

/// The last prototype of a class is spared while another has two, however rare the class is.
void Classifier::fold_lightest() {
    std::bitset<class_limit> once;
    std::bitset<class_limit> twice;
    for (std::size_t p = 0; p < size(); ++p) (once[class_of(p)] ? twice : once)[class_of(p)] = true;
    const auto rank = [&](std::size_t p) { return std::pair(!twice[class_of(p)], weight(p)); };
    std::uint32_t lightest = 0;
    for (std::uint32_t p = 1; p < size(); ++p) lightest = rank(p) < rank(lightest) ? p : lightest;

    Row image;
    const kernels::Block all = images();
    for (std::size_t i = 0; i < inputs_; ++i) image[i] = all[i][lightest];
    Shares distances;
    kernels::measure_columns(all, size(), image.data(), distances.data());
    const std::uint32_t sibling = nearest_of_class(distances, class_of(lightest), lightest);
    if (sibling != size() && distances[sibling] <= remote_distance())
        join(sibling, mean(lightest).data(), image, weight(lightest));
    remove(lightest);
}

void Classifier::remove(std::uint32_t prototype) {
    const std::uint32_t last = --head_.prototypes;
    if (prototype == last) return;
    class_of(prototype) = class_of(last);
    weight(prototype) = weight(last);
    home(prototype) = home(last);
    std::ranges::copy(mean(last), mean(prototype).begin());
    const kernels::Block all = images();
    for (std::size_t i = 0; i < inputs_; ++i) all[i][prototype] = all[i][last];
}

void Classifier::set_image(std::uint32_t prototype, const Row& image) const {
    const kernels::Block all = images();
    for (std::size_t i = 0; i < inputs_; ++i) all[i][prototype] = image[i];
}

void Classifier::set_input(std::size_t input, float value) {
    for (std::size_t p = 0; p < size(); ++p) mean(p)[input] = value;
    origin()[input] = value;
}

void Classifier::transfer(Archive& archive) {
    archive(head_.labels, head_.unfitted);
    archive.bounded(head_.prototypes, bank_.classes.width() - 1);
    const auto is_used = [](float gain) { return gain != 0; };
    std::uint32_t has_metric = head_.labels != 0 || size() != 0 || std::ranges::any_of(gains(), is_used) ? 1 : 0;
    archive.bounded(has_metric, 1);
    if (has_metric == 0) return;
    archive(scatter().cells(), gains());
    for (std::size_t i = 0; i < inputs_; ++i) archive(std::span(map()[i] + i, inputs_ - i));
    if (size() == 0) return;
    archive(origin(), bank_.classes[row_].first(size()), bank_.weights[row_].first(size()),
            bank_.means[row_].first(size() * inputs_));
    for (std::size_t i = 0; i < inputs_; ++i) archive(std::span(images()[i], size()));
}

bool Classifier::is_sound(std::uint32_t classes) const {
    const auto within = [](auto values, double low, double high) {
        return std::ranges::all_of(values, [&](double value) { return value >= low && value <= high; });
    };
    constexpr double value = 2.0 * magnitude_limit;
    bool sound = within(std::array{head_.labels, head_.unfitted}, 0, 1e12) && within(scatter().cells(), -1e60, 1e60) &&
                 within(gains(), 0, 1e31) && within(origin(), -value, value) &&
                 within(bank_.classes[row_].first(size()), 0, classes - 1.0) &&
                 within(bank_.weights[row_].first(size()), std::numeric_limits<float>::min(), 1e12) &&
                 within(bank_.means[row_].first(size() * inputs_), -value, value);
    for (std::size_t i = 0; i < inputs_; ++i) {
        sound = sound && scatter()(i, i) >= 0 && within(std::span(map()[i], inputs_), -1e6, 1e6) &&
                within(std::span(images()[i], size()), -1e16, 1e16);
    }
    return sound;
}

}  // namespace ambit::fusion
