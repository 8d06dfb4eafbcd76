#pragma once

#include <optional>
#include <vector>

#include "ambit/model.hpp"

namespace ambit {

/// How well a model's contexts suit a table. Samples count by their weights, and distances are over the scaled
/// channels. An index is missing where it has no meaning, as most have none for one context.
struct Indices {
    /// The summed squared Euclidean distance of the samples from their centroids.
    double squared_error = 0;
    /// By the model's metric, from -1 to 1; higher is better. Of more than 10,000 samples it takes that many.
    std::optional<double> silhouette = {};
    /// Lower is better.
    std::optional<double> davies_bouldin = {};
    /// Higher is better.
    std::optional<double> calinski_harabasz = {};
    /// Lower is better. Memberships count to the power of the fuzziness.
    std::optional<double> xie_beni = {};
    /// The mean of a sample's summed squared memberships: 1 for crisp contexts.
    double partition_coefficient = 0;

    // Over the labelled samples, which count alike.
    std::optional<double> adjusted_rand = {};
    /// In nats, and over the mean of the two entropies.
    std::optional<double> mutual_information = {};
    std::optional<double> normalised_mutual_information = {};

    // For a self-organising map.
    /// The mean distance of the samples from their centroids.
    std::optional<double> quantisation_error = {};
    /// The share of samples whose two nearest centroids do not touch on the grid, even by a corner.
    std::optional<double> topographic_error = {};
    /// Row by row: each centroid's mean distance from those beside, above and below it.
    std::vector<float> u_matrix = {};
};

/// Takes time and memory in proportion to the samples. Fails with `wrong_shape`, and with `not_ready` if the model
/// assigns none.
Result<Indices> indices_of(const Model& model, const Samples& table);

}  // namespace ambit
