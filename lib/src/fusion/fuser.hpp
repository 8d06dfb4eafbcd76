#pragma once

#include "batch/random.hpp"
#include "fusion/panel.hpp"
#include "fusion/standings.hpp"
#include "fusion/trainer.hpp"

namespace ambit::fusion {

/// The inside of a `Fusion`.
///
/// Up to three kinds of voice speak on a sample: a bank of classifiers on its channels, the experts that were run, and,
/// if all were, a stacked bank on the channels and their scores. Each is weighed by its errors in the sample's context.
class Fuser final : public stream::Follower {
public:
    /// Keeps a reference to `learner`.
    Fuser(stream::Learner& learner, const detail::FusionMemory& memory);
    Fuser(const Fuser&) = delete;
    Fuser& operator=(const Fuser&) = delete;

    // answering.cpp
    Status classify(const Samples& samples, const Predictions& answers, Scope scope) const override;
    ExpertRecord record_of(std::string_view expert, Slot slot) const override;
    std::string_view best_expert(Slot slot) const override;

    // teaching.cpp
    Status learn(const Samples& samples, const Assignments& results) override;
    Status teach(const Samples& samples) override;
    Status fit(const Samples& table) override;

    // fuser.cpp
    Status enrol(std::span<const ScoreColumn> columns) override;
    Status reset_expert(std::string_view expert) override;
    void follow_event(const Event& event, Slot other) override;
    void follow_regrouping() override { have_contexts_changed_ = true; }
    void follow_codebook() override;
    void follow_channel(std::size_t channel, float value) override;
    bool has_room_for(const Follower& other) const override;
    void take_names(const Follower& other, std::span<std::uint16_t> classes) override;
    void merge(const Follower& other, std::span<const std::uint16_t> classes) override;
    void transfer(Archive& archive) override;
    bool is_sound() const override;

    std::uint32_t class_count() const override { return classes_.end(); }
    std::string_view label_of(Class index) const override {
        return index < class_count() ? classes_[index] : std::string_view();
    }
    LabelTally label_tally() const override { return tally_; }
    std::span<const ScoreColumn> score_columns() const override { return panel_.columns(); }
    const Bank& plain_bank() const { return banks_[plain_voice]; }

private:
    using Beliefs = std::array<float, class_limit>;
    using Weights = std::array<float, voice_of(expert_limit)>;

    /// All that the voices are told of one sample.
    struct Case {
        /// The channels, then the square roots of the experts' probabilities, which vary more evenly than they do.
        std::array<float, input_limit> values;
        std::array<std::uint16_t, input_limit> missing;
        std::size_t missing_count = 0;
        Neighbours neighbours;
        Opinions opinions;

        Inputs inputs() const { return {values.data(), std::span(missing).first(missing_count)}; }
    };

    // answering.cpp
    Status check(const Samples& samples) const;
    /// Returns false for a bad sample.
    bool read(const Samples& samples, std::size_t index, const Layout& layout, Case& found) const;
    bool can_speak(Voice voice, const Opinions& opinions) const;
    /// Returns false if nobody can speak.
    bool weigh_voices(Slot slot, const Opinions& opinions, Weights& weights) const;
    bool fuse(const Case& sample, Beliefs& beliefs) const;
    std::uint16_t top_class(const Beliefs& beliefs) const;

    // teaching.cpp
    Status prepare(const Samples& samples, Layout& layout);
    void teach_one(const Samples& samples, std::size_t index, const Layout& layout);
    void examine(const Case& sample, std::uint16_t label, float weight, bool trains);
    /// One pass from scratch. With a `pace` it trains the contexts.
    void teach_table(const Samples& table, const Layout& layout, batch::Random& random, std::optional<float> pace);
    /// Returns false if the label is rejected.
    bool instruct(const Samples& samples, std::size_t index, const Layout& layout, bool trains);

    // fuser.cpp
    void restart_stacked();
    Yardsticks yardsticks() const;
    std::size_t voices() const { return panel_.experts().end() != 0 ? voice_of(panel_.experts().end()) : 0; }
    const stream::Assigner& codebook() const { return learner_.codebook(); }

    stream::Learner& learner_;
    Names classes_;
    Panel panel_;
    /// By voice.
    std::array<Bank, 2> banks_;
    Standings standings_;
    Trainer trainer_;
    detail::FittingMemory scratch_;

    LabelTally tally_;
    std::uint16_t last_label_ = 0;
    // Of the events since the last codebook.
    bool have_contexts_changed_ = false;
    ContextId last_merged_ = no_context;
};

}  // namespace ambit::fusion
