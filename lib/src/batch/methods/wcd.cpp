// WCD-FC, after Heo and Kim, "A New Clustering Method for Minimum Classification Error" (2014). The formulas are
// rebuilt from the paper's prose, and are in docs/methods.md.
//
// To the objective of fuzzy c-means it adds a cost for each pair of labelled points in a cluster. One of the two is
// always among a few hundred references, which stand for their classes, so a pass is linear in the points.

#include "batch/methods/fuzzy_pass.hpp"

namespace ambit::batch {
namespace {

/// What validation chooses from. The first is plain fuzzy c-means.
constexpr std::array<WcdConstants, 7> candidates{{{0, 0, 1, 1},
                                                  {1, 1, 2, 0.05F},
                                                  {4, 4, 2, 0.05F},
                                                  {16, 16, 2, 0.05F},
                                                  {4, 4, 0.5F, 0.5F},
                                                  {4, 0, 2, 1},
                                                  {0, 16, 1, 0.2F}}};
/// A candidate must make this share fewer errors than plain fuzzy c-means.
constexpr double least_gain = 0.02;

/// While constants are on trial, every other label is held out.
bool is_held_out(const Work& work, std::size_t point) { return work.is_validating != 0 && point % 2 != 0; }
bool is_known(const Work& work, std::size_t point) {
    return work.classes[point] != no_label && !is_held_out(work, point);
}

void pick_references(Work& work) {
    enum Column : std::uint8_t { weight, picks, picked_weight };
    const detail::LabelMemory& labels = work.label_memory;
    std::ranges::fill(labels.class_sums.first(work.class_count), 0.0);
    double total = 0;
    std::size_t known = 0;
    std::size_t classes = 0;
    for (std::uint32_t i = 0; i < work.in_use; ++i) {
        if (!is_known(work, i)) continue;
        classes += labels.class_sums[work.classes[i]][weight] == 0 ? 1 : 0;
        labels.class_sums[work.classes[i]][weight] += work.weights[i];
        total += work.weights[i];
        ++known;
    }
    work.reference_count = 0;
    for (std::uint32_t i = 0; i < work.in_use && work.reference_count < detail::reference_limit; ++i) {
        if (!is_known(work, i)) continue;
        const std::span<double> sums = labels.class_sums[work.classes[i]];
        if (known > detail::reference_limit && sums[picks] * static_cast<double>(classes) >= detail::reference_limit)
            continue;
        ++sums[picks];
        sums[picked_weight] += work.weights[i];
        labels.reference_points[work.reference_count++] = i;
    }
    for (std::uint32_t r = 0; r < work.reference_count; ++r) {
        const std::uint32_t point = labels.reference_points[r];
        const std::span<double> sums = labels.class_sums[work.classes[point]];
        labels.reference_weights[r] =
            kernels::saturated(work.spread * work.weights[point] / sums[picked_weight] * sums[weight] / total);
    }
    std::ranges::fill(labels.memberships.first(work.reference_count), 0.0F);
}

bool has_pair_costs(const Work& work) { return work.constants.alpha != 0 || work.constants.beta != 0; }
float* pair_costs(const Work& work) { return &work.columns[work.columns.size() / 2]; }

/// Adds to a tile's costs twice its pair costs, which is the slope of the objective.
void add_pair_costs(const Work& work, const kernels::Rows& rows, std::size_t first) {
    const detail::LabelMemory& labels = work.label_memory;
    const std::size_t cells = work.clustering.count * detail::column_pitch;
    std::fill_n(pair_costs(work), cells, 0.0F);
    if (!has_pair_costs(work)) return;

    Lanes classes{};
    for (std::size_t row = 0; row < rows.count; ++row)
        classes[row] = is_known(work, first + row) ? static_cast<float>(work.classes[first + row]) : -1;
    const auto per_width = [&](float width) { return kernels::saturated(1 / std::max(width * work.spread, 1e-30)); };
    const kernels::PairTerm term{work.constants.alpha, work.constants.beta, per_width(work.constants.s1),
                                 per_width(work.constants.s2)};
    const Tile tile(rows, work.channels(), euclidean);
    for (std::uint32_t r = 0; r < work.reference_count; ++r) {
        const std::uint32_t point = labels.reference_points[r];
        Lanes squares;
        tile.measure(work.values[point].data(), squares.data());
        kernels::add_pair_costs(term, rows.count, squares.data(), classes.data(), work.classes[point],
                                labels.strengths[r].first(work.clustering.count), pair_costs(work));
    }
    for (std::size_t cell = 0; cell < cells; ++cell) work.columns[cell] += 2 * pair_costs(work)[cell];
}

void keep_strengths(const Work& work, std::size_t count, std::size_t first) {
    for (std::size_t row = 0; row < count && !work.kept_strengths.empty(); ++row) {
        for (std::uint32_t index = 0; index < work.clustering.count; ++index)
            work.kept_strengths[(first + row) * work.config.capacity() + index] =
                work.columns[index * detail::column_pitch + row];
    }
}

class Wcd final : public Method {
    std::uint32_t seeded_attempts(const Work& work) const override {
        return work.config.wcd || work.class_count < 2 ? 0 : candidates.size() - 1;
    }
    /// The attempts differ in their constants alone.
    void seed(Work& work) const override { work.config.wcd ? work.seed(false) : work.take_searched(); }

