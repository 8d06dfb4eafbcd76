#include "service/learner.hpp"

#include <cmath>

#include "common/codebook_message.hpp"
#include "service/log.hpp"

namespace ambit::service {
namespace {

static_assert(v1::Event::BORN == 1 + static_cast<int>(Event::Kind::born) &&
              v1::Event::SPLIT == 1 + static_cast<int>(Event::Kind::split) &&
              v1::Event::MERGED == 1 + static_cast<int>(Event::Kind::merged) &&
              v1::Event::RETIRED == 1 + static_cast<int>(Event::Kind::retired));

/// Why a batch does not have a shape, whose owner is `whose`; empty if it does.
template <class GivenNames>
std::string mismatch_of(std::uint32_t channels, const GivenNames& names, std::uint32_t own_channels,
                        const Names& own_names, const char* whose) {
    if (!own_names.empty() && !names.empty() && !std::ranges::equal(own_names, names)) {
        return fmt::format("the channels are {}, but {}'s are {}", listed({names.begin(), names.end()}), whose,
                           listed(own_names));
    }
    if (own_channels == 0 || channels == own_channels) return {};
    return fmt::format("there are {} channels, but {} has {}", channels, whose, own_channels);
}

/// Why a model cannot be made for a batch; empty if it can.
std::string objection_to(const v1::Batch& batch, const Options& options) {
    const std::string mismatch =
        mismatch_of(batch.channels(), batch.channel_names(), options.shape.channels, options.shape.names, "--channels");
    return mismatch.empty() ? options.model.objection_to(batch.channels(), options.max_memory()) : mismatch;
}

/// The model tells how many of the samples it has rejected, and this why.
Reasons reasons_for(const Samples& samples, std::uint64_t rejected, const Config& config) {
    const bool are_times_used = !samples.times.empty() && (config.half_life != 0 || config.expiry != 0);
    Reasons reasons;
    for (std::size_t i = 0; i < samples.count && rejected != 0; ++i) {
        const bool has_time = !are_times_used || std::isfinite(samples.times[i]);
        if (has_time && samples.weight(i) >= 0 && samples.weight(i) <= magnitude_limit) continue;
        ++reasons[has_time ? "weight" : "time"];
        --rejected;
    }
    if (rejected != 0) reasons["value"] = rejected;
    return reasons;
}

}  // namespace

void check_model(const Options& options, const std::optional<NamedModel>& saved) {
    const Shape& given = options.shape;
    std::string objection;
    if (saved && required_bytes(saved->model.config()) > options.max_memory())
        fail("the saved model is larger than --max-memory");
    if (!saved) options.model.check_for_stream();
    if (given.channels != 0) {
        objection = saved ? mismatch_of(given.channels, given.names, saved->model.config().channels, saved->channels,
                                        "the saved model")
                          : options.model.objection_to(given.channels, options.max_memory());
    }
    if (!objection.empty()) fail("--channels: {}", objection);
}

Learner::Learner(const Options& options, Reservation& reservation, Accounts& accounts, Broadcaster& broadcaster)
    : options_(options),
      reservation_(reservation),
      accounts_(accounts),
      broadcaster_(broadcaster),
      reporter_(broadcaster),
      waiting_room_(options.label_window) {}

void Learner::go_on_from(std::optional<NamedModel> saved, bool is_on_probation) {
    broadcaster_.set_codebook(reservation_.lineage(), 0);
    if (!saved) return;
    if (saved->model.config().needs_table())
        log(Level::info, "this model's method is for tables, so its contexts stay as they are");
    log(Level::info, "going on from a model of {} samples", saved->model.tally().accepted);
    if (is_on_probation) probation_.start();
    adopt(*std::move(saved));
}

void Learner::start_afresh() {
    for (const Context& context : named_->model.codebook().contexts())
        broadcaster_.forget(wire::samples_topic(context.id));
    named_.reset();
    probation_ = {};
    waiting_room_ = WaitingRoom(options_.label_window);
    reservation_.start_lineage();
    broadcaster_.set_codebook(reservation_.lineage(), 0);
    broadcaster_.next_sequence(wire::codebook_topic);
    publish_codebook();
}

void Learner::adopt(NamedModel named) {
    named_ = std::move(named);
    if (named_->channels.empty()) named_->channels = options_.shape.names;
    reservation_.admit(named_->model);
    named_->model.set_listener(this);
    if (named_->model.codebook().version() != 0) on_codebook(named_->model.codebook(), 0);
}

void Learner::create_model(const v1::Batch& batch) {
    adopt({options_.model.create_model(batch.channels()), {}});
    probation_.start();
    log(Level::info, "new model of {} channels, from source {}", batch.channels(), in_quotes(batch.source()));
}

v1::Codebook Learner::codebook() const {
    v1::Codebook message = named_ ? codebook_message(*named_) : v1::Codebook();
    message.set_lineage(broadcaster_.lineage());
    message.set_sequence(broadcaster_.last_sequence(wire::codebook_topic));
    message.set_start(broadcaster_.start());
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
    if (!named_) return objection_to(batch, options_);
    return mismatch_of(batch.channels(), batch.channel_names(), named_->model.config().channels, named_->channels,
                       "the model");
}

bool Learner::should_give_way_to(const v1::Batch& batch) {
    return named_ && probation_.is_running() &&
           probation_.note_refused({batch.channels(), {batch.channel_names().begin(), batch.channel_names().end()}}) &&
           objection_to(batch, options_).empty();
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
    std::string objection = ambit::make_room(named_->model, columns, options_.max_memory());
    named_->model.set_listener(this);
    return objection;
}

Learner::Outcome Learner::learn(const v1::Batch& batch, std::size_t skip, std::uint64_t index, const Pause& pause) {
    const bool is_first = !named_;
    if (is_first) create_model(batch);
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
        outcome.learned += reporter_.learn(named_->model, origin.after(first), part).accepted;
        waiting_room_.admit(origin.after(first), part, named_->model.fusion());
        pause();
    }
    outcome.rejected_for = outcome.refusal.empty()
                               ? reasons_for(samples, samples.count - outcome.learned, named_->model.config())
                               : Reasons{{"experts", samples.count}};
    if (!is_first && outcome.learned != 0) probation_.note_learned(named_->model.tally().accepted);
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
            ++outcome.learned;
        }
    }
    return outcome;
}

