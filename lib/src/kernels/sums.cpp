#include "kernels/sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ambit::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

struct Job {
    Rows rows;
    const std::uint32_t* indices;
    std::size_t channels;
    const float* centres;
    double* sums;
    double* squares;
};

/// The running sums of `width` channels of one centre.
template <std::size_t width, bool with_squares>
class Strip {
public:
    HWY_INLINE Strip(const Job& job, std::size_t offset)
        : centre_(hn::LoadU(narrow, job.centres + offset)),
          sum_(hn::LoadU(wide, job.sums + offset)),
          square_(with_squares ? hn::LoadU(wide, job.squares + offset) : hn::Zero(wide)) {}

    HWY_INLINE void add(const float* values, double weight) {
        const auto difference = hn::PromoteTo(wide, hn::Sub(hn::LoadU(narrow, values), centre_));
        const auto weighted = hn::Mul(hn::Set(wide, weight), difference);
        sum_ = hn::Add(weighted, sum_);
        if constexpr (with_squares) square_ = hn::MulAdd(weighted, difference, square_);
    }

    HWY_INLINE void store(const Job& job, std::size_t offset) const {
        hn::StoreU(sum_, wide, job.sums + offset);
        if constexpr (with_squares) hn::StoreU(square_, wide, job.squares + offset);
    }

private:
    using Wide = hn::CappedTag<double, width>;
    using Narrow = hn::Rebind<float, Wide>;
    static constexpr Wide wide{};
    static constexpr Narrow narrow{};

    hn::Vec<Narrow> centre_;
    hn::Vec<Wide> sum_;
    hn::Vec<Wide> square_;
};

/// Handles the channels from `first` on with vectors of `width`, and what is left with ever narrower ones: masked
/// stores would do in one go, but the next row's load cannot be forwarded from them.
template <std::size_t width, bool with_squares>
HWY_INLINE void add_channels(const Job job, std::size_t first, bool dwells) {
    const std::size_t end = first + (job.channels - first) / width * width;
    // Sensors dwell in one context. Each row would then wait for the last one's store, so the sums stay in registers.
    for (std::size_t c = first; dwells && c < end; c += width) {
        const std::size_t offset = job.indices[0] * job.channels + c;
        Strip<width, with_squares> strip(job, offset);
        for (std::size_t row = 0; row < job.rows.count; ++row) strip.add(job.rows[row] + c, job.rows.weight(row));
        strip.store(job, offset);
    }
    for (std::size_t row = 0; !dwells && first != end && row < job.rows.count; ++row) {
        const std::size_t start = job.indices[row] * job.channels;
        const double weight = job.rows.weight(row);
        for (std::size_t c = first; c < end; c += width) {
            Strip<width, with_squares> strip(job, start + c);
            strip.add(job.rows[row] + c, weight);
            strip.store(job, start + c);
        }
    }
    if constexpr (width > 1) add_channels<width / 2, with_squares>(job, end, dwells);
}

HWY_INLINE bool all_equal(const std::uint32_t* indices, std::size_t count) {
    std::uint32_t differences = 0;
    for (std::size_t row = 1; row < count; ++row) differences |= indices[row] ^ indices[0];
    return count != 0 && differences == 0;
}

void add_differences(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres,
                     const Grid<double>& sums) {
    const Job job{rows, indices, centres.width(), centres.data(), sums.data(), nullptr};
    add_channels<HWY_LANES(double), false>(job, 0, false);
}

void add_moments(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres, const MomentSums& to) {
    const bool dwells = all_equal(indices, rows.count);
    if (dwells) {
        double weight = to.weights[indices[0]];
        for (std::size_t row = 0; row < rows.count; ++row) weight += rows.weight(row);
        to.weights[indices[0]] = weight;
    } else {
        for (std::size_t row = 0; row < rows.count; ++row) to.weights[indices[row]] += rows.weight(row);
    }
    const Job job{rows, indices, centres.width(), centres.data(), to.sums.data(), to.squares.data()};
    add_channels<HWY_LANES(double), true>(job, 0, dwells);
}

}  // namespace
}  // namespace ambit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ambit::kernels {

HWY_EXPORT(add_differences);
HWY_EXPORT(add_moments);

void add_differences(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres,
                     const Grid<double>& sums) {
    HWY_DYNAMIC_DISPATCH(add_differences)(rows, indices, centres, sums);
}

void add_moments(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres, const MomentSums& to) {
    HWY_DYNAMIC_DISPATCH(add_moments)(rows, indices, centres, to);
}

}  // namespace ambit::kernels
#endif
