#pragma once

#include <algorithm>

#include "kernels/nearest.hpp"

namespace ambit::kernels {

/// A centre with less than this share of the nearest one's membership is not pulled. The pull would be tiny,
/// but a busy context would repeat it until it had dragged an idle one away.
inline constexpr float least_pulling_share = 1e-3F;

/// The fuzzy c-means sums of each centre, in blocks like a table's: its mass `sum(w * u^m)`, and for each
/// channel the scaled differences of the rows from it, weighted likewise.
class Pulls : public detail::PullMemory {
public:
    Pulls(const PullMemory& memory, std::size_t channels) : PullMemory(memory), channels_(channels) {}

    float* column(std::size_t centre) const {
        return sums.data() + centre / block_centres * block_centres * (channels_ + 1) +
               centre % block_centres;
    }
    float mass(std::size_t centre) const { return column(centre)[channels_ * block_centres]; }

    /// The way from a centre to the fuzzy mean, in raw units; `otherwise` where the sums cannot tell.
    double shift(std::size_t centre, std::size_t channel, float gain, double otherwise) const {
        const double found = column(centre)[channel * block_centres] / (double{mass(centre)} * gain);
        return std::isfinite(found) ? found : otherwise;
    }

    /// Whether the mass is mostly that of the centre's own rows, whose weight is given. If not, following the
    /// pull would make the centre leave them for its neighbours'.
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

struct PullJob {
    const Table& table;
    Rows rows;
    /// Each row's squared distance to its nearest centre.
    const float* nearest_distances;
    float fuzziness;
    /// Room for `fuzzy_group` rows of channels and of centres in whole blocks.
    float* scratch;
    /// Null to get only the objective.
    Pulls* pulls;
};

struct FuzzyKernels {
    /// The memberships of a row in `table.count()` centres, by the channels that are not NaN.
    void (*memberships)(const Table& table, const float* row, float fuzziness, float* memberships);
    /// Adds complete rows to the pulls, in order. Returns their objective, `sum(w * u^m * distance)`.
    double (*pull)(const PullJob& job);
};

}  // namespace ambit::kernels
