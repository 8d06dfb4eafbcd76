#include "service/reporter.hpp"

namespace ambit::service {
namespace {

/// Keeps a message of predictions small however many classes there are, since a slow subscriber's are queued.
constexpr std::size_t probabilities_per_message = 4096;

bool has_classes(const Model& model) { return model.fusion() != nullptr && model.fusion()->class_count() != 0; }

}  // namespace

Tally Reporter::learn(Model& model, const Origin& origin, const Samples& part) {
    if (has_classes(model)) publish_predictions(*model.fusion(), origin, part);
    const bool are_samples_wanted = broadcaster_.is_any_wanted(wire::samples_prefix);
    // Which contexts these samples belong to is not known then, so every topic shows a gap.
    if (!are_samples_wanted && !has_skipped_samples_) broadcaster_.skip_all(wire::samples_prefix);
    has_skipped_samples_ = !are_samples_wanted;
    if (!are_samples_wanted && !broadcaster_.is_wanted(wire::assignments_topic)) {
        broadcaster_.next_sequence(wire::assignments_topic);
        return *model.learn(part);
    }

    job_.emplace(Job{origin, part, model.tally().accepted + model.tally().rejected});
    const Tally tally = *model.learn(part, columns_for(part.count));
    publish_until(part.count);
    job_.reset();
    return tally;
}

void Reporter::publish_before(std::uint64_t first_sample) {
    if (job_) publish_until(first_sample - job_->first_sample);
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
    return {first(ids_), first(slots_), first(distances_), first(novelties_), first(outliers_)};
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
    const auto fill = [&](auto& field, const auto& column) {
        field.Assign(column.begin() + first, column.begin() + end);
    };
    fill(*message.mutable_contexts(), ids_);
    fill(*message.mutable_distances(), distances_);
    fill(*message.mutable_novelties(), novelties_);
    fill(*message.mutable_outliers(), outliers_);
    origin.after(first).write_to(message);
    message.set_lineage(broadcaster_.lineage());
    message.set_codebook_version(broadcaster_.codebook_version());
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

void Reporter::publish_until(std::size_t end) {
    const std::size_t first = std::exchange(job_->published, end);
    if (first == end) return;
    assignments_.set_sequence(broadcaster_.next_sequence(wire::assignments_topic));
    if (broadcaster_.is_wanted(wire::assignments_topic)) {
        describe_assignments(job_->origin, first, end, assignments_);
        broadcaster_.send(wire::assignments_topic, assignments_);
    }
    if (!has_skipped_samples_) publish_samples(first, end);
}

void Reporter::publish_samples(std::size_t first, std::size_t end) {
    // Each sample's slot plus one, or 0 for an outlier, and its position.
    std::vector<std::pair<std::size_t, std::size_t>> order;
    for (std::size_t i = first; i < end; ++i) {
        if (ids_[i] != no_context) order.emplace_back(outliers_[i] != 0 ? 0 : slots_[i] + 1, i);
    }
    std::ranges::sort(order);
    for (auto group = order.begin(), next = group; group != order.end(); group = next) {
        const std::size_t place = group->first;
        next = std::find_if(group, order.end(), [&](const auto& entry) { return entry.first != place; });
        const ContextId id = place == 0 ? no_context : ids_[group->second];
        const std::string name = wire::samples_topic(id);
        samples_.set_sequence(broadcaster_.next_sequence(name));
        if (!broadcaster_.is_wanted(name)) continue;

        samples_.clear_indices();
        v1::Batch& batch = *samples_.mutable_batch();
        batch.Clear();
        for (const auto& [same_place, position] : std::span(group, next)) {
            samples_.add_indices(job_->origin.first_index + position);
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
