#pragma once

#include "ambit/assignment.hpp"
#include "ambit/status.hpp"

namespace ambit {

/// What counts as healthy: a copy of the contexts, with the usual spread of each channel in each. `Model::baseline()`
/// leads here, and an `Alarm` judges samples by it.
///
/// It follows the model, up to 256 samples behind, so a new regime alarms only until it is learned. Once commissioned
/// it stays as it is, so that learning cannot silence a fault.
class Baseline {
public:
    /// How many contexts can be accepted beyond the model's capacity.
    static constexpr std::uint32_t spare_contexts = 16;

    /// Declares all present contexts healthy, and no later ones. Fails with `not_ready`.
    virtual Status commission() = 0;
    /// Has it follow the model again.
    virtual void decommission() = 0;
    virtual bool is_commissioned() const = 0;
    /// Becomes a copy of another model's, so that swapping models does not change what is healthy. Fails with
    /// `not_commissioned`, `incompatible_model` or `no_room_to_accept`.
    virtual Status take_over(const Baseline& other) = 0;

    /// Declares a context healthy, as it is now. Fails with `unknown_context`, `not_commissioned` or
    /// `no_room_to_accept`.
    virtual Status accept(ContextId id) = 0;
    /// Whether it is commissioned, and most of this context's samples lie far enough out to alarm.
    virtual bool is_alarming(ContextId id) const = 0;

protected:
    ~Baseline() = default;
};

}  // namespace ambit
