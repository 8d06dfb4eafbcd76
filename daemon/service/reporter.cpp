#include "service/reporter.hpp"

#include "service/log.hpp"

namespace ambit::service {
namespace {

/// Keeps a message of predictions small however many classes there are, since a slow subscriber's are queued.
constexpr std::size_t probabilities_per_message = 4096;

bool has_classes(const Model& model) { return model.fusion() != nullptr && model.fusion()->class_count() != 0; }

}  // namespace

Tally Reporter::learn(NamedModel& named, const Origin& origin, const Samples& part, Track& track) {
    Model& model = named.model;
    if (has_classes(model)) publish_predictions(*model.fusion(), origin, part);
    const bool are_samples_wanted = broadcaster_.is_any_wanted(wire::samples_prefix);
    // Which contexts these samples belong to is not known then, so every topic shows a gap.
    if (!are_samples_wanted && !has_skipped_samples_) broadcaster_.skip_all(wire::samples_prefix);
    has_skipped_samples_ = !are_samples_wanted;

    job_.emplace(Job{named, track, origin, part, model.tally().accepted + model.tally().rejected});
    track.alarm.set_listener(this);
    const Tally tally = *track.alarm.learn(model, part, columns_for(part.count), std::span(alarms_).first(part.count));
    publish_until(part.count);
    job_.reset();
    return tally;
}

void Reporter::publish_before(std::uint64_t first_sample) {
    if (job_) publish_until(first_sample - job_->first_sample);
    flush();
}

void Reporter::flush() {
    if (assignments_.contexts().empty()) return;
    broadcaster_.send(wire::assignments_topic, assignments_);
    assignments_.Clear();
}

void Reporter::assess(const Model& model, const Origin& origin, const Samples& part, v1::Reply& reply) {
    const Result<Tally> tally = model.assign(part, columns_for(part.count));
    if (!tally) fail("{}", describe(tally.error()));
    describe_assignments(origin, 0, part.count, *reply.mutable_assignments());
    if (!has_classes(model)) return;
    const Status status = describe_predictions(*model.fusion(), origin, part, *reply.mutable_predictions());
    if (status != Status::ok) fail("{}", describe(status));
}

Assignments Reporter::columns_for(std::size_t count) {
    const auto first = [&](auto& column) { return std::span(column).first(count); };
    return {first(ids_), {}, first(distances_), first(novelties_), first(outliers_)};
}

Status Reporter::describe_predictions(const Fusion& fusion, const Origin& origin, const Samples& samples,
                                      v1::Predictions& message) const {
    std::array<Class, part_limit> classes;
    classes.fill(no_class);
    message.Clear();
    auto& probabilities = *message.mutable_probabilities();
    probabilities.Resize(static_cast<int>(samples.count * fusion.class_count()), 0);
    const Status status = fusion.classify(
        samples, {.classes = std::span(classes).first(samples.count),
                  .class_probabilities = {probabilities.mutable_data(), samples.count * fusion.class_count()}});
    for (std::size_t i = 0; i < samples.count; ++i) message.add_labels()->assign(fusion.label_of(classes[i]));
    for (Class index = 0; index < fusion.class_count(); ++index) message.add_classes()->assign(fusion.label_of(index));
    origin.write_to(message);
    message.set_lineage(broadcaster_.lineage());
    return status;
}

void Reporter::describe_assignments(const Origin& origin, std::size_t first, std::size_t end,
                                    v1::Assignments& message) const {
    if (message.contexts().empty()) {
        origin.after(first).write_to(message);
        message.set_lineage(broadcaster_.lineage());
        message.set_codebook_version(broadcaster_.codebook_version());
    }
    const auto append = [&](auto& field, const auto& column) {
        field.Add(column.begin() + first, column.begin() + end);
    };
    append(*message.mutable_contexts(), ids_);
    append(*message.mutable_distances(), distances_);
    append(*message.mutable_novelties(), novelties_);
    append(*message.mutable_outliers(), outliers_);
}

void Reporter::publish_predictions(const Fusion& fusion, const Origin& origin, const Samples& part) {
    const std::size_t most = probabilities_per_message / fusion.class_count();
    for (std::size_t first = 0; first < part.count; first += most) {
        const std::uint64_t sequence = broadcaster_.next_sequence(wire::predictions_topic);
        if (!broadcaster_.is_wanted(wire::predictions_topic)) continue;
        // Before the first context this fails, and leaves the answers empty.
        describe_predictions(fusion, origin.after(first), part.slice(first, std::min(most, part.count - first)),
                             predictions_);
        predictions_.set_sequence(sequence);
        broadcaster_.send(wire::predictions_topic, predictions_);
    }
}

void Reporter::on_alarm(const Alarm& alarm, std::size_t position) {
    v1::AlarmEvent& event = job_->track.alarm_event;
    event.set_source(job_->origin.source);
    event.set_run(job_->origin.run);
    event.set_index(job_->origin.index_of(position));
    event.clear_channels();
    Names names = job_->named.inputs();
    if (names.empty()) names = numbered_names(job_->samples.channels);
    for (const std::uint32_t channel : alarm.blamed()) event.add_channels(names[channel]);
    publish_alarm(job_->track, alarm.is_on());
}

void Reporter::end_alarm(Track& track) {
    if (!track.alarm.is_on()) return;
    track.alarm_event.set_run(track.next_run_and_index.first);
    track.alarm_event.set_index(track.next_run_and_index.second - 1);
    publish_alarm(track, false);
}

void Reporter::publish_alarm(Track& track, bool is_on) {
    v1::AlarmEvent& event = track.alarm_event;
    event.set_is_on(is_on);
    event.set_lineage(broadcaster_.lineage());
    event.set_sequence(broadcaster_.next_sequence(wire::alarms_topic));
    broadcaster_.send(wire::alarms_topic, event);
    log(Level::info, "source {}: alarm {} at index {}, for {}", in_quotes(event.source()), is_on ? "started" : "ended",
        event.index(), listed({event.channels().begin(), event.channels().end()}));
}

void Reporter::follow_dwell(std::size_t first, std::size_t end) {
    Dwell& dwell = job_->track.dwell;
    const bool has_entries = job_->named.model.config().signal->dwell != 0;
    for (std::size_t i = first; i < end; ++i) {
        const ContextId previous = dwell.context();
        ids_[i] = dwell.follow(ids_[i], outliers_[i] != 0);
        if (!has_entries || dwell.context() == previous) continue;
        v1::Entry entry;
        entry.set_lineage(broadcaster_.lineage());
        entry.set_sequence(broadcaster_.next_sequence(wire::entries_topic));
        entry.set_source(job_->origin.source);
        entry.set_run(job_->origin.run);
        entry.set_index(job_->origin.index_of(i));
        entry.set_context(dwell.context());
        entry.set_previous(previous);
        if (broadcaster_.is_wanted(wire::entries_topic)) broadcaster_.send(wire::entries_topic, entry);
    }
}

void Reporter::publish_until(std::size_t end) {
    const std::size_t first = std::exchange(job_->published, end);
    if (first == end) return;
    follow_dwell(first, end);
    if (!continues_assignments(job_->origin.after(first), end - first)) {
        flush();
        assignments_.set_sequence(broadcaster_.next_sequence(wire::assignments_topic));
    }
    if (broadcaster_.is_wanted(wire::assignments_topic)) {
        describe_assignments(job_->origin, first, end, assignments_);
        assignments_.mutable_alarms()->Add(alarms_.begin() + first, alarms_.begin() + end);
    }
    if (assignments_.contexts_size() >= int{worthwhile_assignments} || !has_skipped_samples_) flush();
    if (!has_skipped_samples_) publish_samples(first, end);
}

bool Reporter::continues_assignments(const Origin& origin, std::size_t count) const {
    const std::size_t held = assignments_.contexts_size();
    return held != 0 && held + count <= part_limit && assignments_.source() == origin.source &&
           assignments_.run() == origin.run && assignments_.step() == origin.step &&
           assignments_.first_index() + held * origin.step == origin.first_index;
}

void Reporter::publish_samples(std::size_t first, std::size_t end) {
    samples_.set_group(samples_.group() + 1);
    samples_.set_taken_at(seconds_since_1970());
    // Each sample's topic and its position.
    std::vector<std::pair<ContextId, std::size_t>> order;
    for (std::size_t i = first; i < end; ++i) {
        if (ids_[i] != no_context) order.emplace_back(outliers_[i] != 0 ? no_context : ids_[i], i);
    }
    std::ranges::sort(order);
    for (auto group = order.begin(), next = group; group != order.end(); group = next) {
        const ContextId id = group->first;
        next = std::find_if(group, order.end(), [&](const auto& entry) { return entry.first != id; });
        const std::string name = wire::samples_topic(id);
        samples_.set_sequence(broadcaster_.next_sequence(name));
        if (!broadcaster_.is_wanted(name)) continue;

        samples_.clear_indices();
        v1::Batch& batch = *samples_.mutable_batch();
        batch.Clear();
        for (const auto& [same_id, position] : std::span(group, next)) {
            samples_.add_indices(job_->origin.index_of(position));
            wire::append(job_->samples.slice(position, 1), batch);
        }
        batch.set_protocol(wire::protocol);
        batch.set_source(job_->origin.source);
        batch.set_run(job_->origin.run);
        samples_.set_lineage(broadcaster_.lineage());
        samples_.set_codebook_version(broadcaster_.codebook_version());
        samples_.set_context(id);
        broadcaster_.send(name, samples_);
    }
}

}  // namespace ambit::service
