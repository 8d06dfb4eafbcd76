#pragma once

#include <optional>

#include "service/examiner.hpp"
#include "service/probation.hpp"
#include "service/reporter.hpp"
#include "service/reservation.hpp"
#include "service/waiting_room.hpp"

namespace ambit::service {

/// The daemon's model through its life, and all that lasts as long as it does. It publishes each codebook and then its
/// events, between the assignments made by the one before and by this one.
class LiveModel final : private Listener {
public:
    /// Keeps the references.
    LiveModel(const Options& options, Reservation& reservation, Broadcaster& broadcaster);
    LiveModel(const LiveModel&) = delete;
    LiveModel& operator=(const LiveModel&) = delete;

    /// Call it once, before anything else.
    void go_on_from(std::optional<NamedModel> saved, bool is_on_probation);
    /// For the first batch, when there is no model.
    void create(const v1::Batch& batch);
    /// Takes back a `create` whose batch had nothing to learn.
    void discard();
    /// Starts a new lineage, with this model or none.
    void replace(std::optional<NamedModel> named);
    /// Goes on with a model of the same sources. Windows and alarms go on if they can, and the lineage does if
    /// the codebook is the same.
    void load(NamedModel named);

    /// Null until the first valid batch.
    NamedModel* named() { return named_ ? &*named_ : nullptr; }
    const NamedModel* named() const { return named_ ? &*named_ : nullptr; }
    /// Readies it for labels and these experts. Returns why it cannot, or nothing.
    std::string make_room(std::span<const ScoreColumn> columns);

    v1::Codebook codebook() const;
    void publish_codebook();
    /// Publishes a new version, after a change of settings.
    void announce_change();

    Probation probation;
    Examiner examiner;
    Tracks tracks;
    Reporter reporter;
    WaitingRoom waiting_room;

private:
    void adopt(NamedModel named);
    void end_lineage();
    void end_tracks();
    void on_event(const Event& event) override;
    void on_codebook(const Codebook& codebook, std::uint64_t first_sample) override;

    const Options& options_;
    Reservation& reservation_;
    Broadcaster& broadcaster_;
    std::optional<NamedModel> named_;
    std::vector<Event> unpublished_events_;
};

}  // namespace ambit::service
