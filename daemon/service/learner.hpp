#pragma once

#include <optional>

#include "service/accounts.hpp"
#include "service/probation.hpp"
#include "service/reporter.hpp"
#include "service/reservation.hpp"
#include "service/waiting_room.hpp"

namespace ambit::service {

/// Something short to do between the parts of a long batch.
using Pause = std::function<void()>;

/// Fails unless the options allow the daemon to go on from `saved`, or to make a model if there is none.
void check_model(const Options& options, const std::optional<NamedModel>& saved);

/// The daemon's model. It learns batches, and publishes what comes of them in order: each codebook, its events, then
/// the assignments made by it.
class Learner final : private Listener {
public:
    /// What became of a batch's samples or late labels. Those that were not learned were rejected.
    struct Outcome {
        std::uint64_t learned = 0;
        /// Of samples only.
        Reasons rejected_for = {};
        /// Why the whole batch was refused.
        std::string refusal = {};
        /// For the log.
        std::string complaint = {};
        /// Of those that came with samples.
        std::uint64_t rejected_labels = 0;
    };

    /// Keeps the references.
    Learner(const Options& options, Reservation& reservation, Accounts& accounts, Broadcaster& broadcaster);
    Learner(const Learner&) = delete;
    Learner& operator=(const Learner&) = delete;

    /// Call it once, before anything else.
    void go_on_from(std::optional<NamedModel> saved, bool is_on_probation);
    /// Drops the model, and starts a new lineage.
    void start_afresh();

    /// Null until the first valid batch.
    NamedModel* model() { return named_ ? &*named_ : nullptr; }
    const Probation& probation() const { return probation_; }
    v1::Codebook codebook() const;
    void publish_codebook();
    void report(v1::Reply& reply) const;

    /// Why the model cannot take samples with this batch's channels; empty if it can.
    std::string refusal_of(const v1::Batch& batch) const;
    /// Takes note of a refused batch, and tells whether the model's probation has failed.
    bool should_give_way_to(const v1::Batch& batch);
    /// Learns a well-formed batch that is not refused, from its sample `skip` on, which has this index.
    Outcome learn(const v1::Batch& batch, std::size_t skip, std::uint64_t index, const Pause& pause);
    /// The same for a batch of late labels.
    Outcome teach(const v1::Batch& batch, std::size_t skip);
    /// Answers for a well-formed batch, or fails. It changes nothing.
    void assign(const v1::Batch& batch, v1::Reply& reply);
    void reset_expert(const std::string& expert);

private:
    void adopt(NamedModel named);
    void create_model(const v1::Batch& batch);
    Samples samples_of(const v1::Batch& batch);
    std::string make_room(std::span<const ScoreColumn> columns);
    std::uint64_t rejected_labels() const;
    void on_event(const Event& event) override;
    void on_codebook(const Codebook& codebook, std::uint64_t first_sample) override;

    const Options& options_;
    Reservation& reservation_;
    Accounts& accounts_;
    Broadcaster& broadcaster_;
    Reporter reporter_;
    WaitingRoom waiting_room_;
    std::optional<NamedModel> named_;
    Probation probation_;

    std::vector<Event> unpublished_events_;
    // Views of the batch in hand.
    std::vector<std::string_view> labels_;
    std::vector<ScoreColumn> score_columns_;
};

}  // namespace ambit::service
