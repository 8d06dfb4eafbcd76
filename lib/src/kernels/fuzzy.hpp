#pragma once

#include <algorithm>

#include "kernels/nearest.hpp"

namespace ambit::kernels {

/// A centre with less than this share of the nearest one's membership is not pulled. The pull would be tiny, but a busy
/// context would repeat it until it had dragged an idle one away.
inline constexpr float least_pulling_share = 1e-3F;

/// The fuzzy c-means sums of each centre, in blocks like a table's: its mass `sum(w * u^m)`, and for each channel the
/// scaled differences of the rows from it, weighted likewise.
class Pulls : public detail::PullMemory {
public:
    Pulls(const PullMemory& memory, std::size_t channels) : PullMemory(memory), channels_(channels) {}

    float* column(std::size_t centre) const { return sums.data() + offset_in_blocks(centre, channels_ + 1); }
    float mass(std::size_t centre) const { return column(centre)[channels_ * block_centres]; }

    /// A channel of the fuzzy mean in raw units, given that of the centre; `otherwise` where the sums cannot tell.
    double mean(std::size_t centre, std::size_t channel, float position, float gain, double otherwise) const {
        const double found = position + column(centre)[channel * block_centres] / (double{mass(centre)} * gain);
        return std::abs(found) <= magnitude_limit ? found : otherwise;
    }

    /// Whether the mass is mostly that of the centre's own rows, whose weight is given. If not, following the pull
    /// would make the centre leave them for its neighbours'.
    bool is_own(std::size_t centre, double own_weight) const {
        return mass(centre) > 0 && mass(centre) <= 2 * own_weight;
    }

    /// Visits the sums of the first `centres`, without the padding.
    template <class Visit>
    void for_each_sum(std::size_t centres, Visit visit) const {
        for (std::size_t centre = 0; !sums.empty() && centre < centres; ++centre) {
            for (std::size_t c = 0; c <= channels_; ++c) visit(column(centre)[c * block_centres]);
        }
    }

    void clear() { std::ranges::fill(sums, 0.0F); }

private:
    std::size_t channels_;
};

/// The fuzzy code, behind pointers that only `ambit::fuzzy` leads to. `columns` is as for `nearest`.
struct FuzzyKernels {
    /// The memberships of a row in `table.count()` centres, by the channels that are not NaN.
    void (*memberships)(const Table& table, const float* row, float fuzziness, float* memberships);
    /// Turns one row's distances into its memberships.
    void (*soften)(std::size_t count, float fuzziness, float* distances);
    /// Turns the distances of `rows` rows into strengths, `u^m`, and gives each row's objective, `sum(u^m * d)`. A
    /// centre with less than `least_share` of the nearest one's membership gets 0.
    void (*weigh)(std::size_t centres, std::size_t rows, float fuzziness, float least_share, float* columns,
                  float* objectives);
    /// Adds complete rows to the pulls, in order. `scaled_row` is room for one.
    void (*pull)(const Table& table, const Rows& rows, const float* columns, float* scaled_row, Pulls& pulls);
};

/// Matches a tile of rows. For a fuzzy model it keeps their strengths too, so that any stretch of them can be pulled
/// afterwards without measuring it again.
class Matcher : private detail::FuzzyTileMemory {
public:
    /// A place for one row that leaves the tile as it is.
    static constexpr std::size_t spare_place = tile_rows;

    Matcher(const FuzzyTileMemory& memory, const Config& config)
        : FuzzyTileMemory(memory), kernels_(config.algorithm.fuzzy_kernels), fuzziness_(config.fuzziness) {}

    bool is_fuzzy() const { return kernels_ != nullptr; }

    /// As `nearest`. `objectives` is null, or has room for a whole tile.
    bool match(const Table& table, const Rows& rows, std::uint32_t* indices, float* distances, std::size_t place = 0,
               float* objectives = nullptr) const {
        if (!is_fuzzy()) return nearest(table, rows, indices, distances);
        const bool is_within_reach = nearest(table, rows, indices, distances, &columns[place]);
        kernels_->weigh(table.count(), rows.count, fuzziness_, least_pulling_share, &columns[place], objectives);
        return is_within_reach;
    }

    /// Pulls matched rows, of which the first has this place in the tile.
    void pull(const Table& table, const Rows& rows, std::size_t place, Pulls& pulls) const {
        if (is_fuzzy()) kernels_->pull(table, rows, &columns[place], scaled_row.data(), pulls);
    }

private:
    const FuzzyKernels* kernels_;
    float fuzziness_;
};

}  // namespace ambit::kernels
