#include "service/reporter.hpp"

namespace ambit::service {
namespace {

/// Keeps a message of predictions small however many classes there are, since a slow subscriber's are queued.
constexpr std::size_t probabilities_per_message = 4096;

}  // namespace

Tally Reporter::learn(Model& model, const Origin& origin, const Samples& part) {
    if (model.fusion() != nullptr && model.fusion()->class_count() != 0 &&
        broadcaster_.is_wanted(wire::predictions_topic)) {
        const std::size_t most = probabilities_per_message / model.fusion()->class_count();
        for (std::size_t first = 0; first < part.count; first += most)
            publish_predictions(*model.fusion(), origin.after(first),
                                part.slice(first, std::min(most, part.count - first)));
    }
    if (!broadcaster_.is_wanted(wire::assignments_topic) && !broadcaster_.is_any_wanted(wire::samples_prefix))
        return *model.learn(part);

    const auto first = [&](auto& column) { return std::span(column).first(part.count); };
    job_.emplace(Job{origin, part, model.tally().accepted + model.tally().rejected});
    const Tally tally =
        *model.learn(part, {first(ids_), first(slots_), first(distances_), first(novelties_), first(outliers_)});
    publish_until(part.count);
    job_.reset();
    return tally;
}

void Reporter::on_codebook(std::uint64_t version, std::uint64_t first_sample) {
    if (job_) publish_until(first_sample - job_->first_sample);
    version_ = version;
}

void Reporter::publish_predictions(const Fusion& fusion, const Origin& origin, const Samples& samples) {
    std::array<Class, part_limit> classes;
    classes.fill(no_class);
    auto& probabilities = *predictions_.mutable_probabilities();
    probabilities.Clear();
    probabilities.Resize(static_cast<int>(samples.count * fusion.class_count()), 0);
    // Before the first context this fails, and leaves the answers empty.
    fusion.classify(samples,
                    {.classes = std::span(classes).first(samples.count),
                     .class_probabilities = {probabilities.mutable_data(), samples.count * fusion.class_count()}});
    predictions_.clear_labels();
    predictions_.clear_classes();
    for (std::size_t i = 0; i < samples.count; ++i) predictions_.add_labels()->assign(fusion.label_of(classes[i]));
    for (Class index = 0; index < fusion.class_count(); ++index)
        predictions_.add_classes()->assign(fusion.label_of(index));
    origin.write_to(predictions_);
    predictions_.set_lineage(lineage_);
    predictions_.set_sequence(predictions_.sequence() + 1);
    broadcaster_.send(wire::predictions_topic, predictions_);
}

void Reporter::publish_until(std::size_t end) {
    const std::size_t first = std::exchange(job_->published, end);
    if (first == end) return;
    if (broadcaster_.is_wanted(wire::assignments_topic)) publish_assignments(first, end);
    if (broadcaster_.is_any_wanted(wire::samples_prefix)) publish_samples(first, end);
}

void Reporter::publish_assignments(std::size_t first, std::size_t end) {
    const auto fill = [&](auto& field, const auto& column) {
        field.Assign(column.begin() + first, column.begin() + end);
    };
    fill(*assignments_.mutable_contexts(), ids_);
    fill(*assignments_.mutable_distances(), distances_);
    fill(*assignments_.mutable_novelties(), novelties_);
    fill(*assignments_.mutable_outliers(), outliers_);
    job_->origin.after(first).write_to(assignments_);
    assignments_.set_lineage(lineage_);
    assignments_.set_sequence(assignments_.sequence() + 1);
    assignments_.set_codebook_version(version_);
    broadcaster_.send(wire::assignments_topic, assignments_);
}

void Reporter::publish_samples(std::size_t first, std::size_t end) {
    // Each sample's place in `topics_`, and its position.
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
        if (!broadcaster_.is_wanted(name)) continue;

        topics_.resize(std::max(topics_.size(), place + 1));
        Topic& topic = topics_[place];
        topic = {id, topic.id == id ? topic.sequence + 1 : 1};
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
        samples_.set_lineage(lineage_);
        samples_.set_sequence(topic.sequence);
        samples_.set_codebook_version(version_);
        samples_.set_context(id);
        broadcaster_.send(name, samples_);
    }
}

}  // namespace ambit::service
