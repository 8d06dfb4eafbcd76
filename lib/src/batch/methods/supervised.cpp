// Supervised clustering: k-means on the points with a weighted one-hot label appended. Those coordinates of a centre
// are its shares of the classes. A point without a label has only the others, and so has every point that a model
// assigns.

#include "batch/work.hpp"

namespace ambit::batch {
namespace {

constexpr std::uint32_t attempts = 8;

/// The squared length of the label, so that two classes are twice this apart.
float label_cost(const Work& work) { return kernels::saturated(work.config.label_weight * work.spread); }

/// From the `owners`: what a label of each class adds to the cost of each cluster.
void renew_class_costs(const Work& work) {
    const detail::LabelMemory& labels = work.label_memory;
    std::ranges::fill(labels.class_sums.first(work.class_count), 0.0);
    for (std::uint32_t i = 0; i < work.in_use; ++i) {
        if (work.classes[i] != no_label && work.owners[i] < work.clustering.count)
            labels.class_sums[work.classes[i]][work.owners[i]] += work.weights[i];
    }
    for (std::uint32_t index = 0; index < work.clustering.count; ++index) {
        double total = 0;
        double squares = 0;
        for (std::uint32_t label = 0; label < work.class_count; ++label) {
            total += labels.class_sums[label][index];
            squares += labels.class_sums[label][index] * labels.class_sums[label][index];
        }
        for (std::uint32_t label = 0; label < work.class_count; ++label) {
            const double squared =
                total > 0 ? 1 - 2 * labels.class_sums[label][index] / total + squares / (total * total) : 0;
            labels.class_costs[label][index] = kernels::saturated(label_cost(work) * std::max(squared, 0.0));
        }
    }
}

class Supervised final : public Method {
    std::uint32_t seeded_attempts(const Work& work) const override { return work.class_count > 1 ? attempts : 0; }
    void seed(Work& work) const override { work.seed(false, 2 * label_cost(work)); }
    void begin(Work& work, bool /*is_final*/) const override { renew_class_costs(work); }

    bool iterate(Work& work) const override {
        work.clear_sums();
        bool has_changed = false;
        Tile::cut(work.points(), work.channels(), [&](const kernels::Rows& tile, std::size_t first) {
            work.clustering.measure(tile, work.columns.data());
            std::array<std::uint32_t, kernels::tile_rows> indices{};
            Lanes costs;
            for (std::size_t row = 0; row < tile.count; ++row) {
                const std::uint16_t label = work.classes[first + row];
                const float* added = label != no_label ? work.label_memory.class_costs[label].data() : nullptr;
                costs[row] = kernels::largest_float;
                for (std::uint32_t index = 0; index < work.clustering.count; ++index) {
                    const float cost =
                        work.columns[index * detail::column_pitch + row] + (added != nullptr ? added[index] : 0);
                    indices[row] = cost < costs[row] ? index : indices[row];
                    costs[row] = std::min(costs[row], cost);
                }
            }
            has_changed |= work.take_owners(tile, first, indices.data(), costs.data());
        });
        if (work.iteration != 0 && !has_changed) return true;
        work.move_centres();
        work.revive_empty();
        renew_class_costs(work);
        return false;
    }

    Budget cost_of_pass(const Work& work) const override { return 4 * Budget{work.in_use} + work.class_count; }
};

constexpr Supervised method;

}  // namespace

constinit const Method& supervised_method = method;

}  // namespace ambit::batch
