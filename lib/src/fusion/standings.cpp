#include "fusion/standings.hpp"

#include "fusion/bank.hpp"

namespace ambit::fusion {
namespace {

using detail::Track;

/// How many labels the error over all contexts counts for in each of them.
constexpr float borrowed_labels = 8;
/// In standard errors of a sign test.
constexpr float convincing_lead = 2.5F;

/// Comparisons can be rare, so they fade by their own number.
constexpr float remembered_comparisons = 100;

/// Scales two counts by what takes `total` down to `limit`. What fades for good would end in subnormal numbers, which
/// are slow.
void fade(float& first, float& second, float total, float limit) {
    if (total <= limit) return;
    for (float* count : {&first, &second}) *count = *count > 1e-12F ? *count * (limit / total) : 0;
}

}  // namespace

void Standings::note(Slot slot, Voice voice, float weight, bool was_wrong, std::optional<bool> rival_was_wrong) {
    const bool differs = rival_was_wrong && *rival_was_wrong != was_wrong;
    const Track added{weight, was_wrong ? weight : 0, differs && was_wrong ? weight : 0,
                      differs && !was_wrong ? weight : 0};
    add(slot, voice, added);
    add(no_slot, voice, added);
}

void Standings::add(Slot slot, Voice voice, const Track& added) {
    Track& total = track(slot, voice);
    total = {total.labels + added.labels, total.errors + added.errors, total.defeats + added.defeats,
             total.victories + added.victories};
    const auto memory = static_cast<float>(slot != no_slot ? local_memory : global_memory);
    fade(total.labels, total.errors, total.labels, memory);
    fade(total.defeats, total.victories, total.defeats + total.victories, remembered_comparisons);
}

void Standings::add(Slot slot, Voice voice, const Standings& from, Slot from_slot, Voice from_voice) {
    add(slot, voice, from.track(from_slot, from_voice));
}

ExpertRecord Standings::record(Slot slot, Voice voice) const {
    const Track& found = track(slot, voice);
    return found.labels > 0 ? ExpertRecord{found.labels, found.errors / found.labels} : ExpertRecord{};
}

float Standings::expected_error(Slot slot, Voice voice) const {
    const Track& all = track(no_slot, voice);
    const float overall = (all.errors + 1) / (all.labels + 2);
    if (slot == no_slot) return overall;
    return (track(slot, voice).errors + borrowed_labels * overall) / (track(slot, voice).labels + borrowed_labels);
}

bool Standings::is_outdone(Slot slot, Voice voice) const {
    const Track& found = track(slot, voice);
    return found.defeats - found.victories > convincing_lead * std::sqrt(found.defeats + found.victories);
}

void Standings::follow_event(const Event& event, Slot other) {
    for (Voice voice = 0; voice < tracks_.width(); ++voice) {
        if (event.kind == Event::Kind::split) {
            Track& parent = track(other, voice);
            track(event.slot, voice) =
                parent = {parent.labels / 2, parent.errors / 2, parent.defeats / 2, parent.victories / 2};
        }
        if (event.kind == Event::Kind::merged && other != no_slot) add(other, voice, track(event.slot, voice));
        if (event.kind == Event::Kind::retired) track(event.slot, voice) = {};
    }
}

void Standings::forget(Voice voice) {
    for (Slot slot = 0; slot <= contexts_; ++slot) track(slot, voice) = {};
}

void Standings::transfer(Archive& archive, std::size_t voices) {
    for (Slot slot = 0; slot <= contexts_; ++slot) {
        for (Track& each : tracks_[slot].first(voices)) archive(each.labels, each.errors, each.defeats, each.victories);
    }
}

bool Standings::is_sound(std::size_t voices) const {
    const auto is_possible = [](const Track& each) {
        const auto is_count = [](float count) { return count >= 0 && count <= 2 * global_memory; };
        return std::ranges::all_of(std::array{each.labels, each.errors, each.defeats, each.victories}, is_count);
    };
    bool sound = true;
    for (Slot slot = 0; slot <= contexts_; ++slot)
        sound = sound && std::ranges::all_of(tracks_[slot].first(voices), is_possible);
    return sound;
}

}  // namespace ambit::fusion
