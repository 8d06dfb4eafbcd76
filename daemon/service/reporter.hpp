#pragma once

#include <optional>

#include "ambit/model.hpp"
#include "ambit/v1/publish.pb.h"
#include "service/broadcaster.hpp"
#include "service/origin.hpp"

namespace ambit::service {

/// Publishes what becomes of samples: their predictions, their assignments, and themselves on their contexts' topics.
class Reporter {
public:
    /// The most samples in a part.
    static constexpr std::size_t part_limit = 1024;

    /// Keeps a reference to `broadcaster`.
    Reporter(Broadcaster& broadcaster, std::uint64_t lineage) : broadcaster_(broadcaster), lineage_(lineage) {}

    /// Has the model learn a part, and publishes whatever somebody subscribes to.
    Tally learn(Model& model, const Origin& origin, const Samples& part);
    /// Call it from the model's listener, before the new codebook is published.
    void on_codebook(std::uint64_t version, std::uint64_t first_sample);

private:
    /// While a part is learned whose results are wanted.
    struct Job {
        Origin origin;
        Samples samples;
        /// The model's number for the first of them.
        std::uint64_t first_sample;
        std::size_t published = 0;
    };

    /// The last sequence number on a context's topic.
    struct Topic {
        ContextId id = no_context;
        std::uint64_t sequence = 0;
    };

    void publish_predictions(const Fusion& fusion, const Origin& origin, const Samples& samples);
    void publish_until(std::size_t end);
    void publish_assignments(std::size_t first, std::size_t end);
    void publish_samples(std::size_t first, std::size_t end);

    Broadcaster& broadcaster_;
    std::uint64_t lineage_;
    std::uint64_t version_ = 0;
    std::optional<Job> job_;

    std::array<ContextId, part_limit> ids_{};
    std::array<Slot, part_limit> slots_{};
    std::array<float, part_limit> distances_{};
    std::array<float, part_limit> novelties_{};
    std::array<std::uint8_t, part_limit> outliers_{};
    v1::Assignments assignments_;
    v1::Predictions predictions_;
    v1::ContextSamples samples_;
    /// The outliers', then each slot's.
    std::vector<Topic> topics_;
};

}  // namespace ambit::service
