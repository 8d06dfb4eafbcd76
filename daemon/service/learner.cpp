#include "service/learner.hpp"

#include <spdlog/spdlog.h>

#include "common/codebook_message.hpp"

namespace ambit::service {
namespace {

static_assert(v1::Event::BORN == 1 + static_cast<int>(Event::Kind::born) &&
              v1::Event::SPLIT == 1 + static_cast<int>(Event::Kind::split) &&
              v1::Event::MERGED == 1 + static_cast<int>(Event::Kind::merged) &&
              v1::Event::RETIRED == 1 + static_cast<int>(Event::Kind::retired));

template <class T>
std::span<const T> span_of(const google::protobuf::RepeatedField<T>& field) {
    return {field.empty() ? nullptr : field.data(), static_cast<std::size_t>(field.size())};
}

Samples samples_of(const v1::Batch& batch) {
    return Samples::packed(span_of(batch.values()), batch.channels())
        .weighted(span_of(batch.weights()))
        .timed(span_of(batch.times()));
}

}  // namespace

Learner::Learner(std::optional<NamedModel> saved, const GivenOptions& options, std::size_t most_bytes, Store& store,
                 Broadcaster& broadcaster)
    : options_(options), most_bytes_(most_bytes), store_(store), broadcaster_(broadcaster) {
    if (!saved) return;
    if (required_bytes(saved->model.config()) > most_bytes) fail("the saved model is larger than --max-memory");
    spdlog::info("going on from a model of {} samples", saved->model.tally().accepted);
    adopt(*std::move(saved));
}

void Learner::adopt(NamedModel named) {
    named_ = std::move(named);
    named_->model.set_listener(this);
    if (named_->model.codebook().version() != 0) on_codebook(named_->model.codebook(), 0);
}

v1::Codebook Learner::codebook() const {
    v1::Codebook message = named_ ? codebook_message(*named_) : v1::Codebook();
    message.set_lineage(store_.lineage());
    return message;
}

void Learner::publish_codebook() {
    if (broadcaster_.is_wanted(wire::codebook_topic)) broadcaster_.send(wire::codebook_topic, codebook());
}

std::string Learner::refusal_of(const v1::Batch& batch) const {
    if (batch.channels() == 0) return {};
    if (!named_) return options_.objection_to(batch.channels(), most_bytes_);
    const Names& known = named_->channels;
    if (!known.empty() && !batch.channel_names().empty() && !std::ranges::equal(known, batch.channel_names())) {
        return fmt::format("the channels are {}, but the model's are {}",
                           listed({batch.channel_names().begin(), batch.channel_names().end()}), listed(known));
    }
    const std::uint32_t channels = named_->model.config().channels;
    if (batch.channels() == channels) return {};
    return fmt::format("there are {} channels, but the model has {}", batch.channels(), channels);
}

Tally Learner::learn(const v1::Batch& batch, std::size_t skip, std::uint64_t index) {
    if (!named_) {
        adopt({options_.create_model(batch.channels()), {batch.channel_names().begin(), batch.channel_names().end()}});
        spdlog::info("new model of {} channels, from source {}", batch.channels(), in_quotes(batch.source()));
    }
    // A model that began without names takes the first that it hears, and holds later batches to them.
    if (named_->channels.empty()) named_->channels.assign(batch.channel_names().begin(), batch.channel_names().end());
    run_.set_source(batch.source());
    run_.set_run(batch.run());
    run_.set_first_index(index);

    const Samples samples = samples_of(batch);
    Tally total;
    for (std::size_t first = skip; first < samples.count; first += run_limit) {
        const Tally part = learn_part(samples.slice(first, std::min(run_limit, samples.count - first)));
        total.accepted += part.accepted;
        total.rejected += part.rejected;
    }
    // A batch without one usable sample must not decide the channels.
    if (named_->model.tally().accepted == 0) named_.reset();
    return total;
}

Tally Learner::learn_part(const Samples& samples) {
    Model& model = named_->model;
    if (!broadcaster_.is_wanted(wire::assignments_topic)) return *model.learn(samples);

    const auto first = [&](auto& column) { return std::span(column).first(samples.count); };
    first_sample_ = model.tally().accepted + model.tally().rejected;
    published_ = 0;
    const Tally tally = *model.learn(samples, {.ids = first(ids_),
                                               .distances = first(distances_),
                                               .novelties = first(novelties_),
                                               .outliers = first(outliers_)});
    publish_assignments(samples.count);
    first_sample_.reset();
    return tally;
}

void Learner::publish_assignments(std::size_t end) {
    if (end == published_) return;
    const auto fill = [&](auto& field, const auto& column) {
        field.Assign(column.begin() + published_, column.begin() + end);
    };
    fill(*run_.mutable_contexts(), ids_);
    fill(*run_.mutable_distances(), distances_);
    fill(*run_.mutable_novelties(), novelties_);
    fill(*run_.mutable_outliers(), outliers_);
    run_.set_lineage(store_.lineage());
    run_.set_sequence(run_.sequence() + 1);
    broadcaster_.send(wire::assignments_topic, run_);
    run_.set_first_index(run_.first_index() + end - published_);
    published_ = end;
}

void Learner::on_event(const Event& event) { unpublished_events_.push_back(event); }

void Learner::on_codebook(const Codebook& codebook, std::uint64_t first_sample) {
    if (first_sample_) publish_assignments(first_sample - *first_sample_);
    run_.set_codebook_version(codebook.version());

    ContextId highest = no_context;
    for (const Context& context : codebook.contexts()) highest = std::max(highest, context.id);
    store_.reserve(highest, codebook.version());
    publish_codebook();

    for (const Event& event : std::exchange(unpublished_events_, {})) {
        v1::Event message;
        message.set_lineage(store_.lineage());
        message.set_sequence(++event_sequence_);
        message.set_codebook_version(codebook.version());
        message.set_kind(static_cast<v1::Event::Kind>(1 + static_cast<int>(event.kind)));
        message.set_id(event.id);
        message.set_slot(event.slot);
        message.set_other(event.other);
        broadcaster_.send(wire::events_topic, message);
    }
}

}  // namespace ambit::service
