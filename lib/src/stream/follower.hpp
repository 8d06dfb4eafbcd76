#pragma once

#include "ambit/events.hpp"
#include "ambit/fusion.hpp"
#include "batch/archive.hpp"

namespace ambit::stream {

class Engine;
class Learner;

/// The classifiers, as a learner sees them: something that follows the contexts, and is stored and merged with them.
class Follower : public Fusion {
public:
    /// `other` is the slot of the event's other context, or `no_slot` if it has none yet.
    virtual void follow_event(const Event& event, Slot other) = 0;
    /// Samples are about to change their contexts, with or without events.
    virtual void follow_regrouping() = 0;
    /// After all that led to it.
    virtual void follow_codebook() = 0;
    /// A channel that no sample has had yet gets its first value.
    virtual void follow_channel(std::size_t channel, float value) = 0;

    /// Has the learner learn the samples, and teaches the classifiers each label right after its sample.
    virtual Status learn(const Samples& samples, const Assignments& results) = 0;

    virtual bool has_room_for(const Follower& other) const = 0;
    /// Enters the other's experts and classes, and gives the number here of each class.
    virtual void take_names(const Follower& other, std::span<std::uint16_t> classes) = 0;
    /// After that, and after the contexts have merged.
    virtual void merge(const Follower& other, std::span<const std::uint16_t> classes) = 0;

    virtual void transfer(batch::Archive& archive) = 0;
    virtual bool is_sound() const = 0;

protected:
    ~Follower() = default;
};

/// Only a `FusionConfig` points at it, so a program without one links no classifiers.
struct FollowerFactory {
    /// In a zeroed block for a `FusionMemory`.
    Follower* (*create)(Learner& learner, std::span<std::byte> block);
};

}  // namespace ambit::stream
