#pragma once

#include <utility>

#include "ambit/assignment.hpp"

namespace ambit {

/// Steadies one source's context: it stays until another has won so many times in a row.
class Dwell {
public:
    /// With 0 or 1, the context is that of each sample.
    explicit constexpr Dwell(std::uint32_t wins = 0) : wins_(wins) {}

    /// Takes a sample's nearest context, and returns the source's. An outlier fits no context, so it neither wins nor
    /// breaks a run of wins. A rejected sample has `no_context` before and after.
    constexpr ContextId follow(ContextId nearest, bool is_outlier = false) {
        if (nearest == no_context) return no_context;
        ++samples_;
        if (is_outlier && wins_ > 1 && context_ != no_context) return context_;
        run_ = std::exchange(winner_, nearest) == nearest ? run_ + 1 : 1;
        if (nearest == context_ || (run_ < wins_ && context_ != no_context)) return context_;
        switches_ += context_ != no_context ? 1 : 0;
        return context_ = nearest;
    }

    /// Call it when a context retires. A source that was in it enters the next sample's at once.
    constexpr void forget(ContextId id) { context_ = context_ == id ? no_context : context_; }

    /// `no_context` before the first sample.
    constexpr ContextId context() const { return context_; }
    constexpr std::uint64_t samples() const { return samples_; }
    constexpr std::uint64_t switches() const { return switches_; }

private:
    std::uint32_t wins_;
    ContextId context_ = no_context;
    ContextId winner_ = no_context;
    std::uint64_t run_ = 0;
    std::uint64_t samples_ = 0;
    std::uint64_t switches_ = 0;
};

}  // namespace ambit
