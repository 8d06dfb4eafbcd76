// From a sample and its scores to a label.

#include "fusion/fuser.hpp"

namespace ambit {
namespace fusion {
namespace {

/// A voice with less than this share of the best one's weight is not asked.
constexpr float least_voice = 0.02F;

}  // namespace

Status Fuser::check(const Samples& samples) const {
    if (!codebook().fits(samples, {})) return Status::wrong_shape;
    return samples.score_columns.size() <= input_limit ? Status::ok : Status::no_room_for_scores;
}

Status Fuser::classify(const Samples& samples, const Predictions& answers, Scope scope) const {
    if (const Status status = check(samples); status != Status::ok) return status;
    const std::size_t width = samples.count != 0 ? answers.class_probabilities.size() / samples.count : 0;
    const auto none_or_each = [&](auto column) { return column.empty() || column.size() == samples.count; };
    if (!none_or_each(answers.classes) || !none_or_each(answers.probabilities) ||
        answers.class_probabilities.size() != width * samples.count || (width != 0 && width < class_count())) {
        return Status::wrong_shape;
    }
    if (codebook().contexts().empty() && samples.score_columns.empty()) return Status::not_ready;
    Layout layout;
    panel_.lay_out(samples.score_columns, layout);
    if (layout.has_doubles) return Status::bad_score_columns;

    std::ranges::fill(answers.class_probabilities, 0.0F);
    for (std::size_t i = 0; i < samples.count; ++i) {
        Case sample;
        Beliefs beliefs;
        const bool is_valid = read(samples, i, layout, sample);
        if (scope == Scope::global) sample.neighbours = {};
        const Class top = is_valid && fuse(sample, beliefs) ? top_class(beliefs) : no_class;
        if (!answers.classes.empty()) answers.classes[i] = top;
        if (!answers.probabilities.empty())
            answers.probabilities[i] = top != no_class ? std::min(beliefs[top], 1.0F) : 0;
        if (top != no_class && width != 0)
            std::copy_n(beliefs.begin(), class_count(), &answers.class_probabilities[i * width]);
    }
    return Status::ok;
}

bool Fuser::read(const Samples& samples, std::size_t index, const Layout& layout, Case& found) const {
    const std::size_t channels = samples.channels;
    std::uint32_t ordinary = 0;
    samples.copy_row(index, found.values.data());
    for (std::size_t c = 0; c < channels; ++c) ordinary += std::abs(found.values[c]) <= magnitude_limit ? 1 : 0;
    for (std::uint16_t c = 0; ordinary != channels && c < channels; ++c) {
        if (std::isnan(found.values[c])) found.missing[found.missing_count++] = c;
    }
    if (ordinary == 0 || ordinary + found.missing_count != channels ||
        !codebook().prepare({found.values.data(), channels}))
        return false;
    found.neighbours = Neighbours(codebook(), found.values.data());
    for (std::size_t i = 0; i < found.missing_count && found.neighbours.count != 0; ++i)
        found.values[found.missing[i]] = codebook().centroids[found.neighbours.nearest()][found.missing[i]];

    if (samples.score_columns.empty()) return true;
    panel_.read(layout, &samples.scores[index * samples.score_columns.size()], found.opinions);
    for (std::size_t column = 0; found.opinions.is_complete && column < panel_.columns().size(); ++column)
        found.values[channels + column] = std::sqrt(found.opinions.probabilities[column]);
    return true;
}

bool Fuser::can_speak(Voice voice, const Opinions& opinions) const {
    if (voice >= voice_of(0)) return opinions.is_present[voice - voice_of(0)];
    return !banks_[voice].is_empty() && (voice == plain_voice || opinions.is_complete);
}

bool Fuser::weigh_voices(Slot slot, const Opinions& opinions, Weights& weights) const {
    if (opinions.is_present.none()) {
        std::fill_n(weights.begin(), std::max(voices(), voice_of(0)), 0.0F);
        weights[plain_voice] = 1;
        return can_speak(plain_voice, opinions);
    }
    // A lone expert's answer stands, unless Ambit's classifiers have proved better than it in this context.
    bool defers = opinions.is_present.count() == 1;
    for (Voice voice = voice_of(0); defers && voice < voices(); ++voice)
        defers = !(can_speak(voice, opinions) && standings_.is_outdone(slot, voice));

    float best = 0;
    for (Voice voice = 0; voice < voices(); ++voice) {
        const bool speaks = can_speak(voice, opinions) && (voice >= voice_of(0) || !defers);
        const float merit = speaks ? 1 / standings_.expected_error(slot, voice) : 0;
        // To the fourth power, voices that are about as good are averaged, and one that errs twice as often fades out.
        weights[voice] = merit * merit * merit * merit;
        best = std::max(best, weights[voice]);
    }
    float total = 0;
    for (float& weight : std::span(weights).first(voices()))
        total += weight = weight >= least_voice * best ? weight : 0;
    for (float& weight : std::span(weights).first(voices())) weight /= total;
    return true;
}

bool Fuser::fuse(const Case& sample, Beliefs& beliefs) const {
    Weights weights;
    if (!weigh_voices(sample.neighbours.nearest(), sample.opinions, weights)) return false;
    std::fill_n(beliefs.begin(), class_count(), 0.0F);
    for (const Voice voice : {plain_voice, stacked_voice}) {
        if (weights[voice] == 0) continue;
        Blend blend;
        banks_[voice].blend(sample.inputs(), sample.neighbours, blend);
        banks_[voice].add_beliefs(blend, sample.neighbours, weights[voice], beliefs.data());
    }
    panel_.for_each_seat([&](const Panel::Seat& seat) {
        const float weight = weights[voice_of(seat.expert)];
        for (std::size_t column = seat.first; weight != 0 && column < seat.end; ++column)
            beliefs[panel_.class_of(column)] += weight * sample.opinions.probabilities[column];
    });
    return true;
}

std::uint16_t Fuser::top_class(const Beliefs& beliefs) const {
    return static_cast<std::uint16_t>(std::max_element(beliefs.begin(), beliefs.begin() + class_count()) -
                                      beliefs.begin());
}

ExpertRecord Fuser::record_of(std::string_view expert, Slot slot) const {
    const std::optional<std::uint16_t> known = panel_.experts().find(expert);
    return known ? standings_.record(slot, voice_of(*known)) : ExpertRecord{};
}

std::string_view Fuser::best_expert(Slot slot) const {
    std::string_view best;
    float least = kernels::infinity;
    panel_.for_each_seat([&](const Panel::Seat& seat) {
        const float error = standings_.expected_error(slot, voice_of(seat.expert));
        if (error < least) best = panel_.experts()[seat.expert];
        least = std::min(least, error);
    });
    return best;
}

}  // namespace fusion

Result<Prediction> Fusion::classify(std::span<const float> sample, std::span<float> class_probabilities) const {
    Prediction found{};
    const Status status = classify({.values = sample.data(), .count = 1, .channels = sample.size()},
                                   {{&found.index, 1}, {&found.probability, 1}, class_probabilities});
    if (status != Status::ok) return status;
    if (found.index == no_class) return label_tally().learned == 0 ? Status::not_ready : Status::bad_sample;
    found.label = label_of(found.index);
    return found;
}

}  // namespace ambit
