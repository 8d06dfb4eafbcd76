#pragma once

#include <optional>

#include "ambit/v1/control.pb.h"
#include "common/model_file.hpp"
#include "service/broadcaster.hpp"
#include "service/origin.hpp"
#include "service/tracks.hpp"

namespace ambit::service {

/// Publishes what becomes of samples: their source's alarms and entries, their predictions and assignments, and
/// themselves on their contexts' topics.
class Reporter final : private Alarm::Listener {
public:
    /// The most samples in a part.
    static constexpr std::size_t part_limit = 1024;
    /// Fewer cost less than a message does, so they wait for those of any batch that has already arrived.
    static constexpr std::size_t worthwhile_assignments = 256;

    /// Keeps a reference to `broadcaster`.
    explicit Reporter(Broadcaster& broadcaster) : broadcaster_(broadcaster) {}

    /// Has the model learn a part, and publishes whatever somebody subscribes to.
    Tally learn(NamedModel& named, const Origin& origin, const Samples& part, Track& track);
    /// Sends the assignments that are waiting for more. Call it when no more batches are at hand.
    void flush();
    /// For a track that is dropped: any alarm ends at its last sample.
    void end_alarm(Track& track);
    /// Call it from the model's listener, with the first sample of a new codebook, before that is published.
    void publish_before(std::uint64_t first_sample);
    /// Puts the results for a part in a reply, and neither learns nor publishes.
    void assess(const Model& model, const Origin& origin, const Samples& part, v1::Reply& reply);

private:
    /// While a part is learned.
    struct Job {
        const NamedModel& named;
        Track& track;
        Origin origin;
        Samples samples;
        /// The model's number for the first of them.
        std::uint64_t first_sample;
        std::size_t published = 0;
    };

    Assignments columns_for(std::size_t count);
    Status describe_predictions(const Fusion& fusion, const Origin& origin, const Samples& samples,
                                v1::Predictions& message) const;
    /// Adds them to those that the message has.
    void describe_assignments(const Origin& origin, std::size_t first, std::size_t end, v1::Assignments& message) const;
    void publish_predictions(const Fusion& fusion, const Origin& origin, const Samples& part);
    void on_alarm(const Alarm& alarm, std::size_t position) override;
    void publish_alarm(Track& track, bool is_on);
    /// Replaces the nearest contexts with the steady ones.
    void follow_dwell(std::size_t first, std::size_t end);
    void publish_until(std::size_t end);
    bool continues_assignments(const Origin& origin, std::size_t count) const;
    void publish_samples(std::size_t first, std::size_t end);

    Broadcaster& broadcaster_;
    std::optional<Job> job_;

    std::array<ContextId, part_limit> ids_{};
    std::array<float, part_limit> distances_{};
    std::array<float, part_limit> novelties_{};
    std::array<std::uint8_t, part_limit> outliers_{};
    std::array<std::uint8_t, part_limit> alarms_{};
    v1::Assignments assignments_;
    v1::Predictions predictions_;
    v1::ContextSamples samples_;
    /// Whether samples have been learned, and not counted on their topics, since one was last published.
    bool has_skipped_samples_ = false;
};

}  // namespace ambit::service
