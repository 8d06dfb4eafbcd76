#include "kernels/fuzzy.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/fuzzy.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, so that each target gets its own copy.
#include <hwy/contrib/math/math-inl.h>

#include "kernels/lanes-inl.hpp"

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

/// Scales the channels of `size` rows with the widest vectors that fit; the last overlaps the one before it.
template <std::size_t size, std::size_t width = lanes>
HWY_INLINE void scale_rows(const Table& table, const Rows rows, float* HWY_RESTRICT scaled) {
    const std::size_t channels = table.channels();
    if constexpr (width > 1) {
        if (channels < width) return scale_rows<size, width / 2>(table, rows, scaled);
    }
    constexpr hn::CappedTag<float, width> tag;
    const auto limit = hn::Set(tag, scaled_limit);
    for (std::size_t next = 0; next < channels; next += width) {
        const std::size_t first = std::min(next, channels - width);
        const auto origin = hn::LoadU(tag, &table.origin[first]);
        const auto gain = hn::LoadU(tag, &table.gain[first]);
        AMBIT_UNROLL
        for (std::size_t r = 0; r < size; ++r) {
            const auto values = hn::Mul(hn::Sub(hn::LoadU(tag, rows[r] + first), origin), gain);
            hn::StoreU(hn::Min(hn::Max(values, hn::Neg(limit)), limit), tag, scaled + r * channels + first);
        }
    }
}

/// Pulls `size` rows. Lanes are centres, so each sum takes its rows in order, whatever the size.
template <std::size_t size>
HWY_INLINE void pull_rows(const Table& table, const Rows rows, const float* columns, float* scaled, Pulls& pulls) {
    scale_rows<size>(table, rows, scaled);
    const std::size_t channels = table.channels();
    for (std::size_t first = 0; first < table.count(); first += lanes) {
        float* sums = pulls.column(first);
        Vec strengths[size];
        Vec mass = hn::LoadU(floats, sums + channels * block_centres);
        const Mask is_centre = hn::FirstN(floats, table.count() - first);
        const auto column_of = [&](std::size_t centre) { return columns + (first + centre) * column_pitch; };
        for_each_channel(column_of, size, [&](std::size_t r, Vec strength) HWY_ATTR {
            strengths[r] = hn::Mul(hn::IfThenElseZero(is_centre, strength), splat(rows.weight(r)));
            mass = hn::Add(mass, strengths[r]);
        });
        hn::StoreU(mass, floats, sums + channels * block_centres);

        const float* column = table.column(first);
        for (std::size_t c = 0; c < channels; ++c) {
            // Empty places hold infinity, and zero times that is NaN.
            const Vec centres = hn::Min(hn::LoadU(floats, column + c * block_centres), splat(scaled_limit));
            Vec sum = hn::LoadU(floats, sums + c * block_centres);
            AMBIT_UNROLL
            for (std::size_t r = 0; r < size; ++r) {
                sum = hn::MulAdd(strengths[r], hn::Sub(splat(scaled[r * channels + c]), centres), sum);
            }
            hn::StoreU(sum, floats, sums + c * block_centres);
        }
    }
}

void pull(const Table& table, const Rows& rows, const float* columns, float* scratch, Pulls& pulls) {
    constexpr std::size_t group = std::min<std::size_t>(lanes, 8);
    std::size_t row = 0;
    for (; row + group <= rows.count; row += group)
        pull_rows<group>(table, rows.slice(row, group), columns + row, scratch, pulls);
    for (; row < rows.count; ++row) pull_rows<1>(table, rows.slice(row, 1), columns + row, scratch, pulls);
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
    [](const Table& table, const Rows& rows, const float* columns, float* scratch, Pulls& pulls) {
        HWY_DYNAMIC_DISPATCH(pull)(table, rows, columns, scratch, pulls);
    },
};

}  // namespace ambit::kernels
#endif
