// Fuzzy ART (Carpenter, Grossberg and Rosen, 1991) with complement coding and fast learning. A category is then a box
// in the unit cube, which grows to take in a point as long as the vigilance allows.

#include <numeric>

#include "batch/work.hpp"

namespace ambit::batch {
namespace {

/// Without a given vigilance it starts here, and the boxes grow by this factor for as long as they are too many.
constexpr float first_vigilance = 0.75F;
constexpr float easing = 1.1F;

/// Among very many points, some always lie just outside a box that they prefer, and it would creep on for hundreds of
/// passes.
constexpr float negligible_growth = 2e-3F;

void set_box(const Clustering& boxes, std::uint32_t index, std::span<const float> point) {
    std::ranges::copy(point, std::ranges::copy(point, boxes.shapes[index].begin()).out);
}

/// Returns by how much the box has grown.
float take_in(const Clustering& boxes, std::uint32_t index, const float* point) {
    float* lows = boxes.shapes[index].data();
    float* highs = lows + boxes.channels();
    float growth = 0;
    for (std::size_t c = 0; c < boxes.channels(); ++c) {
        growth += std::abs(point[c] - std::clamp(point[c], lows[c], std::max(lows[c], highs[c])));
        lows[c] = std::min(lows[c], point[c]);
        highs[c] = std::max(highs[c], point[c]);
    }
    return growth;
}

class FuzzyArt final : public Method {
    bool starts_from_search() const override { return false; }
    void seed(Work& /*work*/) const override {}

    void begin(Work& work, bool /*is_final*/) const override {
        Clustering& boxes = work.clustering;
        boxes.whole_box = std::reduce(work.is_live.begin(), work.is_live.end());
        boxes.greatest_box =
            boxes.whole_box * (1 - (work.config.vigilance != 0 ? work.config.vigilance : first_vigilance));
        start_boxes(work, work.attempt == warm_attempt ? work.warm_count : 0);
    }

    static void start_boxes(Work& work, std::uint32_t warm_count) {
        work.set_centres(work.warm_centres, warm_count);
        for (std::uint32_t index = 0; index < warm_count; ++index)
            set_box(work.clustering, index, work.warm_centres[index]);
    }

    bool iterate(Work& work) const override {
        Clustering& boxes = work.clustering;
        bool has_changed = false;
        // While boxes change, few points are matched at once: each change voids the matches after it.
        std::size_t stride = 1;
        for (std::size_t next = 0; next < work.in_use;) {
            const kernels::Rows rows = work.points().slice(next, std::min<std::size_t>(stride, work.in_use - next));
            std::array<std::uint32_t, kernels::tile_rows> indices;
            Lanes costs;
            boxes.match(rows, indices.data(), costs.data());
            bool is_stale = false;
            for (std::size_t row = 0; row < rows.count && !is_stale; ++row, ++next) {
                if (!Clustering::breaks_vigilance(costs[row])) {
                    const float growth = take_in(boxes, indices[row], rows[row]);
                    is_stale = growth > 0;
                    has_changed |= growth > negligible_growth;
                } else if (boxes.count < work.wanted) {
                    std::ranges::copy(work.values[next], boxes.centres[boxes.count].begin());
                    set_box(boxes, boxes.count++, work.values[next]);
                    is_stale = has_changed = true;
                } else if (work.config.vigilance == 0 && boxes.greatest_box < boxes.whole_box) {
                    boxes.greatest_box = std::min(boxes.greatest_box * easing, boxes.whole_box);
                    start_boxes(work, work.attempt == warm_attempt ? work.warm_count : 0);
                    return false;
                }
            }

            stride = is_stale ? detail::most_lanes : Tile::most_rows(work.channels());
        }
        return !has_changed;
    }

    /// A box has no centre of its own, so its centroid is its points' mean.
    void finish(Work& work) const override {
        if (work.clustering.count == 0) iterate(work);
        work.reassign();
        work.move_centres();
        work.objective = 0;
        for (std::uint32_t i = 0; i < work.size; ++i)
            work.objective +=
                work.weights[i] * std::pow(work.clustering.distance(work.values[i].data(), work.owners[i], 0), 2);
    }

    Budget cost_of_pass(const Work& work) const override { return 4 * Budget{work.in_use}; }
};

constexpr FuzzyArt method;

}  // namespace

constinit const Method& art_method = method;

}  // namespace ambit::batch
