#pragma once

#include <optional>

#include "batch/partition.hpp"
#include "batch/random.hpp"
#include "batch/tracker.hpp"
#include "kernels/fuzzy.hpp"

namespace ambit::batch {

/// Clusters this many times their summed radii apart are different regimes, however light one of them is.
inline constexpr float surviving_radii = 1.8F;

/// Where solvers work: the best partition so far, a trial, and the long jobs on them, done in slices.
///
/// A solver only decides what comes next. It edits the trial, orders a job, and is asked again when the bench is no
/// longer busy. So all solvers are resumable, and none holds more than a few numbers.
class Workbench : private detail::WorkbenchMemory {
public:
    enum class Job : std::uint32_t {
        lloyd,       ///< Moves the trial's centres to their means, pass after pass.
        duel,        ///< One such pass, which measures the best partition on the very same points.
        fuzzy,       ///< Moves the trial's centres to their fuzzy means, pass after pass.
        fuzzy_duel,  ///< Measures the fuzzy objective of both, and moves nothing.
        ranking,     ///< Finds each trial cluster's cost of merging, for `cheapest_pair`.
    };

    Workbench(const WorkbenchMemory& memory, const Config& config);

    Partition best;
    Partition trial;
    /// Set it before `begin` if the points hold still and the work is done at once. Lloyd's passes are then quicker.
    Tracker* tracker = nullptr;

    /// Empties both partitions, and fixes the metric for all that follows.
    void begin(std::span<const float> channel_gains);
    std::span<const float> metric() const { return gains; }
    bool is_fuzzy() const { return matcher_.is_fuzzy(); }

    /// Fewer passes are made if the objective stops falling.
    void order(Job job, std::uint32_t passes = 1);
    /// Lloyd's passes for a trial that is to beat the best. On points that hold still they end when it is out of reach.
    void order_chase(std::uint32_t passes);
    /// A duel with a best partition that this bench has measured. On points that hold still, that needs no pass.
    void order_rematch();
    bool is_busy() const { return passes_left_ != 0; }
    void work(const PointSet& points, Budget& budget);

    /// After a duel: the share of the best partition's objective that the trial saves.
    double gain() const;

    /// Adds up to `wanted` centres to the trial, at members of the clusters with a large error.
    std::uint32_t split(const PointSet& points, std::uint32_t wanted);
    /// Makes the trial clusters from `first` on dearer to merge, by a random factor, until the next pass. The cost of a
    /// merge ignores how the neighbours would move in, so without this most swaps would only undo their split.
    void favour_from(std::uint32_t first);
    /// Orders a ranking. Clusters `spared_radii` times their summed radii apart are not to be merged.
    void order_ranking(float spared_radii);
    /// After a ranking: the two trial clusters that are cheapest to merge. It spares those that stand apart, and finds
    /// none if all do.
    std::optional<Pair> cheapest_pair(Budget& budget);
    /// The same without a ranking, at once.
    std::optional<Pair> cheapest_pair_now(float spared_radii);
    /// Gives the nearest trial centre to the points that have come since the last pass.
    void label_newcomers(const PointSet& points);

    /// Shared with the stream model, which needs them only between slices.
    const kernels::Matcher& matcher() const { return matcher_; }
    const kernels::SumGrid& spare_grid() const { return sums; }

    void transfer_setup(Archive& archive) { archive(random_.state, gains); }
    void transfer_progress(Archive& archive);
    bool is_sound() const;

private:
    bool is_duel() const { return job_ == Job::duel || job_ == Job::fuzzy_duel; }
    bool is_fuzzy_job() const { return job_ == Job::fuzzy || job_ == Job::fuzzy_duel; }
    bool is_tracked() const { return detail::has_vectors && tracker != nullptr; }
    void lay_out(const Partition& partition);
    void start_pass();
    double measure(Partition& partition, const PointSet& points, std::size_t first, std::size_t count);
    void track(const PointSet& points);
    void draw_witnesses(Partition& partition, const PointSet& points);
    void finish_pass(const kernels::SumGrid& differences);
    void move_centres(const kernels::SumGrid& differences);
    std::optional<std::uint32_t> random_member(const PointSet& points, std::uint32_t index);
    void rank(Budget& budget);
    Pair partner_of(std::uint32_t index, double mean_error);

    kernels::Table table_;
    kernels::Pulls pulls_;
    kernels::Matcher matcher_;
    Random random_;

    Job job_ = Job::lloyd;
    // These two matter only with a tracker, so no snapshot holds them.
    bool has_split_ = false;
    bool is_chasing_ = false;
    std::uint32_t passes_left_ = 0;
    std::uint32_t cursor_ = 0;
    float spared_radii_ = 0;
    double trial_objective_ = 0;
    double best_objective_ = 0;
    double previous_objective_ = 0;
};

}  // namespace ambit::batch
