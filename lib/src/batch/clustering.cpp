#include "batch/clustering.hpp"

namespace ambit::batch {
namespace {

using Kind = Algorithm::Kind;

/// ART's choice parameter: of two boxes that hold a point, the smaller wins.
constexpr float choice_offset = 1e-3F;

}  // namespace

bool Clustering::is_by_nearest_centre() const {
    return config_.metric.has_means() && shapes.width() == 0 && member_owners.empty();
}

void Clustering::lay_out() {
    std::ranges::fill(table_.gain, 1.0F);
    const bool has_graph = config_.algorithm == geodesic;
    table_.build(has_graph ? members : centres, has_graph ? member_count : count, [](std::uint32_t) { return true; });
}

void Clustering::copy_from(const Clustering& other, std::span<const std::uint32_t> order) {
    count = static_cast<std::uint32_t>(order.size());
    for (std::uint32_t index = 0; index < count; ++index) {
        std::ranges::copy(other.centres[order[index]], centres[index].begin());
        std::ranges::copy(other.shapes[order[index]], shapes[index].begin());
    }
    member_count = other.member_count;
    std::ranges::copy(other.members.first(member_count), members.data());
    std::ranges::copy(other.paths.first(member_count), paths.data());
    std::ranges::copy(other.member_owners.first(member_count), member_owners.begin());
    neighbours = other.neighbours;
    noise_cost = other.noise_cost;
    greatest_box = other.greatest_box;
    whole_box = other.whole_box;
    lay_out();
}

template <class Visit>
void Clustering::for_each_cluster(const kernels::Rows& rows, Visit visit) const {
    const Tile tile(rows, channels(), config_.metric);
    for (std::uint32_t index = 0; index < count; ++index) {
        Lanes costs;
        if (config_.algorithm.kind == Kind::gk) {
            kernels::measure_to_ellipsoid(tile.block(), tile.size(), centres[index].data(), shapes[index].data(),
                                          costs.data());
        } else if (config_.algorithm.kind == Kind::art) {
            measure_to_box(tile, index, costs);
        } else if (member_count != 0) {
            measure_to_members(tile, index, costs);
        } else {
            tile.measure(centres[index].data(), costs.data());
        }
        visit(index, costs);
    }
}

/// With complement coding, ART's `|min(x, w)|` is `whole_box` less the box's size and the point's distance from it. So
/// this is one less its choice function.
void Clustering::measure_to_box(const Tile& tile, std::uint32_t index, Lanes& costs) const {
    const float* lows = shapes[index].data();
    const float* highs = lows + channels();
    kernels::measure_to_box(tile.block(), tile.size(), lows, highs, costs.data());
    float size = 0;
    for (std::size_t c = 0; c < channels(); ++c) size += highs[c] - lows[c];
    const float scale = 1 / (choice_offset + std::max(0.0F, whole_box - size));
    const float greatest = greatest_box;
    for (float& cost : std::span(costs).first(tile.size())) {
        const float penalty = size + cost <= greatest ? 0 : vigilance_penalty;
        cost = (choice_offset + cost) * scale + (cost > 0 ? penalty : 0);
    }
}

void Clustering::measure_to_members(const Tile& tile, std::uint32_t index, Lanes& costs) const {
    const bool is_nearest = config_.linkage == Linkage::nearest_member;
    costs.fill(is_nearest ? kernels::largest_float : 0);
    const auto owners = member_owners.first(member_count);
    const auto [first, last] = std::equal_range(owners.begin(), owners.end(), index);
    for (auto owner = first; owner != last; ++owner) {
        Lanes found;
        tile.measure(members[owner - owners.begin()].data(), found.data());
        std::transform(found.begin(), found.begin() + tile.size(), costs.begin(), costs.begin(),
                       [=](float own, float cost) { return is_nearest ? std::min(cost, own) : std::max(cost, own); });
    }
}

void Clustering::measure_along_paths(const float* point, float* costs, std::size_t stride) const {
    std::array<kernels::Match, neighbour_limit> matches;
    const auto entries =
        std::span(matches).first(kernels::nearest_few(table_, point, std::span(matches).first(neighbours)));
    for (kernels::Match& entry : entries) entry.distance = std::sqrt(entry.distance);
    for (std::uint32_t index = 0; index < count; ++index) {
        float length = kernels::largest_float;
        for (const kernels::Match& entry : entries)
            length = std::min(length, entry.distance + paths[entry.index][index]);
        costs[index * stride] = std::min(length * length, kernels::largest_float);
    }
}

void Clustering::match(const kernels::Rows& rows, std::uint32_t* indices, float* costs) const {
    if (is_by_nearest_centre()) {
        kernels::nearest(table_, rows, indices, costs);
        return;
    }
    if (config_.algorithm == geodesic) {
        for (std::size_t row = 0; row < rows.count; ++row) {
            std::array<float, method_context_limit> all;
            measure_along_paths(rows[row], all.data(), 1);
            indices[row] = static_cast<std::uint32_t>(std::min_element(all.begin(), all.begin() + count) - all.begin());
            costs[row] = all[indices[row]];
        }
        return;
    }
    std::fill_n(indices, rows.count, 0);
    std::fill_n(costs, rows.count, kernels::largest_float);
    for_each_cluster(rows, [&](std::uint32_t index, const Lanes& found) {
        for (std::size_t row = 0; row < rows.count; ++row) {
            indices[row] = found[row] < costs[row] ? index : indices[row];
            costs[row] = std::min(costs[row], found[row]);
        }
    });
}

void Clustering::measure(const kernels::Rows& rows, float* columns) const {
    if (is_by_nearest_centre()) {
        std::array<std::uint32_t, kernels::tile_rows> indices;
        Lanes costs;
        kernels::nearest(table_, rows, indices.data(), costs.data(), columns);
    } else if (config_.algorithm == geodesic) {
        for (std::size_t row = 0; row < rows.count; ++row)
            measure_along_paths(rows[row], columns + row, detail::column_pitch);
    } else {
        for_each_cluster(rows, [&](std::uint32_t index, const Lanes& found) {
            std::copy_n(found.begin(), rows.count, columns + index * detail::column_pitch);
        });
    }
}

void Clustering::measure(const float* point, float* costs) const {
    if (is_by_nearest_centre()) return kernels::distances_by_present(table_, point, costs);
    if (config_.algorithm == geodesic) return measure_along_paths(point, costs, 1);
    for_each_cluster({point, 1, channels()}, [&](std::uint32_t index, const Lanes& found) { costs[index] = found[0]; });
}

float Clustering::distance(const float* point, std::uint32_t index, float cost) const {
    if (config_.algorithm.kind == Kind::art) {
        cost = 0;
        for (std::size_t c = 0; c < channels(); ++c)
            cost += (point[c] - centres[index][c]) * (point[c] - centres[index][c]);
    }
    return shapes.width() != 0 || config_.algorithm == geodesic ? std::sqrt(cost) : distance_of(config_.metric, cost);
}

void Clustering::transfer(Archive& archive) {
    archive.bounded(count, config_.capacity());
    archive.bounded(member_count, member_owners.size());
    archive.bounded(neighbours, neighbour_limit);
    archive(noise_cost, greatest_box, whole_box, centres.first(count), shapes.first(count), members.first(member_count),
            member_owners.first(member_count));
    for (std::uint32_t member = 0; member < member_count && paths.width() != 0; ++member)
        archive(paths[member].first(count));
    if (archive.is_loading()) lay_out();
}

bool Clustering::is_sound() const {
    const auto is_bounded = [](float value) { return std::abs(value) <= 1e17F; };
    const bool has_graph = config_.algorithm != geodesic || count == 0 || (member_count != 0 && neighbours != 0);
    return has_graph && std::ranges::all_of(centres.first(count), is_bounded) &&
           std::ranges::all_of(shapes.first(count), is_bounded) &&
           std::ranges::all_of(members.first(member_count), is_bounded) &&
           std::ranges::all_of(paths.first(member_count), is_size) &&
           std::ranges::is_sorted(member_owners.first(member_count)) &&
           std::ranges::all_of(std::array{noise_cost, greatest_box, whole_box}, is_size);
}

}  // namespace ambit::batch
