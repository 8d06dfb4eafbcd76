// The nearest centres of a tile for about half the arithmetic, and still exactly.
//
// Rows and centres are rounded to 16 bits, in which a CPU multiplies twice as many at once. Their dot products, plus
// all that rounding can have taken, give a lower bound on each distance. Only the centre with the least bound is
// measured. If it is nearer than every other bound it is the nearest, and else the row is left in doubt.

#if defined(AMBIT_KERNELS_SCREEN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AMBIT_KERNELS_SCREEN_INL
#undef AMBIT_KERNELS_SCREEN_INL
#else
#define AMBIT_KERNELS_SCREEN_INL
#endif

#include "kernels/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambit::kernels::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR

using Integers = hn::Vec<decltype(integers)>;
constexpr hn::Repartition<std::int16_t, Floats> shorts;

/// Each row and centre is rounded at this length, so that any dot product fits 32 bits.
constexpr float rounded_length = 32000;

/// Of a vector of rows or centres, as seen from the pivot.
struct Rounding {
    /// The squared lengths, less what float arithmetic can add to them or take from a distance.
    Vec squares;
    /// What a unit of the rounded values stands for.
    Vec steps;

    // Written out, as for `Least`.
    HWY_INLINE Rounding() : Rounding(splat(0), splat(0)) {}
    HWY_INLINE Rounding(Vec own_squares, Vec own_steps) : squares(own_squares), steps(own_steps) {}
};

/// Rounds a column of channels, and packs every two into one place of `pairs`, which has the same pitch.
HWY_INLINE Rounding round_column(const float* column, std::size_t pitch, std::span<const float> pivot,
                                 std::int32_t* HWY_RESTRICT pairs) {
    const std::size_t channels = pivot.size();
    const auto for_each_pair = [&](auto visit) HWY_ATTR {
        const auto offset = [&](std::size_t c)
                                HWY_ATTR { return hn::Sub(hn::LoadU(floats, column + c * pitch), splat(pivot[c])); };
        for (std::size_t c = 0; c + 1 < channels; c += 2) visit(offset(c), offset(c + 1));
        if (channels % 2 != 0) visit(offset(channels - 1), splat(0));
    };
    Vec squares = splat(0);
    for_each_pair([&](Vec even, Vec odd) HWY_ATTR { squares = hn::Add(add_square(even, hn::Mul(odd, odd)), squares); });
    const Vec steps = hn::Mul(hn::Max(hn::Sqrt(squares), splat(1e-15F)), splat(1 / rounded_length));
    const Vec units = hn::Div(splat(1), steps);
    for_each_pair([&](Vec even, Vec odd) HWY_ATTR {
        // Adding this leaves the nearest whole number in the low bits, in two's complement.
        const auto rounded = [&](Vec offsets) HWY_ATTR {
            return hn::BitCast(integers, hn::MulAdd(offsets, units, splat(0x1.8p23F)));
        };
        hn::StoreU(hn::OrAnd(hn::ShiftLeft<16>(rounded(odd)), rounded(even), hn::Set(integers, 0xFFFF)), integers,
                   pairs);
        pairs += pitch;
    });
    const float trusted_share = 1 - 0x1p-22F * static_cast<float>(channels + 16);
    // An empty place is rounded to nonsense, which must not lower its infinite bound.
    return {hn::Mul(squares, splat(trusted_share)), hn::IfThenElseZero(hn::Lt(squares, splat(infinity)), steps)};
}

/// The error of a bound grows with the lengths, so they are taken from amid the centres. The centre nearest to their
/// mean is there even if a glitch has dragged the mean away.
HWY_INLINE void choose_pivot(const Table& table, const Screen& screen) {
    const std::size_t channels = table.channels();
    const auto for_each_centre = [&](auto visit) {
        for (std::uint32_t index = 0; index < table.count(); ++index) {
            if (screen.rows[index * channels] != infinity) visit(&screen.rows[index * channels]);
        }
    };
    float* HWY_RESTRICT mean = screen.pivot.data();
    std::fill_n(mean, channels, 0.0F);
    float count = 0;
    for_each_centre([&](const float* centre) {
        for (std::size_t c = 0; c < channels; ++c) mean[c] += centre[c];
        ++count;
    });
    for (std::size_t c = 0; c < channels; ++c) mean[c] /= count;

    Least least;
    for (std::size_t first = 0; first < table.count(); first += lanes) {
        Vec sum = splat(0);
        for (std::size_t c = 0; c < channels; ++c)
            sum = add_square(hn::Sub(hn::LoadU(floats, table.column(first) + c * block_centres), splat(mean[c])), sum);
        least.offer(sum, indices_from(first));
    }
    std::copy_n(&screen.rows[least.across_lanes().index * channels], channels, mean);
}

inline void build_screen(const Table& table) {
    const Screen screen = table.screen();
    const std::size_t channels = table.channels();
    for (std::uint32_t index = 0; index < table.count(); ++index) {
        const float* column = table.column(index);
        for (std::size_t c = 0; c < channels; ++c) screen.rows[index * channels + c] = column[c * block_centres];
    }
    choose_pivot(table, screen);
    for (std::size_t first = 0; first < screen.squares.size(); first += lanes) {
        const Rounding rounding = round_column(table.column(first), block_centres, screen.pivot, screen.column(first));
        hn::StoreU(rounding.squares, floats, &screen.squares[first]);
        hn::StoreU(rounding.steps, floats, &screen.steps[first]);
    }
}

