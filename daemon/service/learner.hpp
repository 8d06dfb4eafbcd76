#pragma once

#include <optional>

#include "ambit/v1/feed.pb.h"
#include "ambit/v1/publish.pb.h"
#include "service/broadcaster.hpp"
#include "service/store.hpp"

namespace ambit::service {

/// The daemon's model. It learns batches, and publishes what comes of them in order: each codebook, its events, then
/// the assignments made by it.
class Learner final : private Listener {
public:
    /// Keeps references to all but `saved`.
    Learner(std::optional<NamedModel> saved, const GivenOptions& options, std::size_t most_bytes, Store& store,
            Broadcaster& broadcaster);
    Learner(const Learner&) = delete;
    Learner& operator=(const Learner&) = delete;

    /// Null until the first valid batch.
    NamedModel* model() { return named_ ? &*named_ : nullptr; }
    v1::Codebook codebook() const;
    void publish_codebook();

    /// Why the model cannot take samples with this batch's channels; empty if it can.
    std::string refusal_of(const v1::Batch& batch) const;
    /// Learns a well-formed batch that is not refused, from its sample `skip` on, which has this index.
    Tally learn(const v1::Batch& batch, std::size_t skip, std::uint64_t index);

private:
    static constexpr std::size_t run_limit = 1024;

    void adopt(NamedModel named);
    Tally learn_part(const Samples& samples);
    void publish_assignments(std::size_t end);
    void on_event(const Event& event) override;
    void on_codebook(const Codebook& codebook, std::uint64_t first_sample) override;

    const GivenOptions& options_;
    std::size_t most_bytes_;
    Store& store_;
    Broadcaster& broadcaster_;
    std::optional<NamedModel> named_;

    std::vector<Event> unpublished_events_;
    std::uint64_t event_sequence_ = 0;

    // The results of the samples being learned, of which those before `published_` have gone out.
    std::array<ContextId, run_limit> ids_{};
    std::array<float, run_limit> distances_{};
    std::array<float, run_limit> novelties_{};
    std::array<std::uint8_t, run_limit> outliers_{};
    std::size_t published_ = 0;
    /// The model's number for the first of them, while their results are wanted.
    std::optional<std::uint64_t> first_sample_;
    v1::Assignments run_;
};

}  // namespace ambit::service
