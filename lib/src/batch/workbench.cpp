// The passes over the points. Splitting and merging clusters is in split_merge.cpp.

#include "batch/workbench.hpp"

#include "kernels/sums.hpp"

namespace ambit::batch {
namespace {

/// Passes stop when one lowers the objective by less than this share.
constexpr double convergence = 2e-4;
/// All further passes seldom gain as much as this many like the last.
constexpr double hoped_passes = 3;

/// Picks a member of each cluster that adds much to its error. The chance in it makes a split differ from one that
/// failed. It has no branch, since no CPU could guess them.
class WitnessDraw {
public:
    explicit WitnessDraw(Random& random) : luck_(static_cast<std::uint32_t>(random.next() >> 32)) {}

    void offer(Cluster& cluster, std::size_t point, float error) {
        luck_ += 0x9E3779B9;
        // Floats that are not negative are in the order of their bits.
        const auto score = std::bit_cast<std::uint32_t>(error * (static_cast<float>(luck_ >> 8) * 0x1p-24F));
        const auto highest = std::bit_cast<std::uint32_t>(cluster.witness_score);
        cluster.witness ^= (cluster.witness ^ static_cast<std::uint32_t>(point)) & (0U - (score > highest ? 1U : 0U));
        cluster.witness_score = std::bit_cast<float>(std::max(score, highest));
    }

private:
    std::uint32_t luck_;
};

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
    if (!is_tracked()) return;
    tracker->forget();
    has_split_ = false;
}

void Workbench::order(Job job, std::uint32_t passes) {
    job_ = job;
    is_chasing_ = false;
    passes_left_ = passes;
    previous_objective_ = std::numeric_limits<double>::max();
    start_pass();
}

void Workbench::order_chase(std::uint32_t passes) {
    order(Job::lloyd, passes);
    is_chasing_ = true;
}

void Workbench::order_rematch() {
    if (!is_tracked()) return order(Job::duel);
    best_objective_ = best.error();
}

void Workbench::work(const PointSet& points, Budget& budget) {
    if (job_ == Job::ranking) return rank(budget);
    if (job_ == Job::lloyd && is_tracked()) {
        budget -= static_cast<Budget>(points.rows.count);
        return track(points);
    }
    // A point costs two to this power in scans. To divide 64 bits, a microcontroller would need a routine.
    const int doublings = (is_duel() ? 1 : 0) + (is_fuzzy_job() ? 1 : 0);
    const auto affordable = static_cast<std::uint64_t>(budget >> doublings) | (kernels::tile_rows - 1);
    const auto count = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(affordable + 1, points.rows.count - std::min<std::size_t>(cursor_, points.rows.count)));
    trial_objective_ += measure(trial, points, cursor_, count);
    if (is_duel()) best_objective_ += measure(best, points, cursor_, count);
    budget -= (Budget{count} << doublings) + 1;
    cursor_ += count;
    if (cursor_ >= points.rows.count) finish_pass(sums);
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
    sums.clear(trial.capacity());
    pulls_.clear();
    if (job_ == Job::ranking) return;
    std::ranges::fill(trial.all(), Cluster{});
    if (is_duel()) std::ranges::fill(best.all(), Cluster{});
}

double Workbench::measure(Partition& partition, const PointSet& points, std::size_t first, std::size_t count) {
    lay_out(partition);
    const bool is_trial = &partition == &trial;
    WitnessDraw draw(random_);
    double objective = 0;
    for (const std::size_t end = first + count; first < end; first += kernels::tile_rows) {
        const kernels::Rows tile = points.rows.slice(first, std::min(kernels::tile_rows, end - first));
        std::uint32_t indices[kernels::tile_rows];
        float distances[kernels::tile_rows];
        float fuzzy_errors[kernels::tile_rows];
        if (is_fuzzy_job()) {
            matcher_.match(table_, tile, indices, distances, 0, fuzzy_errors);
            objective +=
                kernels::total_of(tile.count, [&](auto i) { return double{tile.weights[i]} * fuzzy_errors[i]; });
        } else {
            kernels::nearest(table_, tile, indices, distances);
        }
        Cluster* const clusters = partition.all().data();
        for (std::size_t i = 0; i < tile.count; ++i) {
            Cluster& cluster = clusters[indices[i]];
            const float weight = tile.weights[i];
            const Stratum stratum = points.stratum(first + i);
            const float distance = std::min(kernels::largest_float, distances[i]);
            cluster.weight += weight;
            cluster.error += double{weight} * (double{distance} + stratum.blur);
            cluster.support += weight * stratum.support;
            draw.offer(cluster, first + i, std::min(kernels::largest_float, weight * distance));
        }
        if (is_trial) {
            std::copy_n(indices, tile.count, &points.labels[first]);
            kernels::add_differences(tile, indices, trial.centres, sums);
        }
        if (job_ == Job::fuzzy) matcher_.pull(table_, tile, 0, pulls_);
    }
    return objective;
}

