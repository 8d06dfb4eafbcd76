#pragma once

#include "batch/partition.hpp"
#include "batch/space.hpp"
#include "batch/tile.hpp"
#include "kernels/nearest.hpp"

namespace ambit::batch {

/// What a solver finds, and the rule by which it assigns points of a `Space`. Solvers and codebooks both ask this, so
/// a model assigns as its solver did.
///
/// A point goes to the cluster of least cost, which is what the method's objective sums.
class Clustering : public detail::ClusteringMemory {
public:
    /// Keeps a reference to `config`.
    Clustering(const ClusteringMemory& memory, const Config& config)
        : ClusteringMemory(memory), config_(config), table_(table_memory) {}

    std::uint32_t count = 0;
    std::uint32_t member_count = 0;
    /// Through how many members a point enters the geodesic graph.
    std::uint32_t neighbours = 0;
    /// That of every point in the noise cluster; 0 without one.
    float noise_cost = 0;
    /// In ART, the most that the sides of a box may add up to, and the same for the box of all points.
    float greatest_box = 0;
    float whole_box = 0;

    const Config& config() const { return config_; }
    std::size_t channels() const { return centres.width(); }
    /// The centres. It is not for geodesic clusters.
    const kernels::Table& table() const { return table_; }

    /// Call it after a change, before asking.
    void lay_out();
    /// Takes the clusters of another in this order. If they have members, it must be all of them as they stand.
    void copy_from(const Clustering& other, std::span<const std::uint32_t> order);

    // Each takes as many rows as fit a `Tile`.
    void match(const kernels::Rows& rows, std::uint32_t* indices, float* costs) const;
    /// Writes each cost to `[cluster * column_pitch + row]`.
    void measure(const kernels::Rows& rows, float* columns) const;

    /// The cost of one point in each cluster.
    void measure(const float* point, float* costs) const;
    /// The distance that is reported for a point in its cluster.
    float distance(const float* point, std::uint32_t index, float cost) const;
    /// Whether that is one less a cosine, which is half the cost.
    bool reports_cosine() const {
        return config_.metric.kind == Metric::Kind::cosine && shapes.width() == 0 && config_.algorithm != geodesic;
    }
    /// Whether an ART cost is that of a box which the point may not join.
    static bool breaks_vigilance(float cost) { return cost >= vigilance_penalty; }

    void transfer(Archive& archive);
    bool is_sound() const;

private:
    static constexpr float vigilance_penalty = 2;

    bool is_by_nearest_centre() const;
    /// Calls `visit(cluster, costs)` for each in order.
    template <class Visit>
    void for_each_cluster(const kernels::Rows& rows, Visit visit) const;
    void measure_to_box(const Tile& tile, std::uint32_t index, Lanes& costs) const;
    void measure_to_members(const Tile& tile, std::uint32_t index, Lanes& costs) const;
    void measure_along_paths(const float* point, float* costs, std::size_t stride) const;

    const Config& config_;
    kernels::Table table_;
};

}  // namespace ambit::batch
