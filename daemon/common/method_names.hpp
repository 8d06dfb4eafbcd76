#pragma once

#include <array>
#include <string>
#include <string_view>

#include "ambit/methods.hpp"

namespace ambit {

/// In the order of their kinds.
inline constexpr std::array<std::string_view, algorithms.size()> algorithm_names{
    "kmeans", "fuzzy", "noise", "gk", "som", "art", "geodesic", "supervised", "wcd"};
inline constexpr std::array<std::string_view, metrics.size()> metric_names{"euclidean", "manhattan", "mahalanobis",
                                                                           "cosine",    "hamming",   "jaccard"};
inline constexpr std::array<std::string_view, 4> linkage_names{"centre", "medoid", "nearest", "farthest"};

inline std::string name_of(Algorithm algorithm) {
    return std::string(algorithm_names.at(static_cast<std::size_t>(algorithm.kind)));
}
inline std::string name_of(Metric metric) {
    return std::string(metric_names.at(static_cast<std::size_t>(metric.kind)));
}
inline std::string name_of(Linkage linkage) { return std::string(linkage_names.at(static_cast<std::size_t>(linkage))); }

}  // namespace ambit
