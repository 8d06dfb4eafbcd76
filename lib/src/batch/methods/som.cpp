// Kohonen's self-organising map, in its batch form: each centre moves to the mean of the points of all centres, weighed
// by how near those are on the grid. That neighbourhood starts wide, which orders the map, and shrinks.

#include "batch/work.hpp"

namespace ambit::batch {
namespace {

constexpr std::uint32_t shrinking_passes = 30;
/// The deviation of the Gaussian neighbourhood in the end, in steps of the grid.
constexpr double last_width = 0.5;

class SelfOrganisingMap final : public Method {
    bool starts_from_search() const override { return false; }
    void seed(Work& work) const override { work.seed(true); }

    void begin(Work& work, bool /*is_final*/) const override {
        fill_up(work);
        work.reassign();
        const bool has_collapsed = is_flat(work);
        if (has_collapsed) {
            seed(work);
            fill_up(work);
        }
        if (work.start == Start::refresh && !has_collapsed) work.iteration = shrinking_passes;
    }

    /// If only one row of nodes has points, all rows move alike and never part; and so with columns.
    static bool is_flat(const Work& work) {
        const std::uint32_t columns = work.config.map_columns();
        const std::uint32_t first = work.owners[0];
        bool has_two_rows = work.wanted == columns;
        bool has_two_columns = columns == 1;
        for (std::uint32_t node = 0; node < work.wanted; ++node) {
            has_two_rows |= work.masses[node] > 0 && node / columns != first / columns;
            has_two_columns |= work.masses[node] > 0 && node % columns != first % columns;
        }
        return !has_two_rows || !has_two_columns;
    }

    static void fill_up(Work& work) {
        Clustering& map = work.clustering;
        for (; map.count < work.wanted; ++map.count) std::ranges::copy(map.centres[0], map.centres[map.count].begin());
    }

    bool iterate(Work& work) const override {
        const bool has_changed = work.reassign();
        if (work.iteration > shrinking_passes && !has_changed) return true;

        const Clustering& map = work.clustering;
        const std::uint32_t columns = work.config.map_columns();
        const double first_width = std::max(last_width, std::max(columns, map.count / columns) / 2.0);
        const double progress = std::min(1.0, static_cast<double>(work.iteration) / shrinking_passes);
        const double width = first_width * std::pow(last_width / first_width, progress);
        for (std::uint32_t node = 0; node < map.count; ++node) {
            for (std::size_t c = 0; c < work.channels(); ++c)
                work.sums[node][c] += work.masses[node] * map.centres[node][c];
        }
        for (std::uint32_t node = 0; node < map.count; ++node) smooth(work, node, columns, width);
        // The centres stand at their means now. This only brings them back to the sphere for cosine.
        work.sums.clear(map.count);
        std::ranges::fill(work.masses, 1.0);
        work.move_centres();
        return false;
    }

    static void smooth(Work& work, std::uint32_t node, std::uint32_t columns, double width) {
        const auto apart = [](std::uint32_t a, std::uint32_t b) { return std::pow(static_cast<double>(a) - b, 2); };
        const std::span<double> sum = work.scratch[0];
        std::ranges::fill(sum, 0.0);
        double mass = 0;
        for (std::uint32_t other = 0; other < work.clustering.count; ++other) {
            if (work.masses[other] == 0) continue;
            const double steps = apart(node / columns, other / columns) + apart(node % columns, other % columns);
            const double share = std::exp(-std::min(steps / (2 * width * width), 300.0));
            mass += share * work.masses[other];
            for (std::size_t c = 0; c < sum.size(); ++c) sum[c] += share * work.sums[other][c];
        }
        std::ranges::transform(sum, work.clustering.centres[node].begin(),
                               [&](double value) { return static_cast<float>(value / mass); });
    }

    void finish(Work& work) const override { work.reassign(); }
    Budget cost_of_pass(const Work& work) const override { return work.in_use + 16 * Budget{work.clustering.count}; }
};

constexpr SelfOrganisingMap method;

}  // namespace

constinit const Method& som_method = method;

}  // namespace ambit::batch