/// Upper bounds on the dot products of rounded rows with the centres from `first` on.
template <std::size_t breadth, std::size_t vectors>
HWY_INLINE void multiply_pairs(const Screen& screen, const std::int32_t* pairs, std::size_t first, Integers lost,
                               Integers (&dots)[breadth][vectors]) {
    // Only some CPUs use these.
    Integers halves[breadth][vectors];
    AMBIT_UNROLL
    for (std::size_t i = 0; i < breadth * vectors; ++i)
        dots[i / vectors][i % vectors] = halves[i / vectors][i % vectors] = hn::Zero(integers);
    const std::int32_t* centres = screen.column(first);
    const std::int32_t* const end = pairs + screen.pair_count() * vectors * lanes;
    for (; pairs != end; pairs += vectors * lanes, centres += block_centres) {
        AMBIT_UNROLL
        for (std::size_t j = 0; j < breadth; ++j) {
            const auto centre = hn::BitCast(shorts, hn::Set(integers, centres[j]));
            AMBIT_UNROLL
            for (std::size_t v = 0; v < vectors; ++v) {
                const auto rows = hn::BitCast(shorts, hn::Load(integers, pairs + v * lanes));
                dots[j][v] = hn::ReorderWidenMulAccumulate(integers, rows, centre, dots[j][v], halves[j][v]);
            }
        }
    }
    AMBIT_UNROLL
    for (std::size_t i = 0; i < breadth * vectors; ++i) {
        Integers& dot = dots[i / vectors][i % vectors];
        dot = hn::Add(hn::RearrangeToOddPlusEven(dot, halves[i / vectors][i % vectors]), lost);
    }
}

/// The distance of each row in a column from the centre that its lane names, to the bit as `measure_tile` has it.
HWY_INLINE Vec measure_named(const Screen& screen, const float* column, std::size_t pitch, Vec indices) {
    const std::size_t channels = screen.pivot.size();
    HWY_ALIGN std::int32_t starts[lanes];
    hn::Store(hn::Mul(hn::ConvertTo(integers, indices), hn::Set(integers, static_cast<std::int32_t>(channels))),
              integers, starts);
    Vec sum = splat(0);
    for_each_channel([&, rows = screen.rows.data()](std::size_t i) { return rows + starts[i]; }, channels,
                     [&](std::size_t c, Vec centres)
                         HWY_ATTR { sum = add_square(hn::Sub(hn::Load(floats, column + c * pitch), centres), sum); });
    return sum;
}

/// Matches the first tile of a request. A row in doubt gets the distance NaN, and then it returns false.
template <std::size_t vectors>
HWY_NOINLINE bool screen_tile(const Table& table, const Request& request) {
    constexpr std::size_t breadth = Tile<vectors>::breadth;
    const Screen screen = table.screen();
    const Tile<vectors> tile(table, request);
    HWY_ALIGN std::int32_t pairs[Tile<vectors>::most_channels / 2 * Tile<vectors>::pitch];
    Rounding rows[vectors];
    Vec runners_up[vectors];
    for (std::size_t v = 0; v < vectors; ++v) {
        rows[v] = round_column(tile.column(v), tile.pitch, screen.pivot, pairs + v * lanes);
        rows[v].steps = hn::Add(rows[v].steps, rows[v].steps);
        runners_up[v] = splat(infinity);
    }
    // Either side is off by half a unit in each channel at most, against the length of the other.
    const Integers lost = hn::Set(
        integers, static_cast<std::int32_t>(1.02F * rounded_length * std::sqrt(static_cast<float>(table.channels()))));

    Lookahead lookahead(table, request, tile.pitch, breadth);
    Least least[vectors];
    for (std::size_t first = 0; first < table.count(); first += breadth) {
        lookahead.step();
        Integers dots[breadth][vectors];
        multiply_pairs(screen, pairs, first, lost, dots);
        AMBIT_UNROLL
        for (std::size_t i = 0; i < breadth * vectors; ++i) {
            const std::size_t centre = first + i / vectors;
            const std::size_t v = i % vectors;
            const Vec dot = hn::Mul(hn::ConvertTo(floats, dots[i / vectors][v]), splat(screen.steps[centre]));
            least[v].offer(hn::NegMulAdd(dot, rows[v].steps, splat(screen.squares[centre])), splat_index(centre),
                           runners_up[v]);
        }
    }

    bool is_settled = true;
    for (std::size_t v = 0; v < vectors; ++v) {
        const Vec distances = measure_named(screen, tile.column(v), tile.pitch, least[v].index);
        // The constant covers squares that have underflowed.
        const Vec others = hn::Sub(hn::Add(runners_up[v], rows[v].squares), splat(1e-30F));
        const Mask is_certain = hn::And(hn::Lt(distances, others), hn::Lt(rows[v].squares, splat(1e37F)));
        least[v].value = hn::IfThenElse(is_certain, distances, splat(not_a_number));
        is_settled &= tile.report(v, least[v], others, request) && hn::AllTrue(floats, is_certain);
    }
    return is_settled;
}

#else

// One lane multiplies no faster in 16 bits.
inline void build_screen(const Table& /*table*/) {}

template <std::size_t vectors>
HWY_INLINE bool screen_tile(const Table& table, const Request& request) {
    return measure_tile<vectors>(table, request);
}

#endif

}  // namespace ambit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
