#pragma once

#include "common/window_rows.hpp"
#include "service/accounts.hpp"
#include "service/live_model.hpp"

namespace ambit::service {

/// Something short to do between the parts of a long batch.
using Pause = std::function<void()>;

/// Takes well-formed batches to the model: samples through their source's window, and late labels to their samples.
class Learner {
public:
    /// What became of a batch's samples or late labels. Those that were not taken were rejected.
    struct Outcome {
        std::uint64_t taken = 0;
        /// Of samples only.
        Reasons rejected_for = {};
        /// Why the whole batch was refused.
        std::string refusal = {};
        /// For the log.
        std::string complaint = {};
        /// Of those that came with samples.
        std::uint64_t rejected_labels = 0;
        bool is_only_assigned = false;
        /// As in `Account`.
        std::uint64_t assignments = 0;
        std::uint64_t switches = 0;
    };

    /// Keeps the references.
    Learner(LiveModel& live, Accounts& accounts) : live_(live), accounts_(accounts) {}

    /// Learns a batch that is not refused, from its sample `skip` on, which has this index.
    Outcome learn(const v1::Batch& batch, std::size_t skip, std::uint64_t index, const Pause& pause);
    /// The same for a batch of late labels.
    Outcome teach(const v1::Batch& batch, std::size_t skip);
    /// Answers for a batch, or fails. It changes nothing.
    void assign(const v1::Batch& batch, v1::Reply& reply);

    /// The accounts, the model and the alarms.
    void report(v1::Reply& reply) const;

private:
    Samples samples_of(const v1::Batch& batch);
    /// Makes room for the samples' experts and labels. Labels that find none are taken out.
    void prepare_classifiers(Samples& samples, Outcome& outcome);
    /// These return how many were rejected.
    std::uint64_t learn_rows(const Samples& rows, const Origin& origin, Track& track, Reasons& reasons);
    std::uint64_t learn_windows(const Samples& samples, const Origin& origin, Track& track, Reasons& reasons);
    std::uint64_t rejected_labels() const;

    LiveModel& live_;
    Accounts& accounts_;
    // Views of the batch in hand.
    std::vector<std::string_view> labels_;
    std::vector<ScoreColumn> score_columns_;
    /// The times of samples that came without any, for a model that counts in seconds.
    std::vector<double> arrivals_;
    WindowRows windows_;
};

}  // namespace ambit::service
