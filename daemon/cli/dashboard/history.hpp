#pragma once

#include <chrono>
#include <deque>
#include <optional>

#include "ambit/v1/control.pb.h"
#include "cli/plot/timeline.hpp"

namespace ambit::cli {

/// What the dashboard has seen of a daemon, in bounded memory.
class History {
public:
    /// How far the timeline and the drift go back.
    static constexpr std::size_t seconds = 300;

    /// Over all runs of one name.
    struct Source {
        std::uint64_t received = 0, rejected = 0, lost = 0;
        bool is_loss_unknown = false;
        /// In samples a second.
        double rate = 0;
        std::int64_t heard_at = 0;
    };

    void take(const v1::Assignments& assignments);
    void note(std::string event);
    /// Ends a second. A daemon that is silent has no `status`.
    void tick(std::optional<v1::Reply> status);

    bool is_alive() const { return is_alive_; }
    /// The last that came.
    const v1::Reply& status() const { return status_; }
    /// In seconds from now.
    std::vector<Moment> moments() const;
    /// The latest first.
    const std::deque<std::string>& events() const { return events_; }
    const std::map<std::string, Source>& sources() const { return sources_; }
    /// For each second, the distance of the context's centroid from where it was first seen, in its radii.
    const std::deque<double>& drift_of(ContextId id) const { return drifts_.at(id).distances; }

private:
    using Clock = std::chrono::steady_clock;

    struct Drift {
        std::vector<float> origin;
        std::deque<double> distances;
    };

    double now() const { return std::chrono::duration<double>(Clock::now() - started_at_).count(); }
    void follow_sources(const v1::Reply& status);
    void follow_contexts(const v1::Codebook& model);

    Clock::time_point started_at_ = Clock::now();
    bool is_alive_ = false;
    v1::Reply status_;
    /// Negative before the first.
    double status_at_ = -1;
    /// The last is still open.
    std::deque<Moment> moments_{Moment()};
    std::deque<std::string> events_;
    std::map<std::string, Source> sources_;
    std::map<ContextId, Drift> drifts_;
};

}  // namespace ambit::cli
