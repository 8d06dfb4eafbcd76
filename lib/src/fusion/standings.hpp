#pragma once

#include <array>

#include "ambit/events.hpp"
#include "ambit/fusion.hpp"
#include "fusion/names.hpp"

namespace ambit::fusion {

/// Anything that has an opinion of a sample: the classifiers on channels, those on channels and scores, or an expert.
using Voice = std::size_t;
inline constexpr Voice plain_voice = 0;
inline constexpr Voice stacked_voice = 1;
constexpr Voice voice_of(std::size_t expert) { return detail::PanelMemory::own_voices + expert; }

/// How each voice has done lately, in each context and, under `no_slot`, over all of them.
class Standings {
public:
    Standings(const detail::Grid<detail::Track>& tracks, std::size_t contexts) : tracks_(tracks), contexts_(contexts) {}

    /// `rival_was_wrong` is how Ambit's own classifiers did, where that is a fair comparison.
    void note(Slot slot, Voice voice, float weight, bool was_wrong, std::optional<bool> rival_was_wrong = {});

    ExpertRecord record(Slot slot, Voice voice) const;
    /// Above 0. While a context has few labels, it leans on the error over all contexts.
    float expected_error(Slot slot, Voice voice) const;
    /// Whether Ambit's own classifiers have beaten an expert here more often than chance explains.
    bool is_outdone(Slot slot, Voice voice) const;

    void follow_event(const Event& event, Slot other);
    void add(Slot slot, Voice voice, const Standings& from, Slot from_slot, Voice from_voice);
    void forget(Voice voice);

    void transfer(Archive& archive, std::size_t voices);
    bool is_sound(std::size_t voices) const;

private:
    detail::Track& track(Slot slot, Voice voice) const {
        return tracks_[std::min<std::size_t>(slot, contexts_)][voice];
    }
    void add(Slot slot, Voice voice, const detail::Track& added);

    detail::Grid<detail::Track> tracks_;
    std::size_t contexts_;
};

}  // namespace ambit::fusion
