#pragma once

#include <random>

#include "cli/followers.hpp"
#include "cli/plot/timeline.hpp"
#include "common/model_file.hpp"

namespace ambit::cli {

/// A sample or a centroid, in raw units.
using Spot = std::vector<float>;

/// What a picture needs of a table, in memory that does not grow with its rows.
class Scene {
public:
    /// Some samples of one context, chosen at random, so that a rare one is seen too.
    struct Cloud {
        std::uint64_t samples = 0;
        std::vector<Spot> spots;
    };

    /// Keeps a reference to the model, which assigns the rows.
    Scene(const Model& model, bool wants_memberships);

    /// Returns how many were rejected.
    std::uint64_t take(const Block& block);

    /// `no_context` has the outliers.
    const std::map<ContextId, Cloud>& clouds() const { return clouds_; }
    /// The moments and their axis: in time if there are stamps and they never go back, and else in rows.
    std::pair<std::vector<Moment>, Axis> timeline() const;

private:
    void keep(ContextId id, std::span<const float> sample);
    Moment& moment_for(const Block& run, std::size_t i);

    const Model& model_;
    bool wants_memberships_;
    Followers followers_;
    std::size_t spots_per_cloud_;
    std::map<ContextId, Cloud> clouds_;
    std::mt19937_64 random_;

    std::uint64_t rows_ = 0;
    /// A power of two.
    std::uint64_t rows_per_moment_ = 1;
    std::vector<Moment> moments_;
    /// The first stamp of each moment.
    std::vector<double> times_;
    double last_time_ = 0;
};

/// Follows the centroids while a model learns.
class Trails final : public Listener {
public:
    void on_codebook(const Codebook& codebook, std::uint64_t first_sample) override;

    /// Those of the contexts that have not retired, from their births on.
    std::map<ContextId, std::vector<Spot>> by_context;

private:
    std::uint64_t due_at_ = 0;
};

}  // namespace ambit::cli
