#pragma once

#include <optional>
#include <vector>

#include "ambit/backlog.hpp"
#include "ambit/fusion.hpp"
#include "service/origin.hpp"

namespace ambit::service {

/// The latest samples and their scores, kept for labels that come later.
class WaitingRoom {
public:
    /// Without a `window` it has one that suits the channels.
    explicit WaitingRoom(std::optional<std::uint32_t> window) : given_window_(window) {}

    /// How many rows of this width it keeps.
    std::uint32_t window_for(std::size_t width) const;

    /// `fusion` has enrolled the samples' experts, if they have any.
    void admit(const Origin& origin, const Samples& samples, const Fusion* fusion);
    /// The sample of this index, once. It is valid until the next call.
    std::optional<Samples> take(const Origin& origin, const Fusion* fusion);
    /// Call it when an expert is reset.
    void forget_scores() { scores_.reset(); }

private:
    void admit_scores(const Origin& origin, const Samples& samples, std::span<const ScoreColumn> enrolled);

    std::optional<std::uint32_t> given_window_;

    std::size_t channels_ = 0;
    std::optional<Backlog> samples_;
    /// In the order of the model's columns, of which there were `score_width_`.
    std::optional<Backlog> scores_;
    std::size_t score_width_ = 0;
    std::vector<float> arranged_;
};

}  // namespace ambit::service
