#include "kernels/fuzzy.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/fuzzy.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, so that each target gets its own copy.
#include <hwy/contrib/math/math-inl.h>

#include "kernels/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambit::kernels::HWY_NAMESPACE {
namespace {

using detail::column_pitch;

/// The powers of fuzzy c-means. A centre's closeness is `nearest distance / its distance`, at most 1, so nothing
/// overflows. Its share is `closeness^(1/(m-1))`, and its membership that over the total of all shares.
class Powers {
public:
    explicit Powers(float fuzziness) : excess_(fuzziness - 1) {
        // The usual m of 2, 1.5 and 1.25 need no logarithm.
        squarings_ = excess_ == 1 ? 0 : excess_ == 0.5F ? 1 : excess_ == 0.25F ? 2 : -1;
    }

    HWY_INLINE static Vec closeness(Vec nearest, Vec distances) {
        return hn::IfThenElse(hn::Gt(distances, nearest), hn::Div(nearest, distances), splat(1));
    }

    HWY_INLINE Vec share(Vec closeness) const {
        // Smaller ones would only make subnormal numbers, which are slow.
        const Mask counts = hn::Gt(closeness, splat(squarings_ == 2 ? 1e-9F : 1e-18F));
        if (squarings_ < 0) return hn::IfThenElseZero(counts, raise(closeness, 1 / excess_));
        Vec share = hn::IfThenElseZero(counts, closeness);
        if (squarings_ > 0) share = hn::Mul(share, share);
        return squarings_ > 1 ? hn::Mul(share, share) : share;
    }

    /// `total^-m`, which turns `share * closeness` into `u^m`.
    HWY_INLINE Vec normaliser(Vec total) const {
        if (squarings_ < 0) return raise(total, -1 - excess_);
        Vec root = total;
        for (int i = 0; i < squarings_; ++i) root = hn::Sqrt(root);
        return hn::Div(splat(1), hn::Mul(total, root));
    }

private:
    HWY_NOINLINE static Vec raise(Vec base, float exponent) {
        const Vec logarithm = hn::Mul(hn::Log(floats, hn::Max(base, splat(1e-30F))), splat(exponent));
        const Vec floor = splat(-80);
        return hn::IfThenElseZero(hn::Gt(logarithm, floor), hn::Exp(floats, hn::Max(logarithm, floor)));
    }

