#pragma once

#include <optional>

#include "service/reporter.hpp"
#include "service/store.hpp"
#include "service/waiting_room.hpp"

namespace ambit::service {

/// The daemon's model. It learns batches, and publishes what comes of them in order: each codebook, its events, then
/// the assignments made by it.
class Learner final : private Listener {
public:
    struct Limits {
        std::size_t model_bytes;
        std::optional<std::uint32_t> label_window;
    };

    /// What became of a batch's samples or late labels.
    struct Outcome {
        Tally tally;
        /// Why the whole batch was refused.
        std::string refusal = {};
        /// For the log.
        std::string complaint = {};
        /// Of those that came with samples.
        std::uint64_t rejected_labels = 0;
    };

    /// Keeps references to all but `saved` and `limits`.
    Learner(std::optional<NamedModel> saved, const GivenOptions& options, const Limits& limits, Store& store,
            Accounts& accounts, Broadcaster& broadcaster);
    Learner(const Learner&) = delete;
    Learner& operator=(const Learner&) = delete;

    /// Null until the first valid batch.
    NamedModel* model() { return named_ ? &*named_ : nullptr; }
    v1::Codebook codebook() const;
    void publish_codebook();
    void report(v1::Reply& reply) const;

    /// Why the model cannot take samples with this batch's channels; empty if it can.
    std::string refusal_of(const v1::Batch& batch) const;
    /// Learns a well-formed batch that is not refused, from its sample `skip` on, which has this index.
    Outcome learn(const v1::Batch& batch, std::size_t skip, std::uint64_t index);
    /// The same for a batch of late labels.
    Outcome teach(const v1::Batch& batch, std::size_t skip);
    void reset_expert(const std::string& expert);

private:
    void adopt(NamedModel named);
    Samples samples_of(const v1::Batch& batch);
    std::string make_room(std::span<const ScoreColumn> columns);
    std::uint64_t rejected_labels() const;
    void on_event(const Event& event) override;
    void on_codebook(const Codebook& codebook, std::uint64_t first_sample) override;

    const GivenOptions& options_;
    std::size_t most_bytes_;
    Store& store_;
    Accounts& accounts_;
    Broadcaster& broadcaster_;
    Reporter reporter_;
    WaitingRoom waiting_room_;
    std::optional<NamedModel> named_;

    std::vector<Event> unpublished_events_;
    std::uint64_t event_sequence_ = 0;
    // Views of the batch in hand.
    std::vector<std::string_view> labels_;
    std::vector<ScoreColumn> score_columns_;
};

}  // namespace ambit::service