    void begin(Work& work, bool is_final) const override {
        // A new regime must not wait for the pair costs, which the next refresh brings back.
        if (work.start == Start::search) {
            work.constants = candidates[0];
        } else if (work.config.wcd) {
            work.constants = *work.config.wcd;
        } else if (work.attempt == warm_attempt || work.start != Start::everything) {
            work.constants = work.chosen_constants;
        } else {
            work.constants = candidates[(work.attempt - searched_attempt) % candidates.size()];
        }
        work.is_validating =
            is_final || work.config.wcd || work.start != Start::everything || work.class_count < 2 ? 0 : 1;
        pick_references(work);
    }

    bool iterate(Work& work) const override {
        const detail::LabelMemory& labels = work.label_memory;
        const std::uint32_t count = work.clustering.count;
        for (std::uint32_t r = 0; r < work.reference_count; ++r) {
            for (std::uint32_t index = 0; index < count; ++index) {
                const float membership = labels.memberships[r][index];
                labels.strengths[r][index] =
                    membership > 1e-5F ? labels.reference_weights[r] * std::pow(membership, work.config.fuzziness) : 0;
            }
        }
        const double before = work.objective;
        std::uint32_t next = 0;
        float greatest_change = 0;
        const auto observe = [&](const kernels::Rows& tile, std::size_t first) {
            // The pass has counted each pair from both ends.
            for (std::size_t at = 0; at < count * detail::column_pitch; at += detail::column_pitch) {
                for (std::size_t row = 0; row < tile.count; ++row)
                    work.objective -= double{tile.weights[row]} * work.columns[at + row] * pair_costs(work)[at + row];
            }
            keep_strengths(work, tile.count, first);
            for (; next < work.reference_count && labels.reference_points[next] - first < tile.count; ++next) {
                for (std::uint32_t index = 0; index < count; ++index) {
                    const float strength =
                        work.columns[index * detail::column_pitch + labels.reference_points[next] - first];
                    const float change =
                        std::pow(strength, 1 / work.config.fuzziness) - labels.memberships[next][index];
                    // Half a step, or the memberships can swing to and fro.
                    labels.memberships[next][index] += work.iteration == 0 ? change : change / 2;
                    greatest_change = std::max(greatest_change, std::abs(change));
                }
            }
        };
        fuzzy_pass(
            work, [&](const kernels::Rows& tile, std::size_t first) { add_pair_costs(work, tile, first); }, observe);
        // Where the references are only a sample, exactness is no use.
        const bool is_close = work.in_use > detail::reference_limit && work.iteration > 1 &&
                              std::abs(before - work.objective) <= 1e-5 * before;
        return (work.move_centres() && greatest_change < 1e-4F) || is_close;
    }

    /// The held-out error of a linear classifier in each cluster: the nearest of its classes' means.
    double score(Work& work) const override {
        if (work.is_validating == 0) return work.objective;
        work.reassign();
        const detail::LabelMemory& labels = work.label_memory;
        // Each group of one cluster and class is known by its first reference.
        std::array<std::uint32_t, detail::reference_limit> leaders;
        std::array<float, detail::reference_limit> sizes{};
        std::size_t groups = 0;
        for (const std::uint32_t point : labels.reference_points.first(work.reference_count)) {
            const auto is_alike = [&](std::uint32_t other) {
                return work.owners[other] == work.owners[point] && work.classes[other] == work.classes[point];
            };
            const std::size_t group =
                std::find_if(leaders.begin(), leaders.begin() + groups, is_alike) - leaders.begin();
            if (group == groups)
                std::ranges::copy(work.values[leaders[groups++] = point], labels.group_means[group].begin());
            ++sizes[group];
            for (std::size_t c = 0; c < work.channels(); ++c)
                labels.group_means[group][c] += (work.values[point][c] - labels.group_means[group][c]) / sizes[group];
        }
        double errors = 0;
        for (std::uint32_t i = 1; i < work.in_use; i += 2) {
            std::pair<double, std::uint16_t> nearest(kernels::infinity, no_label);
            for (std::size_t group = 0; group < groups && work.classes[i] != no_label; ++group) {
                if (work.owners[leaders[group]] != work.owners[i]) continue;
                nearest = std::min(nearest, {squared_distance(work.values[i], labels.group_means[group], work.is_live),
                                             work.classes[leaders[group]]});
            }
            errors += nearest.second != work.classes[i] ? work.weights[i] : 0;
        }
        return errors * (work.constants == candidates[0] ? 1 - least_gain : 1);
    }

    void finish(Work& work) const override {
        if (work.start != Start::search) work.chosen_constants = work.constants;
    }

    Budget cost_of_pass(const Work& work) const override {
        return work.in_use *
               (3 + (has_pair_costs(work) ? 2 * Budget{work.reference_count} / std::max<Budget>(work.wanted, 16) : 0));
    }
};

constexpr Wcd method;

}  // namespace

constinit const Method& wcd_method = method;

}  // namespace ambit::batch
