#include "service/learner.hpp"

#include <spdlog/spdlog.h>

#include "common/codebook_message.hpp"

namespace ambit::service {
namespace {

static_assert(v1::Event::BORN == 1 + static_cast<int>(Event::Kind::born) &&
              v1::Event::SPLIT == 1 + static_cast<int>(Event::Kind::split) &&
              v1::Event::MERGED == 1 + static_cast<int>(Event::Kind::merged) &&
              v1::Event::RETIRED == 1 + static_cast<int>(Event::Kind::retired));

}  // namespace

Learner::Learner(std::optional<NamedModel> saved, const GivenOptions& options, const Limits& limits, Store& store,
                 Accounts& accounts, Broadcaster& broadcaster)
    : options_(options),
      most_bytes_(limits.model_bytes),
      store_(store),
      accounts_(accounts),
      broadcaster_(broadcaster),
      reporter_(broadcaster, store.lineage()),
      waiting_room_(limits.label_window) {
    if (!saved) {
        options.check_for_stream();
        return;
    }
    if (saved->model.config().needs_table())
        spdlog::info("this model's method is for tables, so its contexts stay as they are");
    if (required_bytes(saved->model.config()) > most_bytes_) fail("the saved model is larger than --max-memory");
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

void Learner::report(v1::Reply& reply) const {
    accounts_.report(reply);
    *reply.mutable_model() = codebook();
    reply.mutable_labels()->set_learned(reply.model().labels());
    reply.mutable_labels()->set_rejected(reply.labels().rejected() + rejected_labels());
    if (named_) reply.mutable_labels()->set_window(waiting_room_.window_for(named_->model.config().channels));
}

std::uint64_t Learner::rejected_labels() const { return named_ ? ambit::rejected_labels(named_->model) : 0; }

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

std::string Learner::make_room(std::span<const ScoreColumn> columns) {
    std::string objection = ambit::make_room(named_->model, columns, most_bytes_);
    named_->model.set_listener(this);
    return objection;
}

Learner::Outcome Learner::learn(const v1::Batch& batch, std::size_t skip, std::uint64_t index) {
    if (!named_) {
        adopt({options_.create_model(batch.channels()), {batch.channel_names().begin(), batch.channel_names().end()}});
        spdlog::info("new model of {} channels, from source {}", batch.channels(), in_quotes(batch.source()));
    }
    // A model that began without names takes the first that it hears, and holds later batches to them.
    if (named_->channels.empty()) named_->channels.assign(batch.channel_names().begin(), batch.channel_names().end());

    Samples samples = samples_of(batch).slice(skip, wire::length_of(batch) - skip);
    Outcome outcome;
    if (!has_labels(samples)) samples.labels = {};
    if (!samples.score_columns.empty()) {
        outcome.refusal = make_room(samples.score_columns);
    } else if (!samples.labels.empty()) {
        outcome.complaint = make_room({});
    }
    if (!outcome.complaint.empty()) {
        outcome.complaint = "its labels are rejected: " + outcome.complaint;
        outcome.rejected_labels = samples.count - std::ranges::count(std::exchange(samples.labels, {}), "");
        accounts_.rejected_labels += outcome.rejected_labels;
    }

    const std::uint64_t rejected_before = rejected_labels();
    const Origin origin{batch.source(), batch.run(), index};
    for (std::size_t first = 0; outcome.refusal.empty() && first < samples.count; first += Reporter::part_limit) {
        const Samples part = samples.slice(first, std::min(Reporter::part_limit, samples.count - first));
        outcome.tally.accepted += reporter_.learn(named_->model, origin.after(first), part).accepted;
        waiting_room_.admit(origin.after(first), part, named_->model.fusion());
    }
    outcome.tally.rejected = samples.count - outcome.tally.accepted;
    if (rejected_labels() != rejected_before) outcome.complaint = describe(Status::bad_label);
    outcome.rejected_labels += rejected_labels() - rejected_before;
    // A batch without one usable sample must not decide the channels.
    if (named_->model.tally().accepted == 0) named_.reset();
    return outcome;
}

Learner::Outcome Learner::teach(const v1::Batch& batch, std::size_t skip) {
    const v1::LateLabels& late = batch.late();
    const std::uint64_t run = late.has_run() ? late.run() : accounts_.samples.latest_run_of(batch.source());
    const std::string objection = named_ ? make_room({}) : "";
    Fusion* fusion = named_ && objection.empty() ? named_->model.fusion() : nullptr;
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
        const std::optional<Samples> sample = waiting_room_.take({batch.source(), run, late.indices(i)}, fusion);
        const std::uint64_t rejected_before = rejected_labels();
        if (!sample) {
            ++accounts_.late_labels;
            outcome.complaint = fmt::format("{}; --label-window sets the window", describe(Status::label_too_late));
        } else if (fusion == nullptr || fusion->teach(sample->labelled({&label, 1})) != Status::ok) {
            ++accounts_.rejected_labels;
            outcome.complaint = "its labels are rejected: " + objection;
        } else if (rejected_labels() != rejected_before) {
            outcome.complaint = describe(Status::bad_label);
        } else {
            ++outcome.tally.accepted;
        }
    }
    outcome.tally.rejected = late.labels_size() - skip - outcome.tally.accepted;
    return outcome;
}

void Learner::reset_expert(const std::string& expert) {
    Fusion* fusion = named_->model.fusion();
    if (fusion == nullptr || fusion->reset_expert(expert) != Status::ok)
        fail("{}: {}", in_quotes(expert), describe(Status::unknown_expert));
    waiting_room_.forget_scores();
}

void Learner::on_event(const Event& event) { unpublished_events_.push_back(event); }

void Learner::on_codebook(const Codebook& codebook, std::uint64_t first_sample) {
    reporter_.on_codebook(codebook.version(), first_sample);
    ContextId highest = no_context;
    for (const Context& context : codebook.contexts()) highest = std::max(highest, context.id);
    store_.reserve(highest, codebook.version());

    const bool is_wanted = broadcaster_.is_wanted(wire::codebook_topic);
    v1::Codebook message = is_wanted ? this->codebook() : v1::Codebook();
    for (const Event& event : std::exchange(unpublished_events_, {})) {
        v1::Event& entry = *message.add_events();
        entry.set_lineage(store_.lineage());
        entry.set_sequence(++event_sequence_);
        entry.set_codebook_version(codebook.version());
        entry.set_kind(static_cast<v1::Event::Kind>(1 + static_cast<int>(event.kind)));
        entry.set_id(event.id);
        entry.set_slot(event.slot);
        entry.set_other(event.other);
    }
    if (is_wanted) broadcaster_.send(wire::codebook_topic, message);
    for (const v1::Event& event : message.events()) broadcaster_.send(wire::events_topic, event);
}

}  // namespace ambit::service
