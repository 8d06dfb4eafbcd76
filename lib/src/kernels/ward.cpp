#include "kernels/ward.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ward.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambit::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE Vec add_scaled_square(Vec values, Vec query, Vec gains, Vec sum) {
    return add_square(hn::Mul(hn::Sub(values, query), gains), sum);
}

/// Lanes are members.
HWY_INLINE Vec narrow_distances(const Grid<float>& points, const std::uint32_t* members, const WardQuery& query) {
    const float* rows[lanes];
    AMBIT_UNROLL
    for (std::size_t i = 0; i < lanes; ++i) rows[i] = points[members[i]].data();
    Vec distances = splat(0);
    for_each_channel([&](std::size_t i) { return rows[i]; }, points.width(),
                     [&](std::size_t c, Vec values) HWY_ATTR {
                         distances = add_scaled_square(values, splat(query.row[c]), splat(query.gains[c]), distances);
                     });
    return distances;
}

/// Lanes are channels: a long row is read faster from one end to the other than in strips.
HWY_INLINE Vec wide_distances(const Grid<float>& points, const std::uint32_t* members, const WardQuery& query) {
    const std::size_t last = points.width() - lanes;
    const Vec last_gains =
        hn::IfThenZeroElse(hn::FirstN(floats, (lanes - last % lanes) % lanes), hn::LoadU(floats, query.gains + last));
    Vec distances = splat(0);
    for (std::size_t i = 0; i < lanes; ++i) {
        const float* row = points[members[i]].data();
        // Members lie scattered, so the hardware cannot guess which row comes next.
        const float* ahead = points[members[std::min(i + 3, lanes - 1)]].data();
        for (std::size_t c = 0; c < points.width(); c += block_centres) hwy::Prefetch(ahead + c);
        Vec sum =
            add_scaled_square(hn::LoadU(floats, row + last), hn::LoadU(floats, query.row + last), last_gains, splat(0));
        for (std::size_t c = 0; c < last; c += lanes) {
            sum = add_scaled_square(hn::LoadU(floats, row + c), hn::LoadU(floats, query.row + c),
                                    hn::LoadU(floats, query.gains + c), sum);
        }
        distances = hn::IfThenElse(hn::FirstN(floats, i), distances, hn::SumOfLanes(floats, sum));
    }
    return distances;
}

HWY_INLINE Vec distances_to(const Grid<float>& points, const std::uint32_t* members, const WardQuery& query) {
    return lanes > 1 && points.width() > lanes ? wide_distances(points, members, query)
                                               : narrow_distances(points, members, query);
}

void distances_to_points(const Grid<float>& points, std::uint32_t count, const float* row, const float* gains,
                         float* distances) {
    for (std::uint32_t first = 0; first < count; first += lanes) {
        std::uint32_t members[lanes];
        for (std::uint32_t i = 0; i < lanes; ++i) members[i] = std::min(first + i, count - 1);
        store_first(distances_to(points, members, {row, 0, no_point, gains}), floats, distances + first, count - first);
    }
}

HWY_INLINE void offer_members(const Grid<float>& points, const float* weights, const std::uint32_t* members,
                              const WardQuery& query, Least& least) {
    const Vec distances = distances_to(points, members, query);
    const auto whole_indices = hn::BitCast(integers, hn::LoadU(naturals, members));
    const Vec indices = hn::ConvertTo(floats, whole_indices);
    const Vec theirs = hn::GatherIndex(floats, weights, whole_indices);
    const Vec own = splat(query.weight);
    // The lighter weight times a share of at least a half: neither factor can underflow.
    const Vec factors = hn::Mul(hn::Min(own, theirs), hn::Div(hn::Max(own, theirs), hn::Add(own, theirs)));
    const Vec costs = hn::Min(hn::Mul(factors, distances), splat(largest_float));
    const Mask is_self = hn::Eq(indices, splat(static_cast<float>(query.self)));
    least.offer(hn::IfThenElse(is_self, splat(infinity), costs), indices);
}

Match cheapest_partner(const Grid<float>& points, const float* weights, std::span<const std::uint32_t> members,
                       const WardQuery& query) {
    Least least;
    least.index = splat(no_point);
    std::uint32_t padded[lanes];
    for (std::size_t first = 0; first < members.size(); first += lanes) {
        // Looking at a member twice does no harm, so the last vector overlaps, or repeats one.
        const std::uint32_t* batch = padded;
        if (members.size() >= lanes) {
            batch = members.data() + std::min(first, members.size() - lanes);
        } else {
            for (std::size_t i = 0; i < lanes; ++i) padded[i] = members[std::min(i, members.size() - 1)];
        }
        offer_members(points, weights, batch, query, least);
    }
    return least.across_lanes();
}

Match least_of(std::span<const float> values) {
    const std::size_t whole = values.size() / (4 * lanes) * (4 * lanes);
    const auto least_from = [&](std::size_t first) HWY_ATTR {
        const auto at = [&](std::size_t v) HWY_ATTR { return hn::LoadU(floats, values.data() + first + v * lanes); };
        return hn::Min(hn::Min(at(0), at(1)), hn::Min(at(2), at(3)));
    };
    // First the stretch that has it, so that most values cost no more than a minimum.
    Least stretches;
    for (std::size_t first = 0; first < whole; first += 4 * lanes)
        stretches.offer(least_from(first), splat_index(first));
    const std::size_t stretch = stretches.across_lanes().index;

    Least least;
    for (std::size_t first = stretch; first < std::min(stretch + 4 * lanes, whole); first += lanes)
        least.offer(hn::LoadU(floats, values.data() + first), indices_from(first));
    for (std::size_t i = whole; i < values.size(); ++i) least.offer(splat(values[i]), splat_index(i));
    return least.across_lanes();
}

}  // namespace
}  // namespace ambit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ambit::kernels {

HWY_EXPORT(cheapest_partner);
HWY_EXPORT(distances_to_points);
HWY_EXPORT(least_of);

Match cheapest_partner(const Grid<float>& points, const float* weights, std::span<const std::uint32_t> members,
                       const WardQuery& query) {
    return HWY_DYNAMIC_DISPATCH(cheapest_partner)(points, weights, members, query);
}

void distances_to_points(const Grid<float>& points, std::uint32_t count, const float* row, const float* gains,
                         float* distances) {
    HWY_DYNAMIC_DISPATCH(distances_to_points)(points, count, row, gains, distances);
}

Match least_of(std::span<const float> values) { return HWY_DYNAMIC_DISPATCH(least_of)(values); }

}  // namespace ambit::kernels
#endif
