// The classifiers' state as a whole: who the experts are, following the contexts, merging and storing.

#include "fusion/fuser.hpp"

#include <new>

namespace ambit {
namespace fusion {

static_assert(sizeof(Fuser) <= detail::FusionMemory::fuser_bytes);
static_assert(std::is_trivially_destructible_v<Fuser>);

Fuser::Fuser(stream::Learner& learner, const detail::FusionMemory& memory)
    : learner_(learner),
      classes_(memory.class_names),
      panel_(memory.panel, classes_),
      banks_{Bank(memory.plain, codebook(), learner.config().channels),
             Bank(memory.stacked, codebook(), learner.config().channels)},
      standings_(memory.panel.tracks, learner.config().capacity()),
      trainer_(memory.trainer, learner.engine()),
      scratch_(memory.fitting) {}

Yardsticks Fuser::yardsticks() const {
    return {codebook().deviations, trainer_.has_started() ? learner_.engine().steering().emphases : std::span<float>()};
}

Status Fuser::enrol(std::span<const ScoreColumn> columns) {
    if (columns.size() > input_limit) return Status::no_room_for_scores;
    Layout layout;
    panel_.lay_out(columns, layout);
    if (!layout.has_strangers) return layout.has_doubles ? Status::bad_score_columns : Status::ok;
    if (const Status status = panel_.check(columns); status != Status::ok) return status;
    panel_.enrol(columns);
    restart_stacked();
    return Status::ok;
}

Status Fuser::reset_expert(std::string_view expert) {
    const std::optional<std::uint16_t> known = panel_.experts().find(expert);
    if (!known) return Status::unknown_expert;
    panel_.dismiss(*known);
    standings_.forget(voice_of(*known));
    restart_stacked();
    return Status::ok;
}

/// What it has learned is about other experts. Until it has caught up, the other voices outweigh it.
void Fuser::restart_stacked() {
    banks_[stacked_voice].restart(learner_.config().channels + panel_.columns().size());
    if (voices() != 0) standings_.forget(stacked_voice);
}

void Fuser::follow_event(const Event& event, Slot other) {
    if (voices() != 0) standings_.follow_event(event, other);
    if (event.kind == Event::Kind::merged) last_merged_ = event.id;
    // A context that merges leaves its prototypes to the others, and one that expires takes them along.
    const bool has_heirs = event.kind == Event::Kind::retired && event.id == last_merged_;
    for (Bank& bank : banks_) {
        if (!has_heirs) bank.follow_event(event, other);
    }
    have_contexts_changed_ = true;
}

void Fuser::follow_codebook() {
    for (Bank& bank : banks_) {
        if (bank.is_empty()) continue;
        if (have_contexts_changed_) bank.rehome();

        bank.refit_outdated(yardsticks(), scratch_);
    }
    have_contexts_changed_ = false;
}

void Fuser::follow_channel(std::size_t channel, float value) {
    for (Bank& bank : banks_) {
        if (!bank.is_empty()) bank.set_input(channel, value);
    }
}

bool Fuser::has_room_for(const Follower& other) const {
    std::size_t unscored_classes = 0;
    for (Class index = 0; index < other.class_count(); ++index) {
        const std::string_view label = other.label_of(index);
        if (!classes_.find(label) && std::ranges::count(other.score_columns(), label, &ScoreColumn::label) == 0)
            ++unscored_classes;
    }
    return panel_.check(other.score_columns(), unscored_classes) == Status::ok;
}

void Fuser::take_names(const Follower& other, std::span<std::uint16_t> classes) {
    enrol(other.score_columns());
    for (Class index = 0; index < classes.size(); ++index)
        classes[index] = classes_.enter(other.label_of(index)).value_or(0);
}

void Fuser::merge(const Follower& other_follower, std::span<const std::uint16_t> classes) {
    const auto& other = static_cast<const Fuser&>(other_follower);
    tally_.learned += other.tally_.learned;
    tally_.rejected += other.tally_.rejected;

    const bool stacks_alike = std::ranges::equal(score_columns(), other.score_columns());
    banks_[plain_voice].merge(other.banks_[plain_voice], classes, yardsticks(), scratch_);
    if (stacks_alike) banks_[stacked_voice].merge(other.banks_[stacked_voice], classes, yardsticks(), scratch_);

    const auto add_tracks = [&](Slot ours, Slot theirs) {
        standings_.add(ours, plain_voice, other.standings_, theirs, plain_voice);
        if (stacks_alike) standings_.add(ours, stacked_voice, other.standings_, theirs, stacked_voice);
        other.panel_.for_each_seat([&](const Panel::Seat& seat) {
            const Voice voice = voice_of(*panel_.experts().find(other.panel_.experts()[seat.expert]));
            standings_.add(ours, voice, other.standings_, theirs, voice_of(seat.expert));
        });
    };
    if (other.score_columns().empty()) return;
    for (const Context& context : other.codebook().contexts())
        add_tracks(codebook().nearest(context.centroid.data()), context.slot);
    add_tracks(no_slot, no_slot);
}

void Fuser::transfer(Archive& archive) {
    archive(tally_.learned, tally_.rejected, last_label_);
    classes_.transfer(archive);
    panel_.transfer(archive);
    banks_[plain_voice].transfer(archive);
    if (archive.is_loading()) restart_stacked();
    if (!score_columns().empty()) banks_[stacked_voice].transfer(archive);
    if (voices() != 0) standings_.transfer(archive, voices());
    trainer_.transfer(archive);
}

bool Fuser::is_sound() const {
    return std::ranges::all_of(banks_, [&](const Bank& bank) { return bank.is_sound(class_count()); }) &&
           (voices() == 0 || standings_.is_sound(voices())) && trainer_.is_sound();
}

}  // namespace fusion

constinit const stream::FollowerFactory stream::fusion_factory{
    [](Learner& learner, std::span<std::byte> block) -> Follower* {
        const Config& config = learner.config();
        detail::Arena arena(block.data());
        const detail::FusionMemory memory(arena, *config.fusion, config.channels, config.capacity());
        return new (memory.fuser.data()) fusion::Fuser(learner, memory);
    }};

}  // namespace ambit
