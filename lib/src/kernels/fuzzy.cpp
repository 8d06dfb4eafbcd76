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

using detail::fuzzy_group;

/// The powers of fuzzy c-means. A centre's closeness is `nearest distance / its distance`, at most 1, so
/// nothing overflows. Its share is `closeness^(1/(m-1))`, and its membership that over the total of all
/// shares.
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

void memberships(const Table& table, const float* row, float fuzziness, float* memberships) {
    kernels::distances_by_present(table, row, memberships);
    const std::size_t count = table.count();
    const Vec nearest = splat(*std::min_element(memberships, memberships + count));
    const Powers powers(fuzziness);
    Vec total = splat(0);
    for (std::size_t first = 0; first < count; first += lanes) {
        HWY_ALIGN float distances[lanes];
        for (std::size_t i = 0; i < lanes; ++i)
            distances[i] = first + i < count ? memberships[first + i] : infinity;
        const Vec shares = powers.share(Powers::closeness(nearest, hn::Load(floats, distances)));
        total = hn::Add(total, shares);
        store_first(shares, floats, memberships + first, count - first);
    }
    const float sum = hn::GetLane(hn::SumOfLanes(floats, total));
    for (std::size_t i = 0; i < count; ++i) memberships[i] /= sum;
}

/// Pulls for `size` rows. Lanes are centres, so each sum takes its rows in order, whatever the size.
template <std::size_t size>
class Group {
public:
    HWY_INLINE Group(const PullJob& job, std::size_t first_row)
        : table_(job.table),
          channels_(job.table.channels()),
          rows_(job.rows.slice(first_row, size)),
          nearest_(job.nearest_distances + first_row),
          strengths_(job.scratch),
          scaled_(job.scratch + size * detail::in_whole_blocks(job.table.count())) {}

    HWY_INLINE double pull(const Powers& powers, Pulls* pulls) {
        scale_rows();
        Vec totals[size];
        AMBIT_UNROLL
        for (Vec& total : totals) total = splat(0);
        for (std::size_t first = 0; first < table_.count(); first += lanes) weigh(first, powers, totals);

        constexpr std::size_t padded = std::max(size, lanes);
        constexpr std::size_t per_vector = std::min(size, lanes);
        HWY_ALIGN float sums[padded];
        HWY_ALIGN float factors[padded];
        // Gathered in a register: a vector load after scalar stores would stall.
        AMBIT_UNROLL
        for (std::size_t first = 0; first < size; first += lanes) {
            Vec total = splat(1);
            AMBIT_UNROLL
            for (std::size_t i = 0; i < per_vector; ++i) {
                total =
                    hn::IfThenElse(hn::FirstN(floats, i), total, hn::SumOfLanes(floats, totals[first + i]));
            }
            hn::Store(total, floats, sums + first);
            hn::Store(powers.normaliser(total), floats, factors + first);
        }
        double objective = 0;
        for (std::size_t r = 0; r < size; ++r) {
            factors[r] *= rows_.weight(r);
            objective += double{factors[r] * sums[r]} * nearest_[r];
        }
        for (std::size_t first = 0; pulls != nullptr && first < table_.count(); first += lanes) {
            add(first, factors, pulls->column(first));
        }
        return objective;
    }

private:
    HWY_INLINE void scale_rows() {
        for (std::size_t c = 0; c < channels_; ++c) {
            HWY_ALIGN float values[size];
            AMBIT_UNROLL
            for (std::size_t r = 0; r < size; ++r) values[r] = table_.scaled(rows_[r][c], c);
            std::copy_n(values, size, scaled_ + c * size);
        }
    }

    HWY_INLINE void weigh(std::size_t first, const Powers& powers, Vec (&totals)[size]) {
        Vec distances[size];
        AMBIT_UNROLL
        for (Vec& distance : distances) distance = splat(0);
        const float* column = table_.column(first);
        for (std::size_t c = 0; c < channels_; ++c) {
            const Vec centres = hn::LoadU(floats, column + c * block_centres);
            AMBIT_UNROLL
            for (std::size_t r = 0; r < size; ++r) {
                distances[r] = add_square(hn::Sub(splat(scaled_[c * size + r]), centres), distances[r]);
            }
        }
        AMBIT_UNROLL
        for (std::size_t r = 0; r < size; ++r) {
            const Vec closeness = Powers::closeness(splat(nearest_[r]), distances[r]);
            const Vec share = powers.share(closeness);
            totals[r] = hn::Add(totals[r], share);
            const Vec pulling = hn::IfThenElseZero(hn::Ge(share, splat(least_pulling_share)), share);
            hn::StoreU(hn::Mul(pulling, closeness), floats, strengths_ + first * size + r * lanes);
        }
    }

    HWY_INLINE void add(std::size_t first, const float* factors, float* sums) const {
        Vec strengths[size];
        Vec mass = hn::LoadU(floats, sums + channels_ * block_centres);
        AMBIT_UNROLL
        for (std::size_t r = 0; r < size; ++r) {
            strengths[r] =
                hn::Mul(hn::LoadU(floats, strengths_ + first * size + r * lanes), splat(factors[r]));
            mass = hn::Add(mass, strengths[r]);
        }
        hn::StoreU(mass, floats, sums + channels_ * block_centres);
        const float* column = table_.column(first);
        for (std::size_t c = 0; c < channels_; ++c) {
            // Empty places hold infinity, and zero times that is NaN.
            const Vec centres = hn::Min(hn::LoadU(floats, column + c * block_centres), splat(scaled_limit));
            Vec sum = hn::LoadU(floats, sums + c * block_centres);
            AMBIT_UNROLL
            for (std::size_t r = 0; r < size; ++r) {
                sum = hn::MulAdd(strengths[r], hn::Sub(splat(scaled_[c * size + r]), centres), sum);
            }
            hn::StoreU(sum, floats, sums + c * block_centres);
        }
    }

    const Table& table_;
    std::size_t channels_;
    Rows rows_;
    const float* nearest_;
    float* strengths_;
    float* scaled_;
};

double pull(const PullJob& job) {
    const Powers powers(job.fuzziness);
    double objective = 0;
    std::size_t row = 0;
    for (; lanes > 1 && row + fuzzy_group <= job.rows.count; row += fuzzy_group) {
        objective += Group<fuzzy_group>(job, row).pull(powers, job.pulls);
    }
    for (; row < job.rows.count; ++row) objective += Group<1>(job, row).pull(powers, job.pulls);
    return objective;
}

}  // namespace
}  // namespace ambit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ambit::kernels {

HWY_EXPORT(memberships);
HWY_EXPORT(pull);

constinit const FuzzyKernels fuzzy_kernels = {
    [](const Table& table, const float* row, float fuzziness, float* memberships) {
        HWY_DYNAMIC_DISPATCH(memberships)(table, row, fuzziness, memberships);
    },
    [](const PullJob& job) { return HWY_DYNAMIC_DISPATCH(pull)(job); },
};

}  // namespace ambit::kernels
#endif
