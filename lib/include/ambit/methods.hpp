#pragma once

// What a model can be made with. Each constant points at its own code, so a program links only what it names.
// docs/methods.md tells what combines.

#include <array>
#include <cstdint>

namespace ambit {

namespace kernels {
struct FuzzyKernels;
extern const FuzzyKernels fuzzy_kernels;
}  // namespace kernels

namespace stream {
struct Recipe;
extern const Recipe kmeans_recipe, fuzzy_recipe, noise_recipe, gk_recipe, som_recipe, art_recipe, supervised_recipe,
    wcd_recipe;
}  // namespace stream

struct Algorithm {
    enum class Kind : std::uint32_t { kmeans, fuzzy, noise, gk, som, art, geodesic, supervised, wcd };
    Kind kind;
    const kernels::FuzzyKernels* fuzzy_kernels = nullptr;
    const stream::Recipe* recipe = nullptr;

    constexpr bool operator==(const Algorithm& other) const { return kind == other.kind; }
    /// Whether a sample belongs to every context by degree.
    constexpr bool is_fuzzy() const {
        return kind != Kind::kmeans && kind != Kind::som && kind != Kind::art && kind != Kind::supervised;
    }
    constexpr bool needs_labels() const { return kind == Kind::supervised || kind == Kind::wcd; }
};

/// k-means: a sample moves only its nearest centroid.
inline constexpr Algorithm kmeans{Algorithm::Kind::kmeans};
/// Fuzzy c-means: a sample moves each centroid by its membership there.
inline constexpr Algorithm fuzzy{Algorithm::Kind::fuzzy, &kernels::fuzzy_kernels};
/// Fuzzy c-means with a noise cluster, which takes the membership of samples that are far from all contexts.
inline constexpr Algorithm noise_cluster{Algorithm::Kind::noise, nullptr, &stream::noise_recipe};
/// Fuzzy contexts that are ellipsoids, each of its own shape.
inline constexpr Algorithm gustafson_kessel{Algorithm::Kind::gk, nullptr, &stream::gk_recipe};
/// A self-organising map: contexts on a grid, with like ones side by side.
inline constexpr Algorithm som{Algorithm::Kind::som, nullptr, &stream::som_recipe};
/// Fuzzy ART: boxes of a limited size, as many as the samples need.
inline constexpr Algorithm art{Algorithm::Kind::art, nullptr, &stream::art_recipe};
/// Fuzzy contexts of any shape, by shortest paths between neighbours. For tables.
inline constexpr Algorithm geodesic{Algorithm::Kind::geodesic};
/// k-means whose contexts tend to hold one class each.
inline constexpr Algorithm supervised{Algorithm::Kind::supervised, nullptr, &stream::supervised_recipe};
/// WCD-FC: fuzzy contexts within which the classes are easy to tell apart.
inline constexpr Algorithm wcd{Algorithm::Kind::wcd, nullptr, &stream::wcd_recipe};

struct Metric {
    enum class Kind : std::uint32_t { euclidean, manhattan, mahalanobis, cosine, hamming, jaccard };
    Kind kind;
    /// For the two algorithms that have none of their own.
    const stream::Recipe* kmeans_recipe = nullptr;
    const stream::Recipe* fuzzy_recipe = nullptr;

    constexpr bool operator==(const Metric& other) const { return kind == other.kind; }
    /// Whether it is the Euclidean distance after some change of coordinates.
    constexpr bool has_means() const {
        return kind == Kind::euclidean || kind == Kind::mahalanobis || kind == Kind::cosine;
    }
    constexpr bool is_binary() const { return kind == Kind::hamming || kind == Kind::jaccard; }
};

inline constexpr Metric euclidean{Metric::Kind::euclidean};
/// By the covariance of all samples.
inline constexpr Metric mahalanobis{Metric::Kind::mahalanobis, &stream::kmeans_recipe, &stream::fuzzy_recipe};
/// One less the cosine of the angle. A sample of all zeros is rejected.
inline constexpr Metric cosine{Metric::Kind::cosine, &stream::kmeans_recipe, &stream::fuzzy_recipe};
/// These three are for tables. The last two reject a sample with any value but 0 and 1.
inline constexpr Metric manhattan{Metric::Kind::manhattan};
inline constexpr Metric hamming{Metric::Kind::hamming};
inline constexpr Metric jaccard{Metric::Kind::jaccard};

/// In the order of their kinds.
inline constexpr std::array algorithms{kmeans,     fuzzy, noise_cluster, gustafson_kessel, som, art, geodesic,
                                       supervised, wcd};
inline constexpr std::array metrics{euclidean, manhattan, mahalanobis, cosine, hamming, jaccard};

/// What a sample's distance to a context is measured to. All but the first are for tables.
enum class Linkage : std::uint32_t { centre, medoid, nearest_member, farthest_member };
inline constexpr std::array linkages{Linkage::centre, Linkage::medoid, Linkage::nearest_member,
                                     Linkage::farthest_member};

/// In WCD-FC, two samples of a context cost `alpha * (1 - exp(-q / s1))` if they are of one class, and else
/// `beta * exp(-q / s2)`. Their squared distance q is in units of the mean squared distance to the overall mean.
struct WcdConstants {
    float alpha = 0;
    float beta = 0;
    float s1 = 1;
    float s2 = 1;

    constexpr bool operator==(const WcdConstants&) const = default;
};

}  // namespace ambit
