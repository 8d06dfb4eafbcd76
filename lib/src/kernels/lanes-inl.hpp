// Pieces that the kernels share. Highway includes this file once for each target.

#if defined(AMBIT_KERNELS_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AMBIT_KERNELS_LANES_INL
#undef AMBIT_KERNELS_LANES_INL
#else
#define AMBIT_KERNELS_LANES_INL
#endif

#include <hwy/highway.h>

#include "kernels/nearest.hpp"

// Arrays of vectors stay in registers only if the loops over them are unrolled.
#define AMBIT_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace ambit::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, block_centres>;
using Vec = hn::Vec<Floats>;
using Mask = hn::Mask<Floats>;
constexpr Floats floats;
constexpr hn::RebindToSigned<Floats> integers;
constexpr hn::RebindToUnsigned<Floats> naturals;
constexpr std::size_t lanes = hn::MaxLanes(floats);

HWY_INLINE Vec splat(float value) { return hn::Set(floats, value); }
HWY_INLINE Vec splat_index(std::size_t index) { return splat(static_cast<float>(static_cast<std::int32_t>(index))); }
HWY_INLINE Vec indices_from(std::size_t first) { return hn::Add(hn::Iota(floats, 0), splat_index(first)); }

HWY_INLINE Vec add_square(Vec difference, Vec sum) { return hn::MulAdd(difference, difference, sum); }

/// The first `count` lanes, and zeros in the others. `end` is null, or that of an array which must not be read past.
template <class D>
HWY_INLINE hn::Vec<D> load_first(D tag, const float* from, std::size_t count, const float* end = nullptr) {
    constexpr std::size_t width = hn::MaxLanes(D());
    if constexpr (width == 1) return hn::LoadU(tag, from);
    if (HWY_MEM_OPS_MIGHT_FAULT && end != nullptr && static_cast<std::size_t>(end - from) < width) {
        float copy[width];
        for (std::size_t i = 0; i < width; ++i) copy[i] = i < count ? from[i] : 0;
        return hn::LoadU(tag, copy);
    }
    // On most targets a masked load wants an aligned address.
    if constexpr (HWY_MEM_OPS_MIGHT_FAULT) return hn::IfThenElseZero(hn::FirstN(tag, count), hn::LoadU(tag, from));
    return hn::MaskedLoad(hn::FirstN(tag, count), tag, from);
}

/// Writes the first `count` lanes, and touches nothing beyond them.
template <class D>
HWY_INLINE void store_first(hn::Vec<D> vector, D tag, hn::TFromD<D>* to, std::size_t count) {
    if (count >= lanes) return hn::StoreU(vector, tag, to);
    HWY_ALIGN hn::TFromD<D> all[lanes];
    hn::Store(vector, tag, all);
    std::copy_n(all, count, to);
}

/// The least value seen in each lane, and its index. Indices are floats, which are exact to 2^24.
struct Least {
    Vec value;
    Vec index;

    // Written out, because an implicit constructor would not be compiled for the target.
    HWY_INLINE Least() : value(splat(infinity)), index(splat(0)) {}

    HWY_INLINE void offer(Vec candidate, Vec candidate_index) {
        index = hn::IfThenElse(hn::Lt(candidate, value), candidate_index, index);
        value = hn::Min(candidate, value);
    }

    /// Also keeps the second least value.
    HWY_INLINE void offer(Vec candidate, Vec candidate_index, Vec& runner_up) {
        runner_up = hn::Min(hn::Max(candidate, value), runner_up);
        offer(candidate, candidate_index);
    }

    /// The least of all lanes, with the lowest index among equals.
    HWY_INLINE Match across_lanes() const {
        const Vec least = hn::MinOfLanes(floats, value);
        // On the emulated target, the least of infinities is the largest float.
        const Vec finite = hn::Min(value, splat(std::numeric_limits<float>::max()));
        const Vec holders = hn::IfThenElse(hn::Gt(finite, least), splat(infinity), index);
        return {static_cast<std::uint32_t>(hn::GetLane(hn::MinOfLanes(floats, holders))), hn::GetLane(least)};
    }
};

#if HWY_TARGET == HWY_SCALAR

template <class RowAt, class Visit>
HWY_INLINE void for_each_channel(RowAt row_at, std::size_t channels, Visit visit) {
    for (std::size_t c = 0; c < channels; ++c) visit(c, splat(row_at(0)[c]));
}

#else

/// Four channels of every fourth row, side by side.
template <class D, class RowAt>
HWY_INLINE hn::Vec<D> load_quads(D tag, RowAt row_at, std::size_t row, std::size_t channel) {
    if constexpr (hn::MaxLanes(D()) == 4) {
        return hn::LoadU(tag, row_at(row) + channel);
    } else {
        constexpr hn::Half<D> half;
        return hn::Combine(tag, load_quads(half, row_at, row + hn::MaxLanes(half), channel),
                           load_quads(half, row_at, row, channel));
    }
}

/// Transposes four by four within 128-bit blocks, which is several times faster than a gather.
template <class RowAt>
HWY_INLINE void load_channels(RowAt row_at, std::size_t first, Vec (&columns)[4]) {
    const Vec row0 = load_quads(floats, row_at, 0, first);
    const Vec row1 = load_quads(floats, row_at, 1, first);
    const Vec row2 = load_quads(floats, row_at, 2, first);
    const Vec row3 = load_quads(floats, row_at, 3, first);
    const Vec even_low = hn::InterleaveLower(floats, row0, row2);
    const Vec odd_low = hn::InterleaveLower(floats, row1, row3);
    const Vec even_high = hn::InterleaveUpper(floats, row0, row2);
    const Vec odd_high = hn::InterleaveUpper(floats, row1, row3);
    columns[0] = hn::InterleaveLower(floats, even_low, odd_low);
    columns[1] = hn::InterleaveUpper(floats, even_low, odd_low);
    columns[2] = hn::InterleaveLower(floats, even_high, odd_high);
    columns[3] = hn::InterleaveUpper(floats, even_high, odd_high);
}

/// Calls `visit(channel, values)` for each channel in order, with a lane for each row. Reads at least 4 floats a row.
template <class RowAt, class Visit>
HWY_INLINE void for_each_channel(RowAt row_at, std::size_t channels, Visit visit) {
    Vec columns[4];
    std::size_t next = 0;
    for (; next + 4 <= channels; next += 4) {
        load_channels(row_at, next, columns);
        AMBIT_UNROLL
        for (std::size_t i = 0; i < 4; ++i) visit(next + i, columns[i]);
    }
    if (next == channels) return;
    // The last load overlaps the one before it, to stay inside the row.
    const std::size_t first = std::max(channels, std::size_t{4}) - 4;
    load_channels(row_at, first, columns);
    AMBIT_UNROLL
    for (std::size_t i = 0; i < 4; ++i) {
        if (first + i >= next && first + i < channels) visit(first + i, columns[i]);
    }
}

#endif

}  // namespace ambit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
