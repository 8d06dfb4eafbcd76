// The passes over the points. Splitting and merging clusters is in split_merge.cpp.

#include "batch/workbench.hpp"

#include "kernels/sums.hpp"

namespace ambit::batch {
namespace {

/// Passes stop when one lowers the objective by less than this share.
constexpr double convergence = 2e-4;

}  // namespace

Workbench::Workbench(const WorkbenchMemory& memory, const Config& config)
    : WorkbenchMemory(memory),
      best(best_memory),
      trial(trial_memory),
      table_(table_memory),
      pulls_(pull_memory, config.channels),
      matcher_(tile_memory, config),
      random_{config.seed} {}

void Workbench::begin(std::span<const float> channel_gains) {
    std::ranges::copy(channel_gains, gains.begin());
    best.clear();
    trial.clear();
    passes_left_ = 0;
    spared_radii_ = 0;
}

void Workbench::order(Job job, std::uint32_t passes) {
    job_ = job;
    passes_left_ = passes;
    previous_objective_ = std::numeric_limits<double>::max();
    start_pass();
}

void Workbench::work(const PointSet& points, Budget& budget) {
    if (job_ == Job::ranking) return rank(budget);
    // A point costs two to this power in scans. To divide 64 bits, a microcontroller would need a routine.
    const int doublings = (is_duel() ? 1 : 0) + (is_fuzzy_job() ? 1 : 0);
    const auto affordable = static_cast<std::uint64_t>(budget >> doublings) | (kernels::tile_rows - 1);
    const auto count = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(affordable + 1, points.rows.count - std::min<std::size_t>(cursor_, points.rows.count)));
    trial_objective_ += measure(trial, points, cursor_, count);
    if (is_duel()) best_objective_ += measure(best, points, cursor_, count);
    budget -= (Budget{count} << doublings) + 1;
    cursor_ += count;
    if (cursor_ >= points.rows.count) finish_pass();
}

double Workbench::gain() const { return best_objective_ > 0 ? 1 - trial_objective_ / best_objective_ : 0; }

void Workbench::label_newcomers(const PointSet& points) {
    lay_out(trial);
    for (std::size_t point = 0; point < points.rows.count; ++point) {
        if (points.labels[point] < trial.count()) continue;
        points.labels[point] =
            static_cast<std::uint16_t>(kernels::nearest_by_present(table_, points.rows[point]).index);
    }
}

void Workbench::lay_out(const Partition& partition) {
    std::ranges::copy(gains, table_.gain.begin());
    table_.build(partition.centres, partition.count(), [](std::uint32_t) { return true; });
}

void Workbench::start_pass() {
    cursor_ = 0;
    trial_objective_ = best_objective_ = 0;
    std::ranges::fill(sums.first(trial.capacity()), 0.0);
    pulls_.clear();
    if (job_ == Job::ranking) return;
    std::ranges::fill(trial.all(), Cluster{});
    if (is_duel()) std::ranges::fill(best.all(), Cluster{});
}

double Workbench::measure(Partition& partition, const PointSet& points, std::size_t first, std::size_t count) {
    lay_out(partition);
    const bool is_trial = &partition == &trial;
    double objective = 0;
    for (const std::size_t end = first + count; first < end; first += kernels::tile_rows) {
        const kernels::Rows tile = points.rows.slice(first, std::min(kernels::tile_rows, end - first));
        std::uint32_t indices[kernels::tile_rows];
        float distances[kernels::tile_rows];
        float fuzzy_errors[kernels::tile_rows];
        if (is_fuzzy_job()) {
            matcher_.match(table_, tile, indices, distances, 0, fuzzy_errors);
        } else {
            kernels::nearest(table_, tile, indices, distances);
        }
        for (std::size_t i = 0; i < tile.count; ++i) {
            Cluster& cluster = partition[indices[i]];
            const float weight = tile.weights[i];
            const Stratum& stratum = points.stratum(first + i);
            distances[i] = std::min(kernels::largest_float, distances[i]);
            const double error = double{weight} * (double{distances[i]} + stratum.blur);
            cluster.weight += weight;
            cluster.error += error;
            cluster.support += weight * stratum.support;
            objective += is_fuzzy_job() ? double{weight} * fuzzy_errors[i] : error;
            // The chance makes the next split of this cluster differ from one that failed.
            const float score = weight * distances[i] * random_.uniform();
            if (score > cluster.witness_score) {
                cluster.witness_score = score;
                cluster.witness = static_cast<std::uint32_t>(first + i);
            }
            if (is_trial) points.labels[first + i] = static_cast<std::uint16_t>(indices[i]);
        }
        if (is_trial) kernels::add_differences(tile, indices, trial.centres, sums);
        if (job_ == Job::fuzzy) matcher_.pull(table_, tile, 0, pulls_);
    }
    return objective;
}

void Workbench::finish_pass() {
    if (job_ != Job::fuzzy_duel) move_centres();
    if (!is_fuzzy_job()) trial_objective_ = trial.error();
    const bool has_converged = trial_objective_ >= previous_objective_ * (1 - convergence);
    previous_objective_ = trial_objective_;
    passes_left_ = has_converged ? 0 : passes_left_ - 1;
    if (is_busy()) start_pass();
}

void Workbench::move_centres() {
    for (std::uint32_t index = 0; index < trial.count(); ++index) {
        Cluster& cluster = trial[index];
        if (cluster.weight <= 0 || cluster.support >= sheltered_support) continue;
        const bool follows_pull = job_ == Job::fuzzy && pulls_.is_own(index, cluster.weight);
        const std::span<float> centre = trial.centres[index];
        const double per_weight = 1 / cluster.weight;
        double moved = 0;
        for (std::size_t c = 0; c < centre.size(); ++c) {
            const double to_mean = sums[index][c] * per_weight;
            moved += to_mean * gains[c] * to_mean * gains[c];
            const double mean = centre[c] + to_mean;
            centre[c] = static_cast<float>(follows_pull ? pulls_.mean(index, c, centre[c], gains[c], mean) : mean);
        }
        cluster.error = std::max(0.0, cluster.error - cluster.weight * moved);
    }
}

void Workbench::transfer_progress(Archive& archive) {
    best.transfer(archive);
    trial.transfer(archive);
    archive(job_, passes_left_, cursor_, spared_radii_, trial_objective_, best_objective_, previous_objective_,
            sums.first(trial.count()));
    pulls_.for_each_sum(trial.count(), [&](float& sum) { archive(sum); });
}

bool Workbench::is_sound() const {
    return job_ <= Job::ranking && (is_fuzzy() || !is_fuzzy_job()) && trial.count() != 0 &&
           (!is_duel() || best.count() != 0) && best.is_sound() && trial.is_sound() &&
           std::ranges::all_of(sums.first(trial.count()), [](double sum) { return std::isfinite(sum); });
}

}  // namespace ambit::batch