    float excess_;
    int squarings_;
};

void soften(std::size_t count, float fuzziness, float* memberships) {
    const Vec nearest = splat(*std::min_element(memberships, memberships + count));
    const Powers powers(fuzziness);
    Vec total = splat(0);
    for (std::size_t first = 0; first < count; first += lanes) {
        HWY_ALIGN float distances[lanes];
        for (std::size_t i = 0; i < lanes; ++i) distances[i] = first + i < count ? memberships[first + i] : infinity;
        const Vec shares = powers.share(Powers::closeness(nearest, hn::Load(floats, distances)));
        total = hn::Add(total, shares);
        store_first(shares, floats, memberships + first, count - first);
    }
    const float sum = hn::GetLane(hn::SumOfLanes(floats, total));
    for (std::size_t i = 0; i < count; ++i) memberships[i] /= sum;
}

/// Lanes are rows, so nothing crosses them.
void weigh(std::size_t centres, std::size_t rows, float fuzziness, float least_share, float* columns,
           float* objectives) {
    const Powers powers(fuzziness);
    const std::size_t end = centres * column_pitch;
    for (std::size_t row = 0; row < rows; row += lanes) {
        // Lanes past the last row hold old values, which could be slow ones.
        const Mask is_row = hn::FirstN(floats, rows - row);
        const auto distances_at = [&](std::size_t at) HWY_ATTR {
            return hn::IfThenElse(is_row, hn::LoadU(floats, columns + at), splat(1));
        };
        Vec nearest = splat(infinity);
        for (std::size_t at = row; at < end; at += column_pitch) nearest = hn::Min(nearest, distances_at(at));

        Vec total = splat(0);
        for (std::size_t at = row; at < end; at += column_pitch) {
            const Vec closeness = Powers::closeness(nearest, distances_at(at));
            const Vec share = powers.share(closeness);
            total = hn::Add(total, share);
            const Vec pulling = hn::IfThenElseZero(hn::Ge(share, splat(least_share)), share);
            hn::StoreU(hn::Mul(pulling, closeness), floats, columns + at);
        }

        const Vec normaliser = powers.normaliser(total);
        for (std::size_t at = row; at < end; at += column_pitch) {
            hn::StoreU(hn::Mul(hn::LoadU(floats, columns + at), normaliser), floats, columns + at);
        }
        if (objectives != nullptr) hn::StoreU(hn::Mul(hn::Mul(normaliser, total), nearest), floats, objectives + row);
    }
}

// In pulling, lanes are centres. So each sum takes its rows in order, however they are cut into calls.

/// Adds rows to the sums of `width` channels from `first` on. Channel `c` of a row is at `scaled[c * pitch + row]`.
template <std::size_t width, std::size_t pitch>
HWY_INLINE void pull_channels(const float* column, const float* scaled, std::span<const Vec> strengths,
                              std::size_t first, float* sums) {
    Vec centres[width];
    Vec running[width];
    AMBIT_UNROLL
    for (std::size_t c = 0; c < width; ++c) {
        // Empty places hold infinity, and zero times that is NaN.
        centres[c] = hn::Min(hn::LoadU(floats, column + (first + c) * block_centres), splat(scaled_limit));
        running[c] = hn::LoadU(floats, sums + (first + c) * block_centres);
    }
    const float* values = scaled + first * pitch;
    for (const Vec strength : strengths) {
        AMBIT_UNROLL
        for (std::size_t c = 0; c < width; ++c)
            running[c] = hn::NegMulAdd(strength, hn::Sub(centres[c], splat(values[c * pitch])), running[c]);
        ++values;
    }
    AMBIT_UNROLL
    for (std::size_t c = 0; c < width; ++c) hn::StoreU(running[c], floats, sums + (first + c) * block_centres);
}

/// Takes the channels from `first` on, as many at once as there are, up to `width`. That hides each sum's latency.
template <std::size_t width, std::size_t pitch>
HWY_INLINE void pull_all_channels(const float* column, const float* scaled, std::span<const Vec> strengths,
                                  std::size_t first, std::size_t channels, float* sums) {
    for (; first + width <= channels; first += width)
        pull_channels<width, pitch>(column, scaled, strengths, first, sums);
    if constexpr (width > 1) {
        if (first < channels) pull_all_channels<width - 1, pitch>(column, scaled, strengths, first, channels, sums);
    }
}

/// Pulls up to `pitch` rows, whose channels are scaled as for `pull_channels`.
template <std::size_t pitch>
HWY_INLINE void pull_scaled(const Table& table, const Rows rows, const float* scaled, const float* columns,
                            Pulls& pulls) {
    const std::size_t channels = table.channels();
    for (std::size_t first = 0; first < table.count(); first += lanes) {
        float* sums = pulls.column(first);
        Vec strengths[pitch];
        Vec mass = hn::LoadU(floats, sums + channels * block_centres);
        const Mask is_centre = hn::FirstN(floats, table.count() - first);
        const auto column_of = [&](std::size_t centre) { return columns + (first + centre) * column_pitch; };
        for_each_channel(column_of, rows.count, [&](std::size_t r, Vec strength) HWY_ATTR {
            strengths[r] = hn::Mul(hn::IfThenElseZero(is_centre, strength), splat(rows.weight(r)));
            mass = hn::Add(mass, strengths[r]);
        });
        hn::StoreU(mass, floats, sums + channels * block_centres);
        constexpr std::size_t width = pitch == 1 ? 1 : lanes == 16 ? 8 : 6;
        pull_all_channels<width, pitch>(table.column(first), scaled, {strengths, rows.count}, 0, channels, sums);
    }
}

template <std::size_t vectors>
HWY_NOINLINE std::size_t pull_tile(const Table& table, const Rows& rows, const float* columns, Pulls& pulls) {
    const Tile<vectors> tile(table, {.rows = rows});
    const std::size_t count = std::min(rows.count, tile.pitch);
    pull_scaled<Tile<vectors>::pitch>(table, rows.slice(0, count), tile.column(0), columns, pulls);
    return count;
}

void pull(const Table& table, const Rows& rows, const float* columns, float* scaled_row, Pulls& pulls) {
    for (std::size_t done = 0; done < rows.count;) {
        const Rows rest = rows.slice(done, rows.count - done);
        const std::size_t vectors = vectors_for(rest.count, table.channels());
        if (vectors == 0) {
            for (std::size_t c = 0; c < table.channels(); ++c) scaled_row[c] = table.scaled(rest[0][c], c);
            pull_scaled<1>(table, rest.slice(0, 1), scaled_row, columns + done++, pulls);
        } else {
            done += (vectors == 1 ? pull_tile<1> : pull_tile<tile_vectors>)(table, rest, columns + done, pulls);
        }
    }
}

}  // namespace
}  // namespace ambit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ambit::kernels {

HWY_EXPORT(soften);
HWY_EXPORT(weigh);
HWY_EXPORT(pull);

constinit const FuzzyKernels fuzzy_kernels = {
    [](const Table& table, const float* row, float fuzziness, float* memberships) {
        distances_by_present(table, row, memberships);
        HWY_DYNAMIC_DISPATCH(soften)(table.count(), fuzziness, memberships);
    },
    [](std::size_t count, float fuzziness, float* distances) {
        HWY_DYNAMIC_DISPATCH(soften)(count, fuzziness, distances);
    },
    [](std::size_t centres, std::size_t rows, float fuzziness, float least_share, float* columns, float* objectives) {
        HWY_DYNAMIC_DISPATCH(weigh)(centres, rows, fuzziness, least_share, columns, objectives);
    },
    [](const Table& table, const Rows& rows, const float* columns, float* scaled_row, Pulls& pulls) {
        HWY_DYNAMIC_DISPATCH(pull)(table, rows, columns, scaled_row, pulls);
    },
};

}  // namespace ambit::kernels
#endif
