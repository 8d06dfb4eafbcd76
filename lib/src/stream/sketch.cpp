// Each point caches the cost of its cheapest merge. Points only grow heavier, so the cache is a lower bound: the least
// one is checked when it is needed, and nothing has to be updated when a neighbour changes.

#include "stream/sketch.hpp"

#include <numeric>

#include "kernels/ward.hpp"

namespace ambit::stream {
namespace {

/// A newcomer has cached costs checked until one has risen by less than this factor, or this many were.
constexpr float tolerated_rise = 2;
constexpr int most_checks = 2;

}  // namespace

double Sketch::weight_of(Slot owner) const {
    double sum = 0;
    for (const std::uint32_t point : members(owner)) sum += weights[point];
    return sum;
}

void Sketch::insert(Slot owner, const float* row, float weight, std::span<const float> gains, const float* original) {
    const std::span<std::uint8_t> own_gaps = gaps[capacity()];
    std::ranges::fill(own_gaps, 0);
    for (std::size_t c = 0; original != nullptr && c < points.width(); ++c) {
        if (!std::isnan(original[c])) continue;
        own_gaps[c / 8] |= static_cast<std::uint8_t>(1U << (c % 8));
        has_gaps_ = 1;
    }

    const kernels::Match partner = partner_of(owner, row, weight, kernels::no_point, gains);
    std::uint32_t point = size_;
    if (size_ < capacity()) {
        // Places not yet in use wait behind the last context, as if one more owned them.
        by_owner[size_++] = point;
        give(point, static_cast<Slot>(owner_starts.size() - 1), owner);
    } else if (const auto pair = pair_cheaper_than(partner.distance, gains)) {
        point = pair->second;
        join(pair->first, points[point].data(), weights[point], point);
        give(point, owners[point], owner);
    } else {
        return join(partner.index, row, weight, capacity());
    }
    std::copy_n(row, points.width(), points[point].begin());
    std::ranges::copy(own_gaps, gaps[point].begin());
    weights[point] = weight;
    merge_costs[point] = partner.distance;
    owners[point] = static_cast<std::uint16_t>(owner);
    labels[point] = batch::no_label;
}

kernels::Match Sketch::partner_of(Slot owner, const float* row, float weight, std::uint32_t self,
                                  std::span<const float> gains) const {
    return kernels::cheapest_partner(points, weights.data(), members(owner), {row, weight, self, gains.data()});
}

std::optional<batch::Pair> Sketch::pair_cheaper_than(float cost, std::span<const float> gains) {
    std::optional<batch::Pair> found;
    // A context's first point has no partner, and must get a place however long that takes.
    for (int checks = 0; cost > least_cost_ || cost == kernels::infinity; ++checks) {
        if (checks >= most_checks && cost != kernels::infinity) break;
        const kernels::Match cached = kernels::least_of(merge_costs);
        least_cost_ = cached.distance;
        if (cached.distance == kernels::infinity) {
            // Only after contexts were joined can all points think that they are alone.
            std::ranges::fill(merge_costs, 0.0F);
            continue;
        }
        if (cost <= least_cost_) break;
        const std::uint32_t point = cached.index;
        const kernels::Match partner = partner_of(owners[point], points[point].data(), weights[point], point, gains);
        merge_costs[point] = partner.distance;
        if (partner.distance < cost) {
            cost = partner.distance;
            found = {point, partner.index, cost};
        }
        if (cost / tolerated_rise <= least_cost_) break;
    }
    return found;
}

const float* Sketch::known_part(std::uint32_t point, std::span<float> to) const {
    for (std::size_t c = 0; c < to.size(); ++c) to[c] = lacks(point, c) ? std::nanf("") : points[point][c];
    return to.data();
}

void Sketch::join(std::uint32_t point, const float* row, float weight, std::size_t gaps_row) {
    const double share = weight / (double{weights[point]} + weight);
    const double blur_per_square = share * weights[point];
    float* position = points[point].data();
    double* blur = blurs[owners[point]].data();
    for (std::size_t c = 0; c < points.width(); ++c) {
        if (has_gaps() && lacks(point, c) != lacks(gaps_row, c)) {
            // A real value replaces a stand-in.
            position[c] = lacks(point, c) ? row[c] : position[c];
            continue;
        }
        const double step = double{row[c]} - position[c];
        blur[c] += blur_per_square * step * step;
        position[c] = static_cast<float>(position[c] + share * step);
    }
    for (std::size_t i = 0; i < gaps.width(); ++i) gaps[point][i] &= gaps[gaps_row][i];
    weights[point] += weight;
}

void Sketch::give(std::uint32_t point, Slot from, Slot to) {
    if (from == to) return;
    const auto place_in = [&](Slot owner) {
        const auto end = owner + 1 < owner_starts.size() ? owner_starts[owner + 1] : size_;
        return std::lower_bound(by_owner.begin() + owner_starts[owner], by_owner.begin() + end, point);
    };
    const auto old_place = place_in(from);
    const auto new_place = place_in(to);
    if (from < to) {
        *std::copy(old_place + 1, new_place, old_place) = point;
        for (Slot owner = from + 1; owner <= to; ++owner) --owner_starts[owner];
    } else {
        std::copy_backward(new_place, old_place, old_place + 1);
        *new_place = point;
        for (Slot owner = to + 1; owner <= from; ++owner) ++owner_starts[owner];
    }
}

void Sketch::move_point(std::uint32_t from, std::uint32_t to) {
    if (from == to) return;
    std::ranges::copy(points[from], points[to].begin());
    std::ranges::copy(gaps[from], gaps[to].begin());
    weights[to] = weights[from];
    merge_costs[to] = merge_costs[from];
    owners[to] = owners[from];
}

void Sketch::reindex() {
    std::ranges::fill(owner_starts, 0U);
    for (const std::uint16_t owner : owners.first(size_)) ++owner_starts[owner];
    std::partial_sum(owner_starts.begin(), owner_starts.end(), owner_starts.begin());
    for (std::uint32_t point = size_; point-- > 0;) by_owner[--owner_starts[owners[point]]] = point;
}

void Sketch::follow(std::span<const float> gains) {
    float least_ratio = 1;
    for (std::size_t c = 0; c < gains.size(); ++c) {
        cost_gains[c] = std::max(cost_gains[c], gains[c]);
        if (cost_gains[c] > 0) least_ratio = std::min(least_ratio, gains[c] / cost_gains[c]);
    }
    if (least_ratio > 0.8F) return;
    scale_costs(least_ratio * least_ratio);
    std::ranges::copy(gains, cost_gains.begin());
}

void Sketch::scale_costs(float factor) {
    const auto scale = [factor](float& cost) {
        const float scaled = std::min(cost, kernels::largest_float) * factor;
        cost = scaled > 1e-30F ? scaled : 0;
    };
    std::ranges::for_each(merge_costs.first(size_), scale);
    scale(least_cost_);
}

void Sketch::calibrate(Slot owner, double weight) {
    const double factor = weight / weight_of(owner);
    for (const std::uint32_t point : members(owner)) {
        weights[point] = static_cast<float>(std::max(weights[point] * factor, 1e-6 * least_weight));
    }
    for (double& blur : blurs[owner]) blur *= factor;
}

void Sketch::fade(double factor) {
    const auto single = static_cast<float>(std::max(factor, 1e-12));
    for (float& weight : weights.first(size_)) weight = std::max(weight * single, 1e-6F * least_weight);
    for (double& blur : blurs.first(owner_starts.size() - 1)) blur = blur > 1e-200 ? blur * single : 0;
    scale_costs(single);
}

void Sketch::transfer(Archive& archive, const Ledger& ledger) {
    archive.bounded(size_, capacity());
    archive(points.first(size_), weights.first(size_), owners.first(size_), merge_costs.first(size_), least_cost_,
            cost_gains, has_gaps_);
    if (has_gaps()) archive(gaps.first(size_));
    ledger.for_each_live([&](Slot slot) { archive(blurs[slot]); });
}

bool Sketch::is_sound(const Ledger& ledger) const {
    bool sound =
        batch::is_within_limit(points.first(size_)) && least_cost_ >= 0 && std::ranges::all_of(cost_gains, is_size);
    for (std::uint32_t point = 0; point < size_; ++point) {
        sound = sound && weights[point] > 0 && is_size(weights[point]) && merge_costs[point] >= 0 &&
                owners[point] < ledger.capacity() && ledger.is_live(owners[point]);
    }
    ledger.for_each_live([&](Slot slot) { sound = sound && std::ranges::all_of(blurs[slot], is_size); });
    return sound;
}

}  // namespace ambit::stream
