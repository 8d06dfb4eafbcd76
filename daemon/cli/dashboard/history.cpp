#include "cli/dashboard/history.hpp"

#include <fmt/chrono.h>

#include <cmath>

#include "cli/contrast.hpp"

namespace ambit::cli {

void History::take(const v1::Assignments& assignments) {
    const int count = std::min({assignments.contexts_size(), assignments.novelties_size(), assignments.alarms_size()});
    for (int i = 0; i < count; ++i)
        moments_.back().add(assignments.contexts(i), assignments.novelties(i), assignments.alarms(i));
}

void History::note(std::string event) {
    constexpr std::size_t most_events = 30;
    events_.push_front(fmt::format("{:%F %T}  ", fmt::localtime(std::time(nullptr))) + std::move(event));
    if (events_.size() > most_events) events_.pop_back();
}

void History::tick(std::optional<v1::Reply> status) {
    if (std::exchange(is_alive_, status.has_value()) != is_alive_ && status_at_ >= 0)
        note(is_alive_ ? "the daemon is back" : "the daemon is silent");
    if (status) {
        if (status->model().lineage() != status_.model().lineage() && status_at_ >= 0) {
            note("a new model has begun");
            drifts_.clear();
            moments_ = {Moment{now()}};
        }
        follow_sources(*status);
        follow_contexts(status->model());
        status_ = *std::move(status);
        status_at_ = now();
    }
    moments_.back().end = now();
    moments_.push_back({moments_.back().end});
    if (moments_.size() > seconds + 1) moments_.pop_front();
}

std::vector<Moment> History::moments() const {
    std::vector<Moment> closed(moments_.begin(), moments_.end() - 1);
    for (Moment& moment : closed) {
        moment.start -= moments_.back().start;
        moment.end -= moments_.back().start;
    }
    return closed;
}

/// By each run's gain, so that no count falls when the daemon stops listing an old run.
void History::follow_sources(const v1::Reply& status) {
    std::map<std::pair<std::string_view, std::uint64_t>, const v1::Counts*> runs_before;
    for (const v1::Source& run : status_.sources()) runs_before[{run.source(), run.run()}] = &run.counts();
    std::map<std::string, Source> sources_before = std::exchange(sources_, {});
    for (const v1::Source& run : status.sources()) {
        const auto [entry, is_first_run] = sources_.try_emplace(run.source(), sources_before[run.source()]);
        Source& source = entry->second;
        if (is_first_run) source.rate = 0;
        const v1::Counts* before = runs_before[{run.source(), run.run()}];
        const auto gain = [&](std::uint64_t (v1::Counts::*count)() const) {
            return (run.counts().*count)() -
                   std::min((run.counts().*count)(), before != nullptr ? (before->*count)() : 0);
        };
        source.received += gain(&v1::Counts::received);
        source.rejected += gain(&v1::Counts::rejected);
        source.lost += gain(&v1::Counts::lost);
        source.is_loss_unknown |= run.counts().is_loss_unknown();
        source.heard_at = std::max(source.heard_at, run.counts().heard_at());
        if (status_at_ >= 0) source.rate += static_cast<double>(gain(&v1::Counts::received)) / (now() - status_at_);
    }
}

void History::follow_contexts(const v1::Codebook& model) {
    std::map<ContextId, Drift> before = std::exchange(drifts_, {});
    for (const v1::Context& context : model.contexts()) {
        Drift& drift = drifts_[context.id()] = std::move(before[context.id()]);
        if (std::ssize(drift.origin) != context.centroid_size())
            drift.origin.assign(context.centroid().begin(), context.centroid().end());
        double square = 0;
        for (int c = 0; c < std::min(context.centroid_size(), model.scales_size()); ++c)
            square += std::pow((context.centroid(c) - drift.origin[c]) * gain_of(model, c), 2);
        drift.distances.push_back(context.radius() > 0 ? std::sqrt(square) / context.radius() : 0);
        if (drift.distances.size() > seconds) drift.distances.pop_front();
    }
}

}  // namespace ambit::cli
