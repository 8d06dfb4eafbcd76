#pragma once

#include "stream/assigner.hpp"
#include "stream/follower.hpp"
#include "stream/sentry.hpp"

namespace ambit::batch {
class Method;
}

namespace ambit::stream {

/// Those who hear of changes to the contexts.
struct Audience {
    Follower* follower = nullptr;
    Sentry* sentry = nullptr;
    Listener* listener = nullptr;

    /// `other` is the slot of the event's other context, or `no_slot`.
    void announce(const Event& event, Slot other) const {
        if (follower != nullptr) follower->follow_event(event, other);
        if (listener != nullptr) listener->on_event(event);
    }
};

/// The inside of a `Model`: an `Engine` for plain k-means and fuzzy c-means, or an `Overlay` on one for the rest.
class Learner {
public:
    /// The parts of the state, as a snapshot stores them.
    enum class Section : std::uint8_t { progress, ledger, sketch, mini_batch, holding, search, steering, overlay };

    /// Builds one, with any classifiers, in a buffer of `required_bytes(config)`. The config may be that of the last
    /// one there. A method for tables needs a `recipe`.
    static Learner* assemble(const Config& config, std::byte* buffer, const Recipe* recipe = nullptr);

    virtual const Config& config() const = 0;
    virtual const Assigner& codebook() const = 0;
    virtual Tally tally() const = 0;
    virtual std::uint64_t reorganisations() const = 0;
    virtual Audience& audience() = 0;
    /// Itself, or the one beneath it.
    virtual Engine& engine() = 0;

    virtual Result<Assignment> learn_one(const float* row, float weight, std::span<float> memberships) = 0;
    /// The class of a sample that it has learned.
    virtual void note_label(const float* /*row*/, std::uint16_t /*label*/) {}

    // Each of these leads to the one of the same name in an `Engine` or a `Layer`. Were they virtual, every firmware
    // would link them all.

    /// The results go to `results` from the place `start` on.
    void learn(const Samples& samples, const Assignments& results, std::size_t start);
    void settle();
    void skip_past(ContextId id, std::uint64_t version);
    /// With one of its own kind. `classes` has the number here of each class of the other.
    void merge(const Learner& other, std::span<const std::uint16_t> classes, std::span<ContextId> new_ids);
    void transfer(Section section, Archive& archive);
    /// Rebuilds what a snapshot leaves out. Returns false if the loaded state is impossible.
    bool finish_loading();
    bool is_sound();

    /// Tells the listener of the present version.
    void show_codebook() {
        if (audience().listener != nullptr)
            audience().listener->on_codebook(Codebook(codebook()), tally().accepted + tally().rejected);
    }

    /// Nobody has it learn while this is set.
    bool is_frozen = false;

protected:
    ~Learner() = default;
};

/// A learner that is not an `Engine`. A program that names no such method links none of it.
class Layer : public Learner {
public:
    virtual void learn(const Samples& samples, const Assignments& results, std::size_t start) = 0;
    virtual void settle() = 0;
    virtual void skip_past(ContextId id, std::uint64_t version) = 0;
    virtual void merge(const Learner& other, std::span<const std::uint16_t> classes, std::span<ContextId> new_ids) = 0;
    virtual void transfer(Section section, Archive& archive) = 0;
    virtual bool finish_loading() = 0;
    virtual bool is_sound() const = 0;

protected:
    ~Layer() = default;
};

/// Leads from a method's name to its code.
struct Recipe {
    /// In a zeroed block.
    Learner* (*create)(const Config& config, std::byte* block, const batch::Method* method);
    /// Null for a method that does not learn from a stream.
    const batch::Method& (*method)();
};

extern const Recipe table_recipe;

}  // namespace ambit::stream
