// k-medians. The median of each channel minimises the Manhattan distance; among zeros and ones it is the majority,
// which minimises Hamming's.

#include <numeric>

#include "batch/methods/members.hpp"

namespace ambit::batch {
namespace {

struct Weighted {
    float value, weight;
};

/// The least value at or below which half of the weight lies. It takes linear time, by halving.
float median_of(std::span<Weighted> items, double half) {
    while (items.size() > 1) {
        const std::size_t middle = items.size() / 2;
        std::ranges::nth_element(items, items.begin() + middle, {}, &Weighted::value);
        const double below = std::transform_reduce(items.begin(), items.begin() + middle, 0.0, std::plus(),
                                                   [](Weighted item) { return double{item.weight}; });
        items = below >= half ? items.first(middle) : items.subspan(middle);
        half -= below >= half ? 0 : below;
    }
    return items[0].value;
}

void move_to_medians(const Work& work) {
    const auto members = members_of(work);
    std::vector<Weighted> items;
    for (std::uint32_t index = 0; index < work.clustering.count; ++index) {
        const Gathered gathered(work, members[index]);
        const kernels::Rows rows = gathered.rows();
        items.resize(rows.count);
        for (std::size_t c = 0; c < work.channels() && rows.count != 0; ++c) {
            for (std::size_t row = 0; row < rows.count; ++row) items[row] = {rows[row][c], rows.weights[row]};
            work.clustering.centres[index][c] = median_of(items, work.masses[index] / 2);
        }
    }
}

void move_to_majorities(const Work& work) {
    for (std::uint32_t index = 0; index < work.clustering.count; ++index) {
        for (std::size_t c = 0; c < work.channels() && work.masses[index] > 0; ++c) {
            float& value = work.clustering.centres[index][c];
            value = value + work.sums[index][c] / work.masses[index] > 0.5 + 1e-7 ? 1 : 0;
        }
    }
}

class KMedians final : public Method {
    static constexpr std::uint32_t attempts = 8;

    std::uint32_t seeded_attempts(const Work& /*work*/) const override { return attempts; }

    bool iterate(Work& work) const override {
        const bool has_changed = work.reassign();
        if (work.iteration != 0 && !has_changed) return true;
        work.config.metric.is_binary() ? move_to_majorities(work) : move_to_medians(work);
        work.revive_empty();
        return false;
    }

    void finish(Work& work) const override { work.reassign(); }
};

constexpr KMedians method;

}  // namespace

constinit const Method& median_method = method;

}  // namespace ambit::batch
