#pragma once

#include <vector>

#include "ambit/model.hpp"
#include "ambit/workers.hpp"

namespace ambit {

struct FitOptions {
    enum class Start : std::uint8_t {
        /// A swap search, which escapes the local minima of k-means, and whatever else the method needs.
        swap_search,
        plus_plus,
        random_samples,
        /// `centres`.
        given,
    };

    Start start = Start::swap_search;
    /// One after the other, in raw units, as many as `Config::contexts`. The contexts keep their order.
    std::span<const float> centres = {};
    /// How many starts from k-means++ or random samples to make, of which the one with the least objective is kept.
    /// With 0 it is 10, or beside a swap search as many as the method needs.
    std::uint32_t restarts = 0;
    std::uint32_t max_iterations = 300;
    bool keeps_path = false;
    bool keeps_memberships = false;
    /// They share the passes of k-means, and of the swap search that other methods start from. No result depends on
    /// them.
    Workers* workers = nullptr;
};

struct Fitted {
    /// It assigns as the solver did. Unless its method is for tables, it can go on learning from a stream.
    Model model;
    /// What the method minimises, over the scaled channels. docs/methods.md has each.
    double objective = 0;
    /// Of the attempt that was kept.
    std::uint32_t iterations = 0;
    bool has_converged = false;
    /// If it was asked for: the centres at the start and after each iteration, in raw units.
    std::vector<std::vector<float>> path = {};
    /// If they were asked for: a row per sample and a column per slot. They are the model's, except that those of
    /// WCD-FC take the labels into account.
    std::vector<float> memberships = {};
    /// Those that WCD-FC used.
    WcdConstants wcd = {};
};

/// Clusters a whole table, to convergence. Every good sample counts, outliers too, and bad ones are counted in the
/// model's tally. Labels and scores teach the model's classifiers.
///
/// It allocates about `4 * channels + 40` bytes a sample. Fails with what `validate` finds, with `wrong_shape` or
/// `bad_start`, with `not_ready` for a table without a good sample, and as `Model::learn` does with labels.
Result<Fitted> fit(const Config& config, const Samples& table, const FitOptions& options = {});

}  // namespace ambit