void Learner::assign(const v1::Batch& batch, v1::Reply& reply) {
    if (const std::string refusal = refusal_of(batch); !refusal.empty()) fail("{}", refusal);
    if (batch.values().empty() || wire::length_of(batch) > Reporter::part_limit)
        fail("the batch must have from 1 to {} samples", Reporter::part_limit);
    reporter_.assess(named_->model, {batch.source(), batch.run(), batch.first_index()}, samples_of(batch), reply);
}

void Learner::reset_expert(const std::string& expert) {
    Fusion* fusion = named_->model.fusion();
    if (fusion == nullptr || fusion->reset_expert(expert) != Status::ok)
        fail("{}: {}", in_quotes(expert), describe(Status::unknown_expert));
    waiting_room_.forget_scores();
}

void Learner::on_event(const Event& event) { unpublished_events_.push_back(event); }

void Learner::on_codebook(const Codebook& codebook, std::uint64_t first_sample) {
    reporter_.publish_before(first_sample);
    ContextId highest = no_context;
    for (const Context& context : codebook.contexts()) highest = std::max(highest, context.id);
    for (const Event& event : unpublished_events_) highest = std::max(highest, event.id);
    reservation_.cover(highest, codebook.version());
    broadcaster_.set_codebook(reservation_.lineage(), codebook.version());
    broadcaster_.next_sequence(wire::codebook_topic);

    const bool is_wanted = broadcaster_.is_wanted(wire::codebook_topic);
    v1::Codebook message = is_wanted ? this->codebook() : v1::Codebook();
    for (const Event& event : std::exchange(unpublished_events_, {})) {
        v1::Event& entry = *message.add_events();
        entry.set_lineage(broadcaster_.lineage());
        entry.set_sequence(broadcaster_.next_sequence(wire::events_topic));
        entry.set_codebook_version(codebook.version());
        entry.set_kind(static_cast<v1::Event::Kind>(1 + static_cast<int>(event.kind)));
        entry.set_id(event.id);
        entry.set_slot(event.slot);
        entry.set_other(event.other);
        if (event.kind == Event::Kind::retired) broadcaster_.forget(wire::samples_topic(event.id));
    }
    if (is_wanted) broadcaster_.send(wire::codebook_topic, message);
    for (const v1::Event& event : message.events()) broadcaster_.send(wire::events_topic, event);
}

}  // namespace ambit::service
