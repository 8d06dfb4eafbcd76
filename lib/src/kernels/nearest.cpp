#include "kernels/nearest.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/nearest.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambit::kernels::HWY_NAMESPACE {
namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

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
    for (; first + lanes < table.count(); first += 2 * lanes) measure_row<2>(table, row, first, visit);
    if (first < table.count()) measure_row<1>(table, row, first, visit);
}

HWY_INLINE Match match_row(const Table& table, const float* row, float* columns) {
    Least least;
    measure_row(table, row, [&](std::size_t first, Vec distances) HWY_ATTR {
        least.offer(distances, hn::Add(hn::Iota(floats, 0), splat(static_cast<float>(first))));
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
        if (count == matches.size() && hn::AllFalse(floats, hn::Lt(found, splat(matches.back().distance)))) return;
        HWY_ALIGN float distances[lanes];
        hn::Store(found, floats, distances);
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            if (!(distances[lane] < (count < matches.size() ? infinity : matches.back().distance))) continue;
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

// A tile at a time: lanes are rows, so no sum or minimum ever crosses lanes.

/// With 4 centres at once, the sums fill half of the registers.
constexpr std::size_t tile_vectors = lanes == 16 ? 4 : 2;
constexpr std::size_t tile_centres = 4;
/// The transposed tile is on the stack, so that assigning stays const; wider rows go one at a time.
constexpr std::size_t tile_channels = 256;
/// Fewer rows than this are quicker one at a time.
constexpr std::size_t least_tile_rows = 3;

/// Scales a vector of rows into every `pitch`th place of `tile`. Returns the lanes that are within reach.
template <class RowAt>
HWY_INLINE Mask transpose(const Table& table, RowAt row_at, float* HWY_RESTRICT tile, std::size_t pitch) {
    const float* origin = table.origin.data();
    const float* gain = table.gain.data();
    const float* reach = table.reach.data();
    Mask within_reach = hn::FirstN(floats, lanes);
    for_each_channel(row_at, table.channels(), [&](std::size_t c, Vec values) HWY_ATTR {
        const Vec offsets = hn::Sub(values, splat(origin[c]));
        within_reach = hn::And(within_reach, hn::Le(hn::Abs(offsets), splat(reach[c])));
        hn::Store(hn::Mul(offsets, splat(gain[c])), floats, tile + c * pitch);
    });
    return within_reach;
}

/// The same for the end of the caller's array, past which nothing may be read.
HWY_NOINLINE Mask transpose_last(const Table& table, const Rows& rows, float* tile, std::size_t pitch) {
    const std::size_t channels = table.channels();
    const float* starts[lanes];
    for (std::size_t i = 0; i < lanes; ++i) starts[i] = rows[std::min(i, rows.count - 1)];
    float widened[8] = {};
    if (channels < 4) {
        const float* end = rows[rows.count - 1] + channels;
        const float* tail = end - std::min<std::ptrdiff_t>(3, end - rows.values);
        for (std::size_t i = 0; tail + i < end; ++i) widened[i] = tail[i];
        for (const float*& start : starts) start = start < tail ? start : widened + (start - tail);
    }
    return transpose(
        table, [&](std::size_t i) { return starts[i]; }, tile, pitch);
}

template <std::size_t vectors>
HWY_INLINE void offer_centres(const Table& table, const float* tile, std::size_t first, Least (&least)[vectors],
                              float* columns) {
    Vec sums[tile_centres][vectors];
    AMBIT_UNROLL
    for (std::size_t i = 0; i < tile_centres * vectors; ++i) sums[i / vectors][i % vectors] = splat(0);
    const float* centres = table.column(first);
    const float* const end = tile + table.channels() * vectors * lanes;
    for (const float* values = tile; values != end; values += vectors * lanes, centres += block_centres) {
        AMBIT_UNROLL
        for (std::size_t j = 0; j < tile_centres; ++j) {
            const Vec centre = splat(centres[j]);
            AMBIT_UNROLL
            for (std::size_t v = 0; v < vectors; ++v) {
                sums[j][v] = add_square(hn::Sub(hn::Load(floats, values + v * lanes), centre), sums[j][v]);
            }
        }
    }
    AMBIT_UNROLL
    for (std::size_t j = 0; j < tile_centres; ++j) {
        const Vec index = splat(static_cast<float>(static_cast<std::int32_t>(first + j)));
        AMBIT_UNROLL
        for (std::size_t v = 0; v < vectors; ++v) {
            least[v].offer(sums[j][v], index);
            if (columns != nullptr)
                hn::StoreU(sums[j][v], floats, columns + (first + j) * detail::column_pitch + v * lanes);
        }
    }
}

/// Handles the first `vectors * lanes` of `rows`. Only the last vector may be short.
template <std::size_t vectors>
HWY_NOINLINE bool nearest_of_tile(const Table& table, const Rows& rows, std::uint32_t* indices, float* distances,
                                  float* columns) {
    HWY_ALIGN float tile[tile_channels * vectors * lanes];
    Mask within_reach[vectors];
    const std::size_t overread = table.channels() < 4 ? 3 : 0;
    for (std::size_t v = 0; v < vectors; ++v) {
        const Rows part = rows.slice(v * lanes, rows.count - v * lanes);
        const auto row_at = [&](std::size_t i) { return part[i]; };
        within_reach[v] = part.count >= lanes + overread
                              ? transpose(table, row_at, tile + v * lanes, vectors * lanes)
                              : transpose_last(table, part, tile + v * lanes, vectors * lanes);
    }

    Least least[vectors];
    for (std::size_t first = 0; first < table.count(); first += tile_centres) {
        offer_centres(table, tile, first, least, columns);
    }

    constexpr hn::RebindToSigned<Floats> integers;
    constexpr hn::RebindToUnsigned<Floats> naturals;
    bool all_within_reach = true;
    AMBIT_UNROLL
    for (std::size_t v = 0; v < vectors; ++v) {
        const std::size_t first = v * lanes;
        store_first(hn::BitCast(naturals, hn::ConvertTo(integers, least[v].index)), naturals, indices + first,
                    rows.count - first);
        store_first(hn::IfThenElse(within_reach[v], least[v].value, splat(not_a_number)), floats, distances + first,
                    rows.count - first);
        all_within_reach &= hn::AllTrue(floats, within_reach[v]);
    }
    return all_within_reach;
}

bool nearest(const Table& table, const Rows& rows, std::uint32_t* indices, float* distances, float* columns) {
    bool all_within_reach = true;
    for (std::size_t done = 0; done < rows.count;) {
        const Rows rest = rows.slice(done, rows.count - done);
        float* const rest_columns = columns != nullptr ? columns + done : nullptr;
        if (lanes == 1 || rest.count < least_tile_rows || table.channels() > tile_channels) {
            all_within_reach &= nearest_of_row(table, rest[0], indices[done], distances[done], rest_columns);
            done += 1;
        } else if (rest.count > (tile_vectors - 1) * lanes) {
            all_within_reach &=
                nearest_of_tile<tile_vectors>(table, rest, indices + done, distances + done, rest_columns);
            done += tile_vectors * lanes;
        } else {
            all_within_reach &= nearest_of_tile<1>(table, rest, indices + done, distances + done, rest_columns);
            done += lanes;
        }
    }
    return all_within_reach;
}

}  // namespace
}  // namespace ambit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ambit::kernels {

HWY_EXPORT(nearest);
HWY_EXPORT(nearest_by_present);
HWY_EXPORT(nearest_few);
HWY_EXPORT(distances_by_present);

bool nearest(const Table& table, const Rows& rows, std::uint32_t* indices, float* distances, float* columns) {
    return HWY_DYNAMIC_DISPATCH(nearest)(table, rows, indices, distances, columns);
}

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