void Workbench::track(const PointSet& points) {
    lay_out(trial);
    tracker->follow(table_, trial.centres, points);
    for (std::uint32_t index = 0; index < trial.count(); ++index) {
        trial[index].weight = tracker->weight(index);
        trial[index].error = tracker->error(index);
        trial[index].support = kernels::saturated(tracker->support(index));
    }
    // Should this swap fail, the next starts from the best again, which the points will not be this close to.
    if (std::exchange(has_split_, false)) draw_witnesses(best, points);
    finish_pass(tracker->sums);
}

void Workbench::draw_witnesses(Partition& partition, const PointSet& points) {
    const std::span<Cluster> clusters = partition.all();
    for (Cluster& cluster : clusters) cluster.witness_score = 0;
    WitnessDraw draw(random_);
    const float* distances = tracker->distances.data();
    Cluster none{};
    for (std::size_t point = 0; point < points.rows.count; ++point) {
        const std::uint16_t label = points.labels[point];
        draw.offer(label < clusters.size() ? clusters[label] : none, point,
                   std::min(kernels::largest_float, points.rows.weights[point] * distances[point]));
    }
}

void Workbench::finish_pass(const kernels::SumGrid& differences) {
    if (job_ == Job::duel) best_objective_ = best.error();
    if (job_ != Job::fuzzy_duel) move_centres(differences);
    if (!is_fuzzy_job()) trial_objective_ = trial.error();
    const bool has_converged = trial_objective_ >= previous_objective_ * (1 - convergence);
    const double progress = std::exchange(previous_objective_, trial_objective_) - trial_objective_;
    const bool is_hopeless = is_tracked() && is_chasing_ && trial_objective_ - hoped_passes * progress > best.error();
    passes_left_ = has_converged || is_hopeless ? 0 : passes_left_ - 1;
    if (is_busy()) start_pass();
}

void Workbench::move_centres(const kernels::SumGrid& differences) {
    for (std::uint32_t index = 0; index < trial.count(); ++index) {
        Cluster& cluster = trial[index];
        if (cluster.weight <= 0 || cluster.support >= sheltered_support) continue;
        const bool follows_pull = job_ == Job::fuzzy && pulls_.is_own(index, cluster.weight);
        const std::span<float> centre = trial.centres[index];
        const double per_weight = 1 / cluster.weight;
        const double* difference = differences[index].data();
        const double moved = kernels::total_of(centre.size(), [&](std::size_t c) {
            const double to_mean = difference[c] * per_weight * gains[c];
            return to_mean * to_mean;
        });
        cluster.error = std::max(0.0, cluster.error - cluster.weight * moved);
        for (std::size_t c = 0; c < centre.size(); ++c) {
            const double mean = centre[c] + difference[c] * per_weight;
            centre[c] = static_cast<float>(follows_pull ? pulls_.mean(index, c, centre[c], gains[c], mean) : mean);
        }
    }
}

void Workbench::transfer_progress(Archive& archive) {
    best.transfer(archive);
    trial.transfer(archive);
    archive(job_, passes_left_, cursor_, spared_radii_, trial_objective_, best_objective_, previous_objective_);
    for (std::uint32_t index = 0; index < trial.count(); ++index) archive(sums[index]);
    pulls_.for_each_sum(trial.count(), [&](float& sum) { archive(sum); });
}

bool Workbench::is_sound() const {
    bool sound = job_ <= Job::ranking && (is_fuzzy() || !is_fuzzy_job()) && trial.count() != 0 &&
                 (!is_duel() || best.count() != 0) && best.is_sound() && trial.is_sound();
    for (std::uint32_t index = 0; index < trial.count(); ++index)
        sound = sound && std::ranges::all_of(sums[index], [](double sum) { return std::isfinite(sum); });
    return sound;
}

}  // namespace ambit::batch
