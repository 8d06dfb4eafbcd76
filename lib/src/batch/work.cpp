#include "batch/work.hpp"

#include <numeric>

#include "kernels/sums.hpp"

namespace ambit::batch {
namespace {

/// Centres have stopped when their mean squared step is this share of the spread, which is near what floats can tell.
constexpr double stillness = 1e-11;

}  // namespace

Work::Work(const WorkMemory& memory, const Config& settings)
    : WorkMemory(memory),
      config(settings),
      space(geometry_memory.space, settings),
      clustering(geometry_memory.clustering, settings),
      bench(bench_memory, plain(settings, kmeans)),
      random{settings.seed} {}

void Work::load(std::uint32_t count, std::span<const float> given_scales) {
    std::ranges::copy(given_scales, scales.begin());
    size = in_use = count;
    unit_weight = std::reduce(weights.begin(), weights.begin() + size, 0.0) / size;
    for (float& weight : weights.first(size)) weight = static_cast<float>(std::max(weight / unit_weight, 1e-20));
    std::copy_n(weights.begin(), std::min<std::size_t>(size, search_weights.size()), search_weights.begin());
    space.fit(values, weights.first(size), scales, scatters, scratch[0]);

    const std::span<double> means = scratch[0];
    const std::span<double> mean_squares = scratch[1];
    std::ranges::fill(scratch.first(2), 0.0);
    class_count = 0;
    for (std::uint32_t i = 0; i < size; ++i) {
        for (std::size_t c = 0; c < channels(); ++c) {
            const double offset = double{values[i][c]} - values[0][c];
            means[c] += weights[i] * offset;
            mean_squares[c] += weights[i] * offset * offset;
        }
        if (classes[i] != no_label) class_count = std::max<std::uint32_t>(class_count, classes[i] + 1);
    }
    spread = 0;
    for (std::size_t c = 0; c < channels(); ++c) {
        spread += std::max(0.0, mean_squares[c] - means[c] * means[c] / size) / size;
        is_live[c] = mean_squares[c] > 0 ? 1 : 0;
    }
}

std::optional<std::uint32_t> Work::draw(bool is_uniform, std::uint32_t count) {
    const auto chance = [&](std::uint32_t i) {
        return costs[i] > 0 ? weights[i] * (is_uniform ? 1 : double{costs[i]}) : 0;
    };
    double total = 0;
    for (std::uint32_t i = 0; i < count; ++i) total += chance(i);
    double rest = total * (random.uniform() + 0x1p-24 * random.uniform());
    std::optional<std::uint32_t> drawn;
    for (std::uint32_t i = 0; i < count && rest >= 0; rest -= chance(i++)) {
        if (costs[i] > 0) drawn = i;
    }
    return drawn;
}

void Work::seed(bool is_uniform, float class_cost) {
    std::fill_n(costs.begin(), in_use, kernels::largest_float);
    for (clustering.count = 0; clustering.count < wanted; ++clustering.count) {
        const std::optional<std::uint32_t> drawn = draw(is_uniform, in_use);
        if (!drawn) break;
        std::ranges::copy(values[*drawn], clustering.centres[clustering.count].begin());
        Tile::cut(points(), channels(), [&](const kernels::Rows& rows, std::size_t first) {
            Lanes found;
            Tile(rows, channels(), config.metric).measure(values[*drawn].data(), found.data());
            for (std::size_t i = first; i < first + rows.count; ++i) {
                const bool differs = classes[i] != classes[*drawn] && std::max(classes[i], classes[*drawn]) != no_label;
                const float cost = found[i - first] + (differs ? class_cost : 0);
                owners[i] = cost <= costs[i] ? static_cast<std::uint16_t>(clustering.count) : owners[i];
                costs[i] = std::min(costs[i], cost);
            }
        });
    }
}

void Work::set_centres(const Grid<float>& centres, std::uint32_t count) {
    clustering.count = count;
    std::ranges::copy(centres.first(count), clustering.centres.data());
}

void Work::start_from(const Grid<float>& centres, std::uint32_t count) {
    set_centres(centres, count);
    if (tracker != nullptr) return;
    clustering.lay_out();
    Tile::cut(points(), channels(), [&](const kernels::Rows& tile, std::size_t first) {
        std::array<std::uint32_t, kernels::tile_rows> indices;
        kernels::nearest(clustering.table(), tile, indices.data(), &costs[first]);
        std::copy_n(indices.begin(), tile.count, &owners[first]);
    });
}

void Work::clear_sums() {
    clustering.lay_out();
    sums.clear(clustering.count);
    std::ranges::fill(masses, 0.0);
    objective = 0;
}

bool Work::take_owners(const kernels::Rows& tile, std::size_t first, const std::uint32_t* indices, const float* found) {
    std::uint32_t changes = 0;
    double total = 0;
    for (std::size_t i = 0; i < tile.count; ++i) {
        changes |= std::exchange(owners[first + i], static_cast<std::uint16_t>(indices[i])) ^ indices[i];
        costs[first + i] = found[i];
        masses[indices[i]] += tile.weights[i];
        total += double{tile.weights[i]} * found[i];
    }
    objective += total;
    kernels::add_differences(tile, indices, clustering.centres, sums);
    return changes != 0;
}

bool Work::reassign() {
    clear_sums();
    bool has_changed = false;
    Tile::cut(points(), channels(), [&](const kernels::Rows& tile, std::size_t first) {
        std::array<std::uint32_t, kernels::tile_rows> indices;
        Lanes found;
        clustering.match(tile, indices.data(), found.data());
        has_changed |= take_owners(tile, first, indices.data(), found.data());
    });
    return has_changed;
}

bool Work::follow() {
    if (tracker == nullptr) return reassign();
    clear_sums();
    const bool has_changed = tracker->follow(clustering.table(), clustering.centres, point_set());
    for (std::uint32_t index = 0; index < clustering.count; ++index) {
        masses[index] = tracker->weight(index);
        objective += tracker->error(index);
        std::ranges::copy(tracker->sums[index], sums[index].begin());
    }
    // An empty cluster is revived by the exact costs.
    if (std::ranges::min(masses.first(clustering.count)) == 0) reassign();
    return has_changed;
}

bool Work::move_centres() {
    const bool is_on_sphere = config.metric.kind == Metric::Kind::cosine && clustering.shapes.width() == 0;
    double moved = 0;
    for (std::uint32_t index = 0; index < clustering.count; ++index) {
        if (!(masses[index] > 0)) continue;
        const std::span<float> centre = clustering.centres[index];
        const std::span<double> mean = scratch[0];
        for (std::size_t c = 0; c < channels(); ++c) mean[c] = centre[c] + sums[index][c] / masses[index];
        const double length =
            is_on_sphere ? std::sqrt(std::transform_reduce(mean.begin(), mean.end(), mean.begin(), 0.0)) : 1;
        // Opposite directions have no mean direction.
        for (std::size_t c = 0; c < channels() && length > 1e-6; ++c) {
            if (!(std::abs(mean[c]) <= 1e16)) continue;
            const double step = std::exchange(centre[c], static_cast<float>(mean[c] / length)) - double{centre[c]};
            moved += step * step;
        }
    }
    return moved <= stillness * spread * clustering.count;
}

void Work::revive_empty() {
    for (std::uint32_t index = 0; index < clustering.count; ++index) {
        if (masses[index] > 0) continue;
        const auto dearest = std::max_element(costs.begin(), costs.begin() + in_use);
        if (!(*dearest > 1e-10 * spread)) break;
        std::ranges::copy(values[dearest - costs.begin()], clustering.centres[index].begin());
        *dearest = 0;
    }
}

void Work::clear_progress() {
    in_use = size;
    attempt = iteration = is_validating = reference_count = clustering.count = 0;
    objective = clustering.noise_cost = clustering.greatest_box = clustering.whole_box = 0;
    constants = {};
    std::fill_n(owners.begin(), size, no_label);
    if (config.algorithm.needs_labels()) std::ranges::fill(label_memory.class_costs.first(class_count), 0.0F);
}

void Work::transfer(Archive& archive) {
    archive.bounded(size, weights.size());
    archive.bounded(in_use, size);
    archive.bounded(wanted, config.capacity());
    archive.bounded(warm_count, config.capacity());
    archive.bounded(class_count, class_limit);
    archive.bounded(reference_count, label_memory.reference_points.size());
    archive(random.state, unit_weight, spread, attempt, iteration, objective, is_validating, scales, boosts,
            values.first(size), warm_centres.first(warm_count), weights.first(size),
            search_weights.first(std::min<std::size_t>(size, search_weights.size())), is_live, point_strata.first(size),
            classes.first(size), owners.first(size), warm_owners.first(size));
    archive(constants.alpha, constants.beta, constants.s1, constants.s2);
    for (Stratum& stratum : strata) archive(stratum.support);
    space.transfer(archive);
    clustering.transfer(archive);
    if (!config.algorithm.needs_labels()) return;
    if (class_count > config.fusion->classes) return archive.fail();
    archive(label_memory.class_costs.first(class_count), label_memory.reference_points.first(reference_count),
            label_memory.reference_weights.first(reference_count), label_memory.memberships.first(reference_count));
}

bool Work::is_sound() const {
    const auto is_weight = [](float weight) { return weight > 0 && weight <= 1e10F; };
    const auto is_class = [&](std::uint16_t label) { return label < class_count || label == no_label; };
    const auto is_reference = [&](std::uint32_t point) { return point < size && classes[point] != no_label; };
    return in_use != 0 && wanted != 0 && unit_weight > 0 && is_size(unit_weight) && is_size(spread) &&
           space.is_sound() && clustering.is_sound() &&
           std::ranges::all_of(values.first(size), [](float value) { return std::abs(value) <= 1e16F; }) &&
           std::ranges::all_of(weights.first(size), is_weight) && std::ranges::all_of(classes.first(size), is_class) &&
           std::ranges::all_of(boosts, [](float boost) { return boost >= 1; }) &&
           std::ranges::max(point_strata.first(size)) < strata.size() &&
           std::ranges::all_of(label_memory.reference_points.first(reference_count), is_reference);
}

}  // namespace ambit::batch
