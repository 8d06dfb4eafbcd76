#pragma once

#include "ambit/workers.hpp"
#include "batch/point_set.hpp"
#include "kernels/sums.hpp"

namespace ambit::batch {

/// Follows the nearest centres of points that hold still, however the centres move, come and go. Its owners are exactly
/// those of a full pass, which it saves most of in two ways.
///
/// A point is measured again only when the centres may have moved as far as its own led the others (after Hamerly).
/// And the clusters' accounts are kept from pass to pass, so only a point that changes its owner is booked.
///
/// Rounding in the accounts depends on their history, which no snapshot holds. So it is for work that is done at once.
class Tracker : private detail::TrackerMemory {
public:
    /// Any `workers` must last. Their number changes no result.
    Tracker(const TrackerMemory& memory, Workers* workers)
        : TrackerMemory(memory), workers_(workers != nullptr && workers->count() > 1 ? workers : nullptr) {}

    /// Call it when the points or the gains have changed. Another number of points is noticed.
    void forget() { size_ = 0; }
    /// One pass, which writes the points' labels. `table` holds all the centres. Returns whether any owner changed.
    bool follow(const kernels::Table& table, const Grid<float>& centres, const PointSet& points);

    // Of the last pass.
    double weight(std::uint32_t index) const { return weights[index]; }
    double support(std::uint32_t index) const { return accounts[index].support; }
    /// With the blur of its points.
    double error(std::uint32_t index) const { return accounts[index].error + std::max(0.0, accounts[index].blur); }
    /// The members' weighted differences from each centre.
    using TrackerMemory::sums;
    /// The squared distance of each point from its centre, when it was last measured.
    using TrackerMemory::distances;

private:
    /// Some of the clusters, whose accounts one task keeps.
    struct Share {
        std::uint32_t first, end;
        bool has(std::uint32_t index) const { return index >= first && index < end; }
    };
    class Entries;

    template <class Task>
    void run(std::size_t tasks, Task task) const;
    std::size_t chunk_count() const { return (size_ + chunk_points - 1) / chunk_points; }

    void move_accounts(const kernels::Table& table, const Grid<float>& centres);
    void widen_limits(const kernels::Table& table, bool starts_anew);
    void review(const kernels::Table& table, const PointSet& points, std::size_t chunk, bool takes_all);
    void book(const PointSet& points, std::span<const float> gains, Share share);
    template <class Visit>
    void for_each_change(Visit visit) const;
    void clear_account(std::uint32_t index);
    void balance(std::span<const float> gains, Share share);

    Workers* workers_;
    std::size_t size_ = 0;
    std::uint32_t count_ = 0;
    /// How many points the last pass measured, unless it took all.
    std::size_t measured_ = 0;
};

}  // namespace ambit::batch
