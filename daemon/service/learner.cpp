#include "service/learner.hpp"

#include <cmath>

#include "service/log.hpp"
#include "service/shapes.hpp"

namespace ambit::service {
namespace {

/// The model tells how many of the samples it has rejected, and this why.
Reasons reasons_for(const Samples& samples, std::uint64_t rejected, const Model& model) {
    const Config& config = model.config();
    const bool are_times_used = !samples.times.empty() && (config.half_life != 0 || config.expiry != 0);
    Reasons reasons;
    for (std::size_t i = 0; i < samples.count && rejected != 0 && !model.is_frozen(); ++i) {
        const bool has_time = !are_times_used || std::isfinite(samples.times[i]);
        if (has_time && samples.weight(i) >= 0 && samples.weight(i) <= magnitude_limit) continue;
        ++reasons[has_time ? "weight" : "time"];
        --rejected;
    }
    if (rejected != 0) reasons["value"] = rejected;
    return reasons;
}

}  // namespace

Samples Learner::samples_of(const v1::Batch& batch) {
    labels_.assign(batch.labels().begin(), batch.labels().end());
    score_columns_.clear();
    for (const v1::ScoreColumn& column : batch.score_columns())
        score_columns_.push_back({column.expert(), column.label()});
    return Samples::packed(wire::span_of(batch.values()), batch.channels())
        .weighted(wire::span_of(batch.weights()))
        .timed(wire::span_of(batch.times()))
        .labelled(labels_)
        .scored(score_columns_, wire::span_of(batch.scores()));
}

void Learner::prepare_classifiers(Samples& samples, Outcome& outcome) {
    if (!has_labels(samples)) samples.labels = {};
    if (!samples.score_columns.empty()) {
        outcome.refusal = live_.make_room(samples.score_columns);
    } else if (!samples.labels.empty()) {
        outcome.complaint = live_.make_room({});
    }
    if (!outcome.refusal.empty()) outcome.rejected_for["experts"] = samples.count;
    if (outcome.complaint.empty()) return;
    outcome.complaint = "its labels are rejected: " + outcome.complaint;
    outcome.rejected_labels = samples.count - std::ranges::count(std::exchange(samples.labels, {}), "");
    accounts_.rejected_labels += outcome.rejected_labels;
}

Learner::Outcome Learner::learn(const v1::Batch& batch, std::size_t skip, std::uint64_t index, const Pause& pause) {
    const bool is_first = live_.named() == nullptr;
    if (is_first) live_.create(batch);
    NamedModel& named = *live_.named();
    const bool are_features = has_features(batch, named);
    const bool is_windowed = named.model.config().window().length != 0 && !are_features;
    // A model that began without names takes the first that it hears, and holds later batches to them.
    if (named.channels.empty() && !are_features) named.channels = shape_of(batch).names;

    Samples samples = samples_of(batch).slice(skip, wire::length_of(batch) - skip);
    if (named.is_timed && samples.times.empty()) {
        arrivals_.assign(samples.count, seconds_since_1970());
        samples.times = arrivals_;
    }
    Outcome outcome{.is_only_assigned = named.model.is_frozen()};
    prepare_classifiers(samples, outcome);
    Track& track = live_.tracks.of(batch.source(), named.model.config());
    const Dwell dwell_before = track.dwell;
    const std::uint64_t rejected_before = rejected_labels();
    const Origin origin{batch.source(), batch.run(), index};
    for (std::size_t first = 0; outcome.refusal.empty() && first < samples.count; first += Reporter::part_limit) {
        const Samples part = samples.slice(first, std::min(Reporter::part_limit, samples.count - first));
        outcome.taken +=
            part.count - (is_windowed ? learn_windows(part, origin.after(first), track, outcome.rejected_for)
                                      : learn_rows(part, origin.after(first), track, outcome.rejected_for));
        track.next_run_and_index = {origin.run, origin.first_index + first + part.count};
        pause();
    }
    outcome.assignments = track.dwell.samples() - dwell_before.samples();
    outcome.switches = track.dwell.switches() - dwell_before.switches();
    if (rejected_labels() != rejected_before) outcome.complaint = describe(Status::bad_label);
    outcome.rejected_labels += rejected_labels() - rejected_before;

    if (!is_first && outcome.taken != 0) live_.probation.note_learned(named.model.tally().accepted);
    if (is_first && outcome.taken != 0)
        log(Level::info, "new model of {} channels, from source {}", batch.channels(), in_quotes(batch.source()));
    // A batch without one usable sample must not decide the channels.
    if (is_first && outcome.taken == 0) live_.discard();
    return outcome;
}

std::uint64_t Learner::learn_rows(const Samples& rows, const Origin& origin, Track& track, Reasons& reasons) {
    NamedModel& named = *live_.named();
    live_.examiner.examine(named.model, rows);
    const std::uint64_t rejected = live_.reporter.learn(named, origin, rows, track).rejected;
    live_.waiting_room.admit(origin, rows, named.model.fusion());
    add_reasons(reasons, reasons_for(rows, rejected, named.model));
    return rejected;
}

std::uint64_t Learner::learn_windows(const Samples& samples, const Origin& origin, Track& track, Reasons& reasons) {
    if (track.next_run_and_index != std::pair(origin.run, origin.first_index)) track.windows->restart();
    const std::uint32_t hop = live_.named()->model.config().window().step();
    std::uint64_t rejected = 0;
    for (std::size_t done = 0; done < samples.count;) {
        windows_.clear();
        // It stops at a gap, so the windows that it has are evenly spaced.
        const WindowRows::Progress progress = windows_.take(*track.windows, samples.slice(done, samples.count - done),
                                                            origin.first_index + done, Reporter::part_limit);
        done += progress.samples;
        if (windows_.count() != 0)
            rejected +=
                learn_rows(windows_.rows(), {origin.source, origin.run, windows_.indices()[0], hop}, track, reasons);
        if (!progress.has_rejected) continue;
        ++rejected;
        ++reasons["value"];
    }
    return rejected;
}

Learner::Outcome Learner::teach(const v1::Batch& batch, std::size_t skip) {
    NamedModel* named = live_.named();
    const v1::LateLabels& late = batch.late();
    const std::uint64_t run = late.has_run() ? late.run() : accounts_.samples.latest_run_of(batch.source());
    const std::string objection = named != nullptr ? live_.make_room({}) : "";
    Fusion* fusion = named != nullptr && objection.empty() ? named->model.fusion() : nullptr;
    Outcome outcome;
    for (int i = static_cast<int>(skip); i < late.labels_size(); ++i) {
        const std::string_view label = late.labels(i);
        // Its sample goes on waiting for a proper one.
        if (label.empty() || label.size() > name_limit) {
            ++accounts_.rejected_labels;
            outcome.complaint =
                fmt::format("the label of sample {} is empty, or longer than 63 bytes", late.indices(i));
            continue;
        }
        const std::optional<Samples> sample = live_.waiting_room.take({batch.source(), run, late.indices(i)}, fusion);
        const std::uint64_t rejected_before = rejected_labels();
        if (sample && fusion != nullptr) live_.examiner.examine(named->model, sample->labelled({&label, 1}));
        if (!sample) {
            ++accounts_.late_labels;
            outcome.complaint = fmt::format("{}; --label-window sets the window", describe(Status::label_too_late));
        } else if (fusion == nullptr || fusion->teach(sample->labelled({&label, 1})) != Status::ok) {
            ++accounts_.rejected_labels;
            outcome.complaint = "its labels are rejected: " + objection;
        } else if (rejected_labels() != rejected_before) {
            outcome.complaint = describe(Status::bad_label);
        } else {
            ++outcome.taken;
        }
    }
    return outcome;
}

void Learner::assign(const v1::Batch& batch, v1::Reply& reply) {
    const NamedModel& named = *live_.named();
    const std::string mismatch =
        mismatch_of(shape_of(batch), {named.model.config().channels, named.inputs()}, "the model");
    if (!mismatch.empty()) fail("{}", mismatch);
    if (batch.values().empty() || wire::length_of(batch) > Reporter::part_limit)
        fail("the batch must have from 1 to {} samples", Reporter::part_limit);
    live_.reporter.assess(named.model, {batch.source(), batch.run(), batch.first_index()}, samples_of(batch), reply);
}

void Learner::report(v1::Reply& reply) const {
    accounts_.report(reply);
    live_.examiner.report(reply);
    *reply.mutable_model() = live_.codebook();
    reply.mutable_labels()->set_learned(reply.model().labels());
    reply.mutable_labels()->set_rejected(reply.labels().rejected() + rejected_labels());
    if (const NamedModel* named = live_.named())
        reply.mutable_labels()->set_window(live_.waiting_room.window_for(named->model.config().channels));
    live_.tracks.for_each([&](const Track& track) {
        if (track.alarm.is_on()) *reply.add_alarms() = track.alarm_event;
    });
}

std::uint64_t Learner::rejected_labels() const {
    return live_.named() != nullptr ? ambit::rejected_labels(live_.named()->model) : 0;
}

}  // namespace ambit::service
