#pragma once

#include <span>

#include "batch/archive.hpp"
#include "batch/point_set.hpp"

namespace ambit::batch {

using detail::Cluster;

/// Two clusters, and the error that merging them would add.
struct Pair {
    std::uint32_t first;
    std::uint32_t second;
    float cost;
};

/// Centres in raw units, with what the last pass over the points found out about each.
class Partition : private detail::PartitionMemory {
public:
    explicit Partition(const PartitionMemory& memory) : PartitionMemory(memory) {}

    using PartitionMemory::centres;

    std::uint32_t count() const { return count_; }
    std::size_t capacity() const { return clusters.size(); }
    std::span<Cluster> all() const { return clusters.first(count_); }
    Cluster& operator[](std::size_t index) const { return clusters[index]; }

    double weight() const;
    double error() const;
    double mean_error() const { return error() / weight(); }

    void clear() { count_ = 0; }
    void add(std::span<const float> centre, const Cluster& cluster = {});
    void copy_from(const Partition& other);
    /// The union takes the place of `pair.first`, and the last cluster that of `pair.second`, the higher index.
    void merge(const Pair& pair);

    void transfer(Archive& archive);
    bool is_sound() const;

private:
    std::uint32_t count_ = 0;
};

/// The squared distance between two rows, for the odd pair that is not worth a table.
double squared_distance(std::span<const float> a, std::span<const float> b, std::span<const float> gains);

/// Whether every value is a number that a sample could hold.
bool is_within_limit(std::span<const float> values);

}  // namespace ambit::batch
