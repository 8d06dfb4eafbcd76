#include "batch/census.hpp"

namespace ambit::batch {
namespace {

/// Groups are separated if their centres are this many summed deviations apart, along the line between them.
constexpr double separation = 2.5;
/// Fewer samples may be strays, which look separated from anything.
constexpr double least_samples = 8;
constexpr std::uint32_t most_exact_groups = 8;
/// Separated groups are the answer if they leave this share of the error, or if finer clusters lower its logarithm by
/// at most `most_structure` more than they would in Gaussians.
constexpr double negligible_error = 0.1;
constexpr double most_structure = 0.15;

/// A level's score is a logarithm of errors, less this times its squared count.
constexpr double price_per_square = 0.0005;
/// On few samples every cut lowers the error by chance too: about half of this over their number.
constexpr double chance_per_cluster = 8;
constexpr double head_start_of_one = 0.04;
/// The number in use gets this share of its score as a bonus, up to `greatest_loyalty`.
constexpr double loyalty = 0.15;
constexpr double greatest_loyalty = 0.08;

double dimensions_of(const Workbench& bench) {
    return static_cast<double>(
        std::max<std::ptrdiff_t>(1, std::ranges::count_if(bench.metric(), [](float gain) { return gain > 0; })));
}

/// In single precision, which is plenty here and takes less flash.
double rough_log(double value) { return std::log(static_cast<float>(std::clamp(value, 1e-37, 1e37))); }

/// The logarithm of the share of its error that a round Gaussian keeps when it is cut into `parts`. Many parts follow
/// Zador's law, `parts^(-2/dimensions)`; the shortfall of fewer is a fit to simulated quantisers.
double log_gaussian_error(double parts, double dimensions) {
    const double shortfall = std::min(1 + 0.45 * rough_log(dimensions), 2.5) * (1 - std::exp(-0.7 * rough_log(parts)));
    return (shortfall - 2 * rough_log(parts)) / dimensions;
}

/// Over how many channels the error within the clusters is spread, in effect. Scaling squeezes the channels in which
/// groups lie apart, so even round groups have fewer than all.
double dimensions_within(const Workbench& bench, const PointSet& points) {
    double sum = 0;
    double squares = 0;
    for (std::size_t c = 0; c < bench.metric().size(); ++c) {
        double error = 0;
        for (std::size_t point = 0; point < points.rows.count; ++point) {
            if (points.labels[point] >= bench.trial.count()) continue;
            const double offset = points.rows[point][c] - bench.trial.centres[points.labels[point]][c];
            error += points.rows.weights[point] * offset * offset;
        }
        error *= double{bench.metric()[c]} * bench.metric()[c];
        sum += error;
        squares += error * error;
    }
    return squares > 0 ? sum * sum / squares : 1;
}

/// The error with a single cluster.
double total_error(const Workbench& bench) {
    const Partition& partition = bench.trial;
    const double weight = partition.weight();
    double error = partition.error();
    for (std::size_t c = 0; c < bench.metric().size(); ++c) {
        double mean = 0;
        for (std::uint32_t i = 0; i < partition.count(); ++i) mean += partition[i].weight * partition.centres[i][c];
        for (std::uint32_t i = 0; i < partition.count(); ++i) {
            const double offset = (partition.centres[i][c] - mean / weight) * bench.metric()[c];
            error += partition[i].weight * offset * offset;
        }
    }
    return error;
}

std::uint32_t nearest_other(const Workbench& bench, std::uint32_t index) {
    std::uint32_t nearest = index;
    double least = std::numeric_limits<double>::infinity();
    for (std::uint32_t other = 0; other < bench.trial.count(); ++other) {
        const double distance =
            squared_distance(bench.trial.centres[index], bench.trial.centres[other], bench.metric());
        if (other == index || distance >= least) continue;
        nearest = other;
        least = distance;
    }
    return nearest;
}

/// The deviation of a cluster's members along the line to another centre, which is `distance` away.
double deviation_towards(const Workbench& bench, const PointSet& points, std::uint32_t index, std::uint32_t other,
                         double distance) {
    const std::span<const float> centre = bench.trial.centres[index];
    const std::span<const float> target = bench.trial.centres[other];
    const std::span<const float> gains = bench.metric();
    const double dimensions = dimensions_of(bench);
    double weight = 0;
    double error = 0;
    for (std::size_t point = 0; point < points.rows.count; ++point) {
        if (points.labels[point] != index) continue;
        double along = 0;
        for (std::size_t c = 0; c < gains.size(); ++c) {
            along +=
                (double{points.rows[point][c]} - centre[c]) * (double{target[c]} - centre[c]) * gains[c] * gains[c];
        }
        along /= distance;
        weight += points.rows.weights[point];
        error += points.rows.weights[point] * (along * along + points.stratum(point).blur / dimensions);
    }
    return weight > 0 ? std::sqrt(error / weight) : 0;
}

/// Many exact values side by side are the steps of a coarse sensor, not as many regimes. On meeting such a pair this
/// sets `step`, and from then on no two clusters count as narrower than that.
bool is_separated(const Workbench& bench, const PointSet& points, std::uint32_t index, double& step) {
    const Partition& partition = bench.trial;
    const std::uint32_t other = nearest_other(bench, index);
    if (std::max(partition[index].support, partition[other].support) >= sheltered_support) return true;
    const double squared = squared_distance(partition.centres[index], partition.centres[other], bench.metric());
    // The means of few samples in many channels lie apart by chance, the more so when a search has picked them.
    double chance = 0;
    for (const Cluster& cluster : {partition[index], partition[other]}) {
        const double samples = cluster.support * established_samples;
        if (!(samples >= least_samples)) return false;
        chance += 3 * cluster.error / cluster.weight / samples;
    }
    const double distance = std::sqrt(squared);
    double deviations = deviation_towards(bench, points, index, other, distance);
    if (separation * deviations > distance) return false;
    deviations += deviation_towards(bench, points, other, index, distance);
    if (step == 0 && partition.count() > most_exact_groups && deviations < 1e-3 * distance) step = distance;
    return squared > chance && std::sqrt(squared - chance) > separation * std::max(deviations, step);
}

void merge_with_labels(Partition& partition, const PointSet& points, const Pair& pair) {
    partition.merge(pair);
    const auto first = static_cast<std::uint16_t>(pair.first);
    const auto second = static_cast<std::uint16_t>(pair.second);
    const auto last = static_cast<std::uint16_t>(partition.count());
    for (std::uint16_t& label : points.labels) label = label == second ? first : label == last ? second : label;
}

}  // namespace

void Census::start(Workbench& bench, std::uint32_t present, double samples) {
    *this = {};
    present_ = present;
    samples_ = samples;
    finest_count_ = bench.trial.count();
    finest_error_ = bench.trial.error();
    total_error_ = total_error(bench);
    best_score_ = std::numeric_limits<double>::lowest();
    bench.best.copy_from(bench.trial);
    // Neighbouring stretches of a line can be 2 radii apart, and here they must be free to merge.
    bench.order_ranking(separation);
}

bool Census::advance(Workbench& bench, const PointSet& points, Budget& budget) {
    const std::uint32_t count = bench.trial.count();

    if (count > 1 && separated_ < count) {
        budget -= static_cast<Budget>(points.rows.count / 4);
        if (is_separated(bench, points, separated_, step_)) {
            ++separated_;
            return true;
        }
    } else if (count > 1 && groups_explain_all(bench, points)) {
        return false;
    }
    score_level(bench);
    separated_ = 0;
    auto pair = bench.cheapest_pair(budget);
    // The steps of a coarse sensor all seem to stand apart, which must not hide the groups that they form.
    if (!pair && step_ > 0) {
        pair = bench.cheapest_pair_now(kernels::infinity);
        bench.order_ranking(separation);
    }
    if (pair) {
        merge_with_labels(bench.trial, points, *pair);
    } else {
        bench.trial.copy_from(bench.best);
    }
    return pair.has_value();
}

void Census::score_level(Workbench& bench) {
    const std::uint32_t count = bench.trial.count();
    const double share_left = total_error_ > 0 ? std::max(bench.trial.error() / total_error_, 1e-12) : 1;
    const double gap = log_gaussian_error(count, dimensions_of(bench)) - rough_log(share_left);
    const double score = gap - (price_per_square * count + chance_per_cluster / samples_) * count +
                         (count == 1 ? head_start_of_one : 0) +
                         (count == present_ ? std::clamp(loyalty * gap, 0.0, greatest_loyalty) : 0);
    if (score < best_score_) return;
    best_score_ = score;
    bench.best.copy_from(bench.trial);
}

bool Census::groups_explain_all(const Workbench& bench, const PointSet& points) const {
    const double error = bench.trial.error();
    const double leniency = bench.trial.count() == present_ ? 2 : 1;
    // The finer clusters lie in the groups that have the error.
    double squares = 0;
    for (const Cluster& group : bench.trial.all()) squares += group.error * group.error;
    const double parts_per_group = 1 + (finest_count_ - bench.trial.count()) * squares / (error * error);
    const double chance = chance_per_cluster / 2 * finest_count_ / samples_;
    const double structure =
        log_gaussian_error(parts_per_group, dimensions_within(bench, points)) - rough_log(finest_error_ / error);
    return error <= negligible_error * leniency * total_error_ || structure - chance <= most_structure * leniency;
}

void Census::transfer(Archive& archive) {
    archive(present_, finest_count_, separated_, samples_, finest_error_, total_error_, best_score_, step_);
}

}  // namespace ambit::batch
