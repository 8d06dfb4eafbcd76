#include "batch/partition.hpp"

#include <algorithm>
#include <cmath>

namespace ambit::batch {

double Partition::weight() const {
    double total = 0;
    for (const Cluster& cluster : all()) total += cluster.weight;
    return total;
}

double Partition::error() const {
    double total = 0;
    for (const Cluster& cluster : all()) total += cluster.error;
    return total;
}

void Partition::add(std::span<const float> centre, const Cluster& cluster) {
    std::ranges::copy(centre, centres[count_].begin());
    clusters[count_++] = cluster;
}

void Partition::copy_from(const Partition& other) {
    count_ = other.count_;
    std::ranges::copy(other.all(), clusters.begin());
    std::ranges::copy(other.centres.first(count_), centres.data());
}

void Partition::merge(const Pair& pair) {
    Cluster& kept = clusters[pair.first];
    const Cluster& gone = clusters[pair.second];
    kept.weight += gone.weight;
    kept.error += gone.error + pair.cost;
    kept.support += gone.support;
    const double share = kept.weight > 0 ? gone.weight / kept.weight : 0;
    for (std::size_t c = 0; c < centres.width(); ++c) {
        const double from = centres[pair.first][c];
        centres[pair.first][c] = static_cast<float>(from + share * (centres[pair.second][c] - from));
    }
    if (--count_ == pair.second) return;
    clusters[pair.second] = clusters[count_];
    std::ranges::copy(centres[count_], centres[pair.second].begin());
}

void Partition::transfer(Archive& archive) {
    archive.bounded(count_, capacity());
    for (Cluster& cluster : all()) {
        archive(cluster.weight, cluster.error, cluster.support, cluster.merge_cost, cluster.witness,
                cluster.witness_score);
    }
    archive(centres.first(count_));
}

bool Partition::is_sound() const {
    return is_within_limit(centres.first(count_)) && std::ranges::all_of(all(), [](const Cluster& cluster) {
               return cluster.weight >= 0 && std::isfinite(cluster.weight + cluster.error) && cluster.merge_cost >= 0;
           });
}

double squared_distance(std::span<const float> a, std::span<const float> b, std::span<const float> gains) {
    return kernels::total_of(gains.size(), [&](std::size_t c) {
        const double difference = (double{a[c]} - b[c]) * gains[c];
        return difference * difference;
    });
}

bool is_within_limit(std::span<const float> values) {
    // With a margin, because the mean of values at the limit may round past it.
    return std::ranges::all_of(values, [](float value) { return std::abs(value) <= 2 * magnitude_limit; });
}

}  // namespace ambit::batch
