#pragma once

#include <array>

#include "ambit/fixed_classifiers.hpp"
#include "batch/archive.hpp"
#include "batch/symmetric.hpp"

namespace ambit::fusion {

using batch::Archive;

/// A sample as a classifier takes it: its channels, then perhaps scores.
struct Inputs {
    /// With a stand-in for each that is missing.
    const float* values;
    std::span<const std::uint16_t> missing;
};

/// What the inputs' sizes are judged against. The spans cover the channels.
struct Yardsticks {
    std::span<const float> deviations;
    /// From error training; empty without it.
    std::span<const float> emphases;

    /// 0 for an input that is to be ignored.
    float gain(std::size_t input) const;
};

/// How much of a classifier's belief each prototype has.
using Shares = std::array<float, prototype_limit>;

/// One row of a bank: a mixture discriminant that learns online.
///
/// Each class is a few weighted prototypes. They share a metric, which is the inverse of the samples' scatter about
/// their prototypes, stretched where the classes differ. A linear map turns that metric into the Euclidean, and the
/// prototypes' images under it are kept. Prototypes move with each label, and the map is fitted anew now and then.
class Classifier {
public:
    /// A share falls by a factor of e for each `1 / sharpness` of squared distance.
    static constexpr float sharpness = 0.35F;

    /// It remembers about `memory` labels.
    Classifier(const detail::BankMemory& bank, std::size_t row, std::size_t inputs, double memory)
        : bank_(bank), row_(row), inputs_(inputs), memory_(memory), head_(bank.heads[row]) {}

    std::uint32_t size() const { return head_.prototypes; }
    bool has_room() const { return size() + 1 < bank_.classes.width(); }
    std::uint16_t& class_of(std::size_t prototype) const { return bank_.classes[row_][prototype]; }
    float& weight(std::size_t prototype) const { return bank_.weights[row_][prototype]; }
    std::span<float> mean(std::size_t prototype) const {
        return bank_.means[row_].subspan(prototype * inputs_, inputs_);
    }
    /// Scratch that stays with its prototype.
    std::uint16_t& home(std::size_t prototype) const { return bank_.homes[row_][prototype]; }
    std::span<float> gains() const { return bank_.gains[row_].first(inputs_); }
    float total_weight() const;

    // classifier.cpp
    /// It must have a prototype.
    void vote(const Inputs& inputs, Shares& shares) const;
    void learn(const Inputs& inputs, std::uint16_t label, float weight, std::span<double> scratch);
    /// Takes a prototype from elsewhere. When full, it folds its lightest into a sibling.
    void adopt(const float* mean, std::uint16_t label, float weight);
    void remove(std::uint32_t prototype);
    void set_input(std::size_t input, float value);
    void clear() {
        head_ = {};
        forget_metric();
    }
    void transfer(Archive& archive);
    bool is_sound(std::uint32_t classes) const;

    // metric.cpp
    bool is_due() const;
    /// Whether a channel's deviation has changed so much that the map is no good.
    bool is_outdated(const Yardsticks& yardsticks) const;
    void fit(const Yardsticks& yardsticks, const detail::FittingMemory& scratch);
    /// Starts from another's metric, as if from at most `labels` of its labels.
    void inherit_metric(const Classifier& other, double labels);
    /// Adds another's scatter, and takes its map if that rests on more.
    void pool_metric(const Classifier& other);
    /// Lets the scatter count as so much less.
    void fade_metric(double factor);
    void forget_metric();

    // fixed.cpp
    FixedClassifiers::One fixed(float trust) const;

private:
    using Row = std::array<float, input_limit>;

    batch::Symmetric scatter() const { return {bank_.scatters[row_].data(), inputs_}; }
    /// A row per input.
    kernels::Block map() const { return {bank_.maps[row_].data(), inputs_, detail::in_whole_vectors(inputs_)}; }
    /// A column per prototype.
    kernels::Block images() const { return {bank_.images[row_].data(), inputs_, bank_.weights.width()}; }
    std::span<float> origin() const { return bank_.origins[row_].first(inputs_); }

    // classifier.cpp
    void apply_map(const float* values, Row& image) const;
    void measure(const Inputs& inputs, Row& image, Shares& distances) const;
    void leave_out(std::span<const std::uint16_t> missing, const Row& image, Shares& distances) const;
    void add_scatter(const Inputs& inputs, std::uint32_t kin, float distance, float added, std::span<double> scratch);
    /// `size()` if there is none but `except`.
    std::uint32_t nearest_of_class(const Shares& distances, std::uint16_t label, std::uint32_t except) const;
    float remote_distance() const;
    void join(std::uint32_t prototype, const float* values, const Row& image, float added);
    void insert(const float* values, const Row& image, std::uint16_t label, float added);
    void fold_lightest();
    void set_image(std::uint32_t prototype, const Row& image) const;

    // metric.cpp
    void renew_images() const;
    void renew_gains(const Yardsticks& yardsticks);
    void stretch_between_classes(const batch::Symmetric& precision, const detail::Grid<double>& rows) const;

    const detail::BankMemory& bank_;
    std::size_t row_;
    std::size_t inputs_;
    double memory_;
    detail::ClassifierHead& head_;
};

}  // namespace ambit::fusion
