#pragma once

#include <bitset>

#include "fusion/bank.hpp"
#include "stream/engine.hpp"

namespace ambit::fusion {

/// Error training: gradient descent of the blend's squared error, on the centroids and on an emphasis for each channel.
/// An emphasis counts twice: in the contexts' distances, and in each classifier's metric.
class Trainer : private detail::TrainerMemory {
public:
    static constexpr float first_pace = 2;

    /// Keeps a reference to `engine`.
    Trainer(const TrainerMemory& memory, stream::Engine& engine) : TrainerMemory(memory), engine_(engine) {}

    bool has_started() const { return engine_.steering().is_on(); }
    /// Settles the contexts, and takes them over from the searches.
    void start();

    /// Notes the gradient for a label that the bank has not learned yet. `beliefs` are the blend's.
    void note(const Bank& bank, const Inputs& inputs, const Neighbours& neighbours, const Blend& blend,
              std::span<const float> beliefs, std::uint16_t label, float weight);
    /// On a stream, steps grow rarer and shorter. A table sets its own pace.
    void step_if_due(std::optional<float> table_pace = {});

    void transfer(Archive& archive);
    bool is_sound() const;

private:
    using Presence = std::bitset<input_limit>;

    void note_prototypes(const Classifier& classifier, const Shares& shares, const float* values,
                         const Presence& is_present, float weight, std::span<const float> errors, float mean_error);
    /// The factor that turns slopes into a step of about length 1 in each. It keeps their mean square up to date.
    float normaliser(std::span<const float> slopes, float& mean_square) const;
    void move_centroid(const Context& context, float pace);

    stream::Engine& engine_;
    std::uint64_t steps_ = 0;
    /// Since the last step.
    std::uint32_t labels_ = 0;
};

}  // namespace ambit::fusion
