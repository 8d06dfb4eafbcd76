// What a label does: it examines the voices, trains the contexts, and teaches the classifiers.

#include <numeric>

#include "fusion/fuser.hpp"

namespace ambit {
namespace fusion {
namespace {

constexpr int table_passes = 8;
/// In each pass the classifiers start anew, and their errors say little until they know this share of the table.
constexpr std::size_t untrained_part = 8;
/// In labels of the mean weight.
constexpr double lightest_label = 1e-3;
constexpr double heaviest_label = 100;

/// A sample of weight 0 changes nothing, and neither does its label.
bool is_lesson(const Samples& samples, std::size_t index) {
    const float weight = samples.weight(index);
    return !samples.labels.empty() && !samples.labels[index].empty() && !(weight >= 0 && weight < stream::least_weight);
}

/// Steps of this length visit each of `count` places once, in an order that needs no memory.
std::size_t scattering_stride(std::size_t count, batch::Random& random) {
    auto stride = static_cast<std::size_t>((0.25 + 0.5 * random.uniform()) * static_cast<double>(count));
    while (std::gcd(stride, count) != 1) ++stride;
    return stride;
}

}  // namespace

Status Fuser::prepare(const Samples& samples, Layout& layout) {
    if (const Status status = check(samples); status != Status::ok) return status;
    if (const Status status = enrol(samples.score_columns); status != Status::ok) return status;
    panel_.lay_out(samples.score_columns, layout);
    return Status::ok;
}

Status Fuser::learn(const Samples& samples, const Assignments& results) {
    Layout layout;
    if (const Status status = prepare(samples, layout); status != Status::ok) return status;
    std::size_t first = 0;
    for (std::size_t i = 0; i < samples.labels.size(); ++i) {
        if (!is_lesson(samples, i)) continue;
        learner_.learn(samples.slice(first, i + 1 - first), results, first);
        teach_one(samples, i, layout);
        first = i + 1;
    }
    learner_.learn(samples.slice(first, samples.count - first), results, first);
    return Status::ok;
}

Status Fuser::teach(const Samples& samples) {
    if (check(samples) == Status::ok && codebook().contexts().empty()) return Status::not_ready;
    Layout layout;
    if (const Status status = prepare(samples, layout); status != Status::ok) return status;
    for (std::size_t i = 0; i < samples.labels.size(); ++i) {
        if (is_lesson(samples, i)) teach_one(samples, i, layout);
    }
    return Status::ok;
}

void Fuser::teach_one(const Samples& samples, std::size_t index, const Layout& layout) {
    if (!instruct(samples, index, layout, trainer_.has_started() && !learner_.is_frozen)) {
        ++tally_.rejected;
        return;
    }
    ++tally_.learned;
    if (learner_.is_frozen) return;
    const FusionConfig& config = *learner_.config().fusion;
    if (trainer_.has_started()) return trainer_.step_if_due();
    if (config.error_trained && tally_.learned >= config.training_delay) trainer_.start();
}

bool Fuser::instruct(const Samples& samples, std::size_t index, const Layout& layout, bool trains) {
    Case sample;
    const bool has_time = samples.times.empty() || std::isfinite(samples.times[index]);
    if (!stream::has_weight(samples.weight(index)) || !has_time || codebook().contexts().empty() ||
        !read(samples, index, layout, sample))
        return false;
    const std::optional<std::uint16_t> label = classes_.enter(samples.labels[index]);
    if (!label) return false;
    const auto weight = static_cast<float>(
        std::clamp(samples.weight(index) / learner_.engine().ledger().unit_weight(), lightest_label, heaviest_label));

    if (trains || sample.opinions.is_present.any()) examine(sample, *label, weight, trains);
    last_label_ = *label;
    if (!learner_.is_frozen) learner_.note_label(sample.values.data(), *label);
    for (const Voice voice : {plain_voice, stacked_voice}) {
        if (voice == plain_voice || sample.opinions.is_complete)
            banks_[voice].learn(sample.inputs(), sample.neighbours.nearest(), *label, weight, yardsticks(), scratch_);
    }
    return true;
}

void Fuser::examine(const Case& sample, std::uint16_t label, float weight, bool trains) {
    const Slot slot = sample.neighbours.nearest();
    const Opinions& opinions = sample.opinions;
    const Voice trained = can_speak(stacked_voice, opinions) ? stacked_voice : plain_voice;
    // The bank that a lone expert is up against.
    const Voice rival = opinions.is_present.count() == 1 ? trained : plain_voice;
    std::optional<bool> rival_was_wrong;
    for (const Voice voice : {plain_voice, stacked_voice}) {
        if (!can_speak(voice, opinions)) continue;
        Blend blend;
        Beliefs beliefs;
        std::fill_n(beliefs.begin(), class_count(), 0.0F);
        banks_[voice].blend(sample.inputs(), sample.neighbours, blend);
        banks_[voice].add_beliefs(blend, sample.neighbours, 1, beliefs.data());
        if (trains && voice == trained)
            trainer_.note(banks_[voice], sample.inputs(), sample.neighbours, blend,
                          std::span(beliefs).first(class_count()), label, weight);
        const bool was_wrong = top_class(beliefs) != label;
        if (opinions.is_present.any()) standings_.note(slot, voice, weight, was_wrong);
        // Within a run of one label, a classifier that has just learned it is right by mere repetition.
        if (voice == rival && label != last_label_) rival_was_wrong = was_wrong;
    }
    panel_.for_each_seat([&](const Panel::Seat& seat) {
        if (!opinions.is_present[seat.expert]) return;
        const float* first = opinions.probabilities.data();
        const std::size_t top = std::max_element(first + seat.first, first + seat.end) - first;
        standings_.note(slot, voice_of(seat.expert), weight, panel_.class_of(top) != label, rival_was_wrong);
    });
}

Status Fuser::fit(const Samples& table) {
    if (check(table) == Status::ok && codebook().contexts().empty()) return Status::not_ready;
    Layout layout;
    if (const Status status = prepare(table, layout); status != Status::ok) return status;
    const auto is_usable = [&](std::size_t i) {
        Case sample;
        const std::string_view label = table.labels[i];
        return stream::has_weight(table.weight(i)) && read(table, i, layout, sample) && Names::is_name(label) &&
               (classes_.find(label) || classes_.room() != 0);
    };
    std::size_t first_usable = 0;
    while (first_usable < table.labels.size() && !is_usable(first_usable)) ++first_usable;
    if (first_usable == table.labels.size()) return Status::bad_label;

    batch::Random random{learner_.config().seed};
    if (learner_.config().fusion->error_trained && !learner_.is_frozen) {
        if (!trainer_.has_started()) trainer_.start();
        for (int pass = 0; pass < table_passes; ++pass)
            teach_table(table, layout, random,
                        Trainer::first_pace * (1 - (static_cast<float>(pass) + 0.5F) / table_passes));
        learner_.engine().recount(table);
    }
    teach_table(table, layout, random, std::nullopt);
    return Status::ok;
}

void Fuser::teach_table(const Samples& table, const Layout& layout, batch::Random& random, std::optional<float> pace) {
    banks_[plain_voice].restart(table.channels);
    restart_stacked();
    for (Voice voice = 0; voice < voices(); ++voice) standings_.forget(voice);
    const std::size_t stride = scattering_stride(table.count, random);
    for (std::size_t done = 0, i = 0; done < table.count; ++done, i = (i + stride) % table.count) {
        if (!is_lesson(table, i)) continue;
        const bool is_learned = instruct(table, i, layout, pace && done > table.count / untrained_part);
        if (pace) {
            trainer_.step_if_due(pace);
        } else {
            ++(is_learned ? tally_.learned : tally_.rejected);
        }
    }
}

}  // namespace fusion

Status Fusion::teach(std::span<const float> sample, std::string_view label) {
    const std::uint64_t learned = label_tally().learned;
    const Status status =
        teach({.values = sample.data(), .count = 1, .channels = sample.size(), .labels = {&label, 1}});
    return status == Status::ok && label_tally().learned == learned ? Status::bad_label : status;
}

}  // namespace ambit
