#include "service/live_model.hpp"

#include "common/codebook_message.hpp"
#include "service/log.hpp"
#include "service/shapes.hpp"

namespace ambit::service {

static_assert(v1::Event::BORN == 1 + static_cast<int>(Event::Kind::born) &&
              v1::Event::SPLIT == 1 + static_cast<int>(Event::Kind::split) &&
              v1::Event::MERGED == 1 + static_cast<int>(Event::Kind::merged) &&
              v1::Event::RETIRED == 1 + static_cast<int>(Event::Kind::retired));

LiveModel::LiveModel(const Options& options, Reservation& reservation, Broadcaster& broadcaster)
    : tracks(options.max_track_memory(), [this](Track& track) { reporter.end_alarm(track); }),
      reporter(broadcaster),
      waiting_room(options.label_window),
      options_(options),
      reservation_(reservation),
      broadcaster_(broadcaster) {}

void LiveModel::go_on_from(std::optional<NamedModel> saved, bool is_on_probation) {
    broadcaster_.set_codebook(reservation_.lineage(), 0);
    if (!saved) return;
    if (saved->model.config().needs_table())
        log(Level::info, "this model's method is for tables, so its contexts stay as they are");
    log(Level::info, "going on from a {}model of {} samples", saved->model.is_frozen() ? "frozen " : "",
        saved->model.tally().accepted);
    if (is_on_probation) probation.start();
    adopt(*std::move(saved));
}

void LiveModel::create(const v1::Batch& batch) {
    const Shape shape = source_shape_of(batch, options_);
    adopt(options_.model.create_model(shape.channels, shape.names));
    probation.start();
}

void LiveModel::discard() {
    named_.reset();
    tracks.clear();
}

void LiveModel::replace(std::optional<NamedModel> named) {
    end_tracks();
    end_lineage();
    probation = {};
    examiner = {};
    if (named) return adopt(*std::move(named));
    named_.reset();
    broadcaster_.next_sequence(wire::codebook_topic);
    publish_codebook();
}

void LiveModel::load(NamedModel named) {
    if (!named_) return replace(std::move(named));
    const Model& old = named_->model;
    Model& model = named.model;
    const bool is_same = model.codebook().fingerprint() == old.codebook().fingerprint() && model.is_frozen();
    if (model.config().window() != old.config().window()) end_tracks();
    if (!is_same || model.config().signal->dwell != old.config().signal->dwell)
        tracks.for_each([&](Track& track) { track.dwell = Dwell(model.config().signal->dwell); });
    if (is_same) {
        named.context_names.merge(named_->context_names);
        model.skip_past(no_context, old.codebook().version() + 1);
    } else {
        end_lineage();
    }
    // The experts may be others.
    waiting_room.forget_scores();
    probation = {};
    examiner = {};
    adopt(std::move(named));
}

void LiveModel::adopt(NamedModel named) {
    named_ = std::move(named);
    named_->daemon_state.clear();
    if (named_->channels.empty()) named_->channels = options_.shape.names;
    reservation_.admit(named_->model);
    named_->model.set_listener(this);
    if (named_->model.codebook().version() != 0) on_codebook(named_->model.codebook(), 0);
}

void LiveModel::end_lineage() {
    reporter.flush();
    if (named_) {
        for (const Context& context : named_->model.codebook().contexts())
            broadcaster_.forget(wire::samples_topic(context.id));
    }
    reservation_.start_lineage();
    broadcaster_.set_codebook(reservation_.lineage(), 0);
}

void LiveModel::end_tracks() {
    tracks.clear();
    waiting_room = WaitingRoom(options_.label_window);
}

std::string LiveModel::make_room(std::span<const ScoreColumn> columns) {
    std::string objection = ambit::make_room(named_->model, columns, options_.max_memory());
    named_->model.set_listener(this);
    return objection;
}

v1::Codebook LiveModel::codebook() const {
    v1::Codebook message = named_ ? codebook_message(*named_) : v1::Codebook();
    message.set_lineage(broadcaster_.lineage());
    message.set_sequence(broadcaster_.last_sequence(wire::codebook_topic));
    message.set_start(broadcaster_.start());
    return message;
}

void LiveModel::publish_codebook() {
    if (broadcaster_.is_wanted(wire::codebook_topic)) broadcaster_.send(wire::codebook_topic, codebook());
}

void LiveModel::announce_change() { named_->model.skip_past(no_context, named_->model.codebook().version() + 1); }

void LiveModel::on_event(const Event& event) { unpublished_events_.push_back(event); }

void LiveModel::on_codebook(const Codebook& codebook, std::uint64_t first_sample) {
    reporter.publish_before(first_sample);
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
        if (event.kind != Event::Kind::retired) continue;
        broadcaster_.forget(wire::samples_topic(event.id));
        named_->context_names.erase(event.id);
        examiner.forget(event.id);
        tracks.for_each([&](Track& track) { track.dwell.forget(event.id); });
    }
    if (is_wanted) broadcaster_.send(wire::codebook_topic, message);
    for (const v1::Event& event : message.events()) broadcaster_.send(wire::events_topic, event);
}

}  // namespace ambit::service
