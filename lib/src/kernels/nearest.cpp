#include "kernels/nearest.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/nearest.cpp"
#include <hwy/foreach_target.h>

#include "kernels/screen-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambit::kernels::HWY_NAMESPACE {
namespace {

// One row at a time: lanes are centres.

/// Calls `visit(first, distances)` for `vectors` vectors of centres from `first` on.
template <std::size_t vectors, class Visit>
HWY_INLINE void measure_row(const Table& table, const float* row, std::size_t first, Visit& visit) {
    Vec sums[vectors];
    AMBIT_UNROLL
    for (Vec& sum : sums) sum = splat(0);
    for (std::size_t c = 0; c < table.channels(); ++c) {
        if (std::isnan(row[c])) continue;
        const Vec value = splat(table.scaled(row[c], c));
        AMBIT_UNROLL
        for (std::size_t v = 0; v < vectors; ++v) {
            const Vec centres = hn::LoadU(floats, table.column(first + v * lanes) + c * block_centres);
            sums[v] = add_square(hn::Sub(value, centres), sums[v]);
        }
    }
    AMBIT_UNROLL
    for (std::size_t v = 0; v < vectors; ++v) visit(first + v * lanes, sums[v]);
}

/// Several sums at once hide the latency of each.
template <class Visit>
HWY_INLINE void measure_row(const Table& table, const float* row, Visit visit) {
    std::size_t first = 0;
    for (; first + 3 * lanes < table.count(); first += 4 * lanes) measure_row<4>(table, row, first, visit);
    for (; lanes > 1 && first + lanes < table.count(); first += 2 * lanes) measure_row<2>(table, row, first, visit);
    for (; first < table.count(); first += lanes) measure_row<1>(table, row, first, visit);
}

HWY_INLINE Match match_row(const Table& table, const float* row, float* columns) {
    Least least;
    measure_row(table, row, [&](std::size_t first, Vec distances) HWY_ATTR {
        least.offer(distances, indices_from(first));
        if (columns == nullptr) return;
        HWY_ALIGN float all[lanes];
        hn::Store(distances, floats, all);
        for (std::size_t i = 0; i < lanes; ++i) columns[(first + i) * detail::column_pitch] = all[i];
    });
    return least.across_lanes();
}

Match nearest_by_present(const Table& table, const float* row) { return match_row(table, row, nullptr); }

void distances_by_present(const Table& table, const float* row, float* distances) {
    measure_row(table, row, [&](std::size_t first, Vec found) HWY_ATTR {
        store_first(found, floats, distances + first, table.count() - first);
    });
}

std::size_t nearest_few(const Table& table, const float* row, std::span<Match> matches) {
    std::size_t count = 0;
    measure_row(table, row, [&](std::size_t first, Vec found) HWY_ATTR {
        const auto limit = [&] { return count < matches.size() ? infinity : matches.back().distance; };
        std::uint8_t bits[8] = {};
        hn::StoreMaskBits(floats, hn::Lt(found, splat(limit())), bits);
        HWY_ALIGN float distances[lanes];
        hn::Store(found, floats, distances);
        for (unsigned nearer = bits[0] | bits[1] << 8U; nearer != 0; nearer &= nearer - 1) {
            const std::size_t lane = std::countr_zero(nearer);
            if (!(distances[lane] < limit())) continue;
            std::size_t place = count < matches.size() ? count++ : count - 1;
            for (; place > 0 && distances[lane] < matches[place - 1].distance; --place)
                matches[place] = matches[place - 1];
            matches[place] = {static_cast<std::uint32_t>(first + lane), distances[lane]};
        }
    });
    return count;
}

bool nearest_of_row(const Table& table, const float* row, std::uint32_t& index, float& distance, float* columns) {
    std::uint32_t within_reach = 0;
    for (std::size_t c = 0; c < table.channels(); ++c) {
        within_reach += std::abs(row[c] - table.origin[c]) <= table.reach[c] ? 1 : 0;
    }
    const Match match = match_row(table, row, columns);
    index = match.index;
    distance = within_reach == table.channels() ? match.distance : not_a_number;
    return within_reach == table.channels();
}

// Many rows.

bool match_all(const Table& table, Request request, bool may_screen);

/// Measures all centres for those of the first `count` rows that the screen has left in doubt.
HWY_NOINLINE bool settle_doubts(const Table& table, const Request& request, std::size_t count) {
    std::uint32_t places[tile_rows];
    std::uint32_t chosen[tile_rows];
    std::size_t doubts = 0;
    for (std::uint32_t place = 0; place < std::min(count, request.rows.count); ++place) {
        places[doubts] = place;
        chosen[doubts] = request.chosen != nullptr ? request.chosen[place] : place;
        doubts += std::isnan(request.distances[place]) ? 1 : 0;
    }
    std::uint32_t indices[tile_rows];
    float distances[tile_rows];
    const bool all_within_reach =
        match_all(table, {request.rows.slice(0, doubts), indices, distances, nullptr, nullptr, chosen}, false);
    for (std::size_t i = 0; i < doubts; ++i) {
        request.indices[places[i]] = indices[i];
        request.distances[places[i]] = distances[i];
        if (request.leads != nullptr) request.leads[places[i]] = 0;
    }
    return all_within_reach;
}

template <std::size_t vectors>
HWY_INLINE bool match_tile(const Table& table, Request& request, bool may_screen) {
    const bool all_within_reach =
        may_screen ? screen_tile<vectors>(table, request) || settle_doubts(table, request, vectors * lanes)
                   : measure_tile<vectors>(table, request);
    request.skip(vectors * lanes);
    return all_within_reach;
}

bool match_all(const Table& table, Request request, bool may_screen) {
    bool all_within_reach = true;
    while (request.rows.count != 0) {
        const std::size_t vectors = vectors_for(request.rows.count, table.channels());
        if (vectors == 0) {
            all_within_reach &=
                nearest_of_row(table, request.row(0), *request.indices, *request.distances, request.columns);
            if (request.leads != nullptr) *request.leads = 0;
            request.skip(1);
        } else {
            all_within_reach &= vectors == 1 ? match_tile<1>(table, request, may_screen)
                                             : match_tile<tile_vectors>(table, request, may_screen);
        }
    }
    return all_within_reach;
}

bool nearest(const Table& table, const Rows& rows, std::uint32_t* indices, float* distances, float* columns) {
    if (rows.count == 1) return nearest_of_row(table, rows.values, *indices, *distances, columns);
    return match_all(table, {rows, indices, distances, columns}, table.is_screened() && columns == nullptr);
}

void nearest_with_leads(const Table& table, const Rows& rows, const std::uint32_t* chosen, std::uint32_t* indices,
                        float* distances, float* leads) {
    match_all(table, {rows, indices, distances, nullptr, leads, chosen}, table.is_screened());
}

}  // namespace
}  // namespace ambit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ambit::kernels {

