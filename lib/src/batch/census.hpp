#pragma once

#include "batch/workbench.hpp"

namespace ambit::batch {

/// Finds the number of clusters, by merging a fine partition down pair by pair and judging every level.
///
/// Where the points fall into separated groups with no structure of their own, the answer is those groups. Real logs
/// seldom do. Then it is the level whose error lies farthest below that of a single round Gaussian cut into as many
/// parts, less a price for each part.
class Census {
public:
    /// How many clusters to start from: each of a dozen samples at least.
    static std::uint32_t finest_count(std::uint32_t most, double samples) {
        return static_cast<std::uint32_t>(std::min<double>(most, samples / 12));
    }

    /// Starts from the bench's trial, just measured. `present` is the number in use now, which is kept unless another
    /// is clearly better; `samples` is how many the points stand for.
    void start(Workbench& bench, std::uint32_t present, double samples);
    /// Call it whenever the bench is idle. Returns false when it is done, with the result in the trial.
    bool advance(Workbench& bench, const PointSet& points, Budget& budget);

    void transfer(Archive& archive);

private:
    void score_level(Workbench& bench);
    bool groups_explain_all(const Workbench& bench, const PointSet& points) const;

    std::uint32_t present_ = 0;
    std::uint32_t finest_count_ = 0;
    /// How many clusters of this level are known to be separated from their nearest.
    std::uint32_t separated_ = 0;

    double samples_ = 0;
    double finest_error_ = 0;
    double total_error_ = 0;
    double best_score_ = 0;
    /// The resolution of a coarse sensor, or 0.
    double step_ = 0;
};

}  // namespace ambit::batch
