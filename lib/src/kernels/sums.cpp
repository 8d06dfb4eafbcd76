#include "kernels/sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sums.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambit::kernels::HWY_NAMESPACE {
namespace {

struct Job {
    Rows rows;
    const float* end;
    const std::uint32_t* indices;
    std::size_t channels;
    std::size_t pitch;
    const float* centres;
    double* sums;
    double* squares = nullptr;
    double* weights = nullptr;
    const std::uint32_t* chosen = nullptr;

    const float* row(std::size_t i) const { return rows[chosen != nullptr ? chosen[i] : i]; }
};

/// Some channels of a row, which a vector of `width` holds.
template <std::size_t width, bool is_whole>
struct Strip {
    using Wide = hn::CappedTag<double, width>;
    static constexpr Wide wide{};
    static constexpr hn::Rebind<float, Wide> narrow{};

    std::size_t first;
    std::size_t count;

    HWY_INLINE hn::Vec<Wide> load(const float* row, const float* end = nullptr) const {
        return hn::PromoteTo(wide,
                             is_whole ? hn::LoadU(narrow, row + first) : load_first(narrow, row + first, count, end));
    }
};

/// Adds a strip of the rows from `first` to `last`, which have one centre. It stores the padding of the sums too, since
/// the next row's load could not be forwarded from a masked store.
template <bool with_squares, class AnyStrip>
HWY_INLINE void add_strip(const Job& job, AnyStrip strip, std::uint32_t index, std::size_t first, std::size_t last) {
    constexpr typename AnyStrip::Wide wide;
    const std::size_t offset = index * job.pitch + strip.first;
    const auto centre = strip.load(job.centres + index * job.channels);
    auto sum = hn::LoadU(wide, job.sums + offset);
    auto square = with_squares ? hn::LoadU(wide, job.squares + offset) : hn::Zero(wide);
    for (std::size_t i = first; i <= last; ++i) {
        const auto difference = hn::Sub(strip.load(job.row(i), job.end), centre);
        const auto weighted = hn::Mul(hn::Set(wide, job.rows.weight(i)), difference);
        sum = hn::Add(weighted, sum);
        if constexpr (with_squares) square = hn::MulAdd(weighted, difference, square);
    }
    hn::StoreU(sum, wide, job.sums + offset);
    if constexpr (with_squares) hn::StoreU(square, wide, job.squares + offset);
}

HWY_INLINE bool all_equal(const std::uint32_t* indices, std::size_t count) {
    if (count < 4 || indices[0] != indices[count - 1]) return false;
    std::uint32_t differences = 0;
    for (std::size_t row = 1; row < count; ++row) differences |= indices[row] ^ indices[0];
    return differences == 0;
}

template <bool with_squares, class ForEachStrip>
HWY_INLINE void add_rows(const Job job, ForEachStrip for_each_strip) {
    const auto add_run = [&](std::size_t first, std::size_t last) HWY_ATTR {
        const std::uint32_t index = job.indices[first];
        if constexpr (with_squares) {
            double weight = job.weights[index];
            for (std::size_t i = first; i <= last; ++i) weight += job.rows.weight(i);
            job.weights[index] = weight;
        }
        for_each_strip([&](auto strip) HWY_ATTR { add_strip<with_squares>(job, strip, index, first, last); });
    };
    if constexpr (detail::has_vectors) {
        // Sensors dwell in one context. Each row would then wait for the last one's store.
        if (all_equal(job.indices, job.rows.count)) return add_run(0, job.rows.count - 1);
        // The same loop as below, which the compiler can rid of its questions.
        if (job.chosen == nullptr && job.rows.weights == nullptr) {
            for (std::size_t i = 0; i < job.rows.count; ++i) add_run(i, i);
            return;
        }
    }
    for (std::size_t i = 0; i < job.rows.count; ++i) add_run(i, i);
}

template <bool with_squares>
HWY_INLINE void add_rows(const Job& job) {
    constexpr std::size_t width = HWY_LANES(double);
    const std::size_t channels = job.channels;
    if constexpr (width >= 4) {
        if (channels <= 4)
            return add_rows<with_squares>(job, [=](auto visit) HWY_ATTR { visit(Strip<4, false>{0, channels}); });
    }
    if constexpr (width >= 8) {
        if (channels <= 8)
            return add_rows<with_squares>(job, [=](auto visit) HWY_ATTR { visit(Strip<8, false>{0, channels}); });
    }
    add_rows<with_squares>(job, [whole = channels / width * width, channels](auto visit) HWY_ATTR {
        for (std::size_t first = 0; first < whole; first += width) visit(Strip<width, true>{first, width});
        if (whole != channels) visit(Strip<width, false>{whole, channels - whole});
    });
}

Job job_of(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres, const SumGrid& sums) {
    const std::size_t channels = centres.width();
    const float* end = rows.count != 0 ? rows[rows.count - 1] + channels : nullptr;
    return {rows, end, indices, channels, SumGrid::pitch_of(channels), centres.data(), sums.data()};
}

void add_differences(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres, const SumGrid& sums) {
    add_rows<false>(job_of(rows, indices, centres, sums));
}

void add_moments(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres, const MomentSums& to,
                 const std::uint32_t* chosen) {
    Job job = job_of(rows, indices, centres, to.sums);
    job.weights = to.weights.data();
    job.squares = to.squares.data();
    job.chosen = chosen;
    if (chosen != nullptr) job.end = nullptr;
    add_rows<true>(job);
}

}  // namespace
}  // namespace ambit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ambit::kernels {

HWY_EXPORT(add_differences);
HWY_EXPORT(add_moments);

void add_differences(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres, const SumGrid& sums) {
    HWY_DYNAMIC_DISPATCH(add_differences)(rows, indices, centres, sums);
}

void add_moments(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres, const MomentSums& to,
                 const std::uint32_t* chosen) {
    HWY_DYNAMIC_DISPATCH(add_moments)(rows, indices, centres, to, chosen);
}

}  // namespace ambit::kernels
#endif