HWY_EXPORT(build_screen);
HWY_EXPORT(nearest);
HWY_EXPORT(nearest_with_leads);
HWY_EXPORT(nearest_by_present);
HWY_EXPORT(nearest_few);
HWY_EXPORT(distances_by_present);

bool nearest(const Table& table, const Rows& rows, std::uint32_t* indices, float* distances, float* columns) {
    return HWY_DYNAMIC_DISPATCH(nearest)(table, rows, indices, distances, columns);
}

void nearest_with_leads(const Table& table, const Rows& rows, const std::uint32_t* chosen, std::uint32_t* indices,
                        float* distances, float* leads) {
    HWY_DYNAMIC_DISPATCH(nearest_with_leads)(table, rows, chosen, indices, distances, leads);
}

void build_screen(const Table& table) { HWY_DYNAMIC_DISPATCH(build_screen)(table); }

Match nearest_by_present(const Table& table, const float* row) {
    return HWY_DYNAMIC_DISPATCH(nearest_by_present)(table, row);
}

std::size_t nearest_few(const Table& table, const float* row, std::span<Match> matches) {
    return HWY_DYNAMIC_DISPATCH(nearest_few)(table, row, matches);
}

void distances_by_present(const Table& table, const float* row, float* distances) {
    HWY_DYNAMIC_DISPATCH(distances_by_present)(table, row, distances);
}

}  // namespace ambit::kernels
#endif
