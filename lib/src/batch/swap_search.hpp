#pragma once

#include "batch/workbench.hpp"

namespace ambit::batch {

/// How hard a search tries.
struct Effort {
    /// The most passes that polish a start or a result.
    std::uint32_t passes;
    /// It ends after this many failed swaps.
    std::uint32_t patience;
    /// A swap moves one centre in this many, and at least one.
    std::uint32_t centres_per_move;
    /// It also ends after this many swaps in all. On points that keep changing, they would keep succeeding.
    std::uint32_t swaps;
    /// A swap must save this share of the error.
    float least_gain;

    void transfer(Archive& archive) { archive(passes, patience, centres_per_move, swaps, least_gain); }
};

/// Live, the contexts change in small steps, so that few samples change their id at once.
inline constexpr Effort live_effort{
    .passes = 2, .patience = 1, .centres_per_move = 16, .swaps = 1, .least_gain = 0.01F};

/// More clusters leave more swaps to try.
constexpr Effort thorough_effort(std::uint32_t clusters) {
    const std::uint32_t patience = std::min<std::uint32_t>(12 + clusters, 60);
    return {.passes = 30, .patience = patience, .centres_per_move = 2, .swaps = 1000, .least_gain = 2e-4F};
}

/// For all rows of a table, where small gains are real.
constexpr Effort table_effort(std::uint32_t clusters) {
    const std::uint32_t patience = std::min<std::uint32_t>(6 + clusters * 5 / 4, 90);
    return {.passes = 100, .patience = patience, .centres_per_move = 2, .swaps = 1000, .least_gain = 2e-5F};
}

/// k-means that escapes local minima: split some clusters with a large error, let the centres move, merge as many of
/// the cheapest pairs, let them move again, and keep the result if it is better.
class SwapSearch {
public:
    /// Starts from the bench's trial, and first splits clusters until there are `count`, as far as the points allow.
    /// With a patience of 0 that is all that it does.
    void start(Workbench& bench, std::uint32_t count, const Effort& effort);
    /// Call it whenever the bench is idle. Returns false when it is done, with the result in the trial.
    bool advance(Workbench& bench, const PointSet& points, Budget& budget);

    void transfer(Archive& archive);

private:
    enum class Step : std::uint32_t { grow, first_swap, rank, merge, duel, judge, done };

    std::uint32_t widest_breadth() const;
    void grow(Workbench& bench, const PointSet& points);
    void begin_swap(Workbench& bench, const PointSet& points);
    void merge_one(Workbench& bench, Budget& budget);
    void end_swap(Workbench& bench, const PointSet& points, bool succeeded);

    Step step_ = Step::done;
    Effort effort_{};
    std::uint32_t count_ = 0;
    std::uint32_t breadth_ = 0;
};

}  // namespace ambit::batch
