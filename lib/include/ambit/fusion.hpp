#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "ambit/assignment.hpp"
#include "ambit/samples.hpp"
#include "ambit/status.hpp"

namespace ambit {

/// Classes are numbered from 0, in the order in which the model first met their labels.
using Class = std::uint32_t;
inline constexpr Class no_class = std::numeric_limits<Class>::max();

struct Prediction {
    /// Points into the model.
    std::string_view label;
    Class index;
    float probability;
};

/// Where to write the answers for a block: one element per sample in each array that is wanted. A sample without an
/// answer gets `no_class`, and probabilities of 0.
struct Predictions {
    std::span<Class> classes = {};
    /// Of that class.
    std::span<float> probabilities = {};
    /// A row per sample, of `class_count()` columns or more. A row sums to 1.
    std::span<float> class_probabilities = {};
};

/// How an expert has done lately in one context.
struct ExpertRecord {
    /// How many labels the error rests on. Older ones fade, so it stays at 500 or below.
    float labels = 0;
    /// The share of them at which its top score was wrong; NaN without any.
    float error = std::numeric_limits<float>::quiet_NaN();
};

/// Over the model's whole life.
struct LabelTally {
    std::uint64_t learned = 0;
    /// Labels that were too long, found no room for a new class, or came with a bad sample.
    std::uint64_t rejected = 0;
};

/// A model's classifiers: one in each context and a global one, which learn from labelled samples and fuse the scores
/// of outside experts. `Model::fusion()` leads here, and the model's rules on memory, failure and threads hold.
class Fusion {
public:
    /// `global` leaves the contexts out of it, which shows what they are worth.
    enum class Scope : std::uint8_t { local, global };

    /// Fails with `wrong_shape`, or with `not_ready` before the first context, unless there are scores. It passes over
    /// the scores of experts that are not enrolled.
    virtual Status classify(const Samples& samples, const Predictions& answers, Scope scope = Scope::local) const = 0;
    /// The same for one sample without scores. It also fails with `bad_sample`, and with `not_ready` before a label.
    Result<Prediction> classify(std::span<const float> sample, std::span<float> class_probabilities = {}) const;

    /// Teaches the classifiers alone, as for labels that come after their samples were learned. It enrols the experts
    /// first, and fails as `enrol` and `classify` do. Bad labels are counted, and the others learned.
    virtual Status teach(const Samples& samples) = 0;
    /// The same for one sample. It also fails with `bad_label`.
    Status teach(std::span<const float> sample, std::string_view label);

    /// Teaches the classifiers anew from a whole table that the model has learned, in an order of its own, so that a
    /// sorted table does no harm. Error-trained contexts are first moved to suit it. Fails as `teach` does, and with
    /// `bad_label` if it has no label to learn.
    virtual Status fit(const Samples& table) = 0;

    /// Makes experts and their classes known; `learn` and `teach` do it by themselves. Fails with `bad_score_columns`
    /// or `no_room_for_scores`.
    virtual Status enrol(std::span<const ScoreColumn> columns) = 0;
    /// Forgets an expert, because it was retrained or is gone for good. Fails with `unknown_expert`.
    virtual Status reset_expert(std::string_view expert) = 0;

    virtual std::uint32_t class_count() const = 0;
    virtual std::string_view label_of(Class index) const = 0;
    virtual LabelTally label_tally() const = 0;

    /// All that are enrolled, sorted by expert and label. Valid until the experts change.
    virtual std::span<const ScoreColumn> score_columns() const = 0;
    /// With `no_slot`, over all contexts.
    virtual ExpertRecord record_of(std::string_view expert, Slot slot) const = 0;
    /// The one that is most worth running in a context; empty without experts.
    virtual std::string_view best_expert(Slot slot) const = 0;

protected:
    ~Fusion() = default;
};

}  // namespace ambit
