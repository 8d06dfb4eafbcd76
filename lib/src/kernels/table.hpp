#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "ambit/detail/memory.hpp"

namespace ambit::kernels {

using detail::block_centres;
using detail::Grid;

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
inline constexpr float largest_float = std::numeric_limits<float>::max();
/// Scaled values are cut off here, so that their squares over 4,096 channels still fit a float.
inline constexpr float scaled_limit = 1e17F;

inline float saturated(double value) { return static_cast<float>(std::min<double>(value, largest_float)); }

/// The sum of `term(i)` below `count`. Several partial sums let a CPU add side by side.
template <class Term>
double total_of(std::size_t count, Term term) {
    constexpr std::size_t parts = detail::has_vectors ? 4 : 1;
    double sums[parts] = {};
    std::size_t i = 0;
    for (; i + parts <= count; i += parts) {
        for (std::size_t part = 0; part < parts; ++part) sums[part] += term(i + part);
    }
    for (std::size_t part = 1; part < parts; ++part) sums[0] += sums[part] + (i < count ? term(i++) : 0);
    return sums[0];
}

/// Squares in raw units, as one over the scaled channels.
inline double scaled_total(std::span<const double> squares, std::span<const float> gains) {
    return total_of(gains.size(), [&](std::size_t c) { return squares[c] * gains[c] * gains[c]; });
}

/// Where a centre starts, in blocks of `[height][block_centres]`.
inline std::size_t offset_in_blocks(std::size_t index, std::size_t height) {
    return index / block_centres * block_centres * height + index % block_centres;
}

/// A large table's centres once more, as screen-inl.hpp reads them: rounded to 16 bits, and row by row.
struct Screen : detail::ScreenMemory {
    std::size_t pair_count() const { return (pivot.size() + 1) / 2; }
    std::int32_t* column(std::size_t index) const { return pairs.data() + offset_in_blocks(index, pair_count()); }
};

class Table;
void build_screen(const Table& table);

/// Centres as the kernels read them: scaled as `(value - origin) * gain`, in blocks of `[channel][block_centres]`. An
/// empty place holds infinity, so it is never the nearest.
///
/// A channel's origin is the value closest to zero within the range of the centres. It takes away an offset that they
/// share, exactly, and never makes a value larger, so scaling loses nothing that the floats held.
class Table : public detail::TableMemory {
public:
    explicit Table(const TableMemory& memory) : TableMemory(memory) {}

    /// Lays out the first `count` centres for which `is_used` holds. `gain` must be set before.
    template <class IsUsed>
    void build(const Grid<float>& centres, std::uint32_t count, IsUsed is_used) {
        const std::span<float> lowest = origin;
        const std::span<float> highest = reach;
        std::ranges::fill(lowest, infinity);
        std::ranges::fill(highest, -infinity);
        count_ = 0;
        for (std::uint32_t index = 0; index < count; ++index) {
            if (!is_used(index)) continue;
            count_ = index + 1;
            const float* centre = centres[index].data();
            for (std::size_t c = 0; c < channels(); ++c) {
                lowest[c] = std::min(lowest[c], centre[c]);
                highest[c] = std::max(highest[c], centre[c]);
            }
        }
        for (std::size_t c = 0; c < channels(); ++c) {
            // There is no range without centres, or with the NaN of a snapshot that is about to be refused.
            origin[c] = lowest[c] <= highest[c] ? std::clamp(0.0F, lowest[c], highest[c]) : 0;
            reach[c] = infinity;
        }
        std::ranges::fill(blocks.first(detail::in_whole_blocks(count_) * channels()), infinity);
        for (std::uint32_t index = 0; index < count_; ++index) {
            if (is_used(index)) place(index, centres[index].data());
        }
        if (is_screened()) build_screen(*this);
    }

    float scaled(float value, std::size_t channel) const {
        return std::min(std::max((value - origin[channel]) * gain[channel], -scaled_limit), scaled_limit);
    }

    std::size_t channels() const { return origin.size(); }
    /// One past the last place in use.
    std::uint32_t count() const { return count_; }
    /// Channel `c` of a centre is at `column(index)[c * block_centres]`.
    const float* column(std::size_t index) const { return blocks.data() + offset_in_blocks(index, channels()); }

    bool is_screened() const { return Screen::pays(count_, channels()); }
    Screen screen() const {
        detail::Arena arena(screen_block);
        return {{arena, count_, channels()}};
    }

private:
    void place(std::uint32_t index, const float* centre) {
        float* column = blocks.data() + offset_in_blocks(index, channels());
        for (std::size_t c = 0; c < channels(); ++c) column[c * block_centres] = scaled(centre[c], c);
    }

    std::uint32_t count_ = 0;
};

}  // namespace ambit::kernels
