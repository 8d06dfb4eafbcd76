#pragma once

// Every array of the methods beyond plain k-means and fuzzy c-means. See memory.hpp for why this is public.

#include "ambit/detail/baseline_memory.hpp"
#include "ambit/detail/memory.hpp"

namespace ambit::detail {

/// The most labelled points that WCD-FC sums its pair terms over.
inline constexpr std::size_t reference_limit = 512;

struct SpaceMemory {
    constexpr SpaceMemory(Arena& arena, const Config& config)
        : map(arena.take<float>(config.metric.kind == Metric::Kind::mahalanobis
                                    ? config.channels * in_whole_vectors(config.channels)
                                    : 0)),
          origin(arena.take<float>(config.channels)),
          gains(arena.take<float>(config.channels)),
          lows(arena.take<float>(config.algorithm.kind == Algorithm::Kind::art ? config.channels : 0)),
          stretches(arena.take<float>(config.algorithm.kind == Algorithm::Kind::art ? config.channels : 0)) {}

    std::span<float> map, origin, gains, lows, stretches;
};

struct ClusteringMemory {
    constexpr ClusteringMemory(Arena& arena, const Config& config)
        : table_memory(arena, std::max(config.capacity(), config.algorithm == geodesic ? config.member_capacity() : 0),
                       config.channels),
          centres(arena, config.capacity(), config.channels, spare_floats),
          shapes(arena, config.capacity(), shape_width(config)),
          members(arena, config.member_capacity(), config.channels),
          paths(arena, config.member_capacity(), config.algorithm == geodesic ? config.capacity() : 0),
          member_owners(arena.take<std::uint16_t>(config.member_capacity())) {}

    static constexpr std::size_t shape_width(const Config& config) {
        if (config.algorithm.kind == Algorithm::Kind::gk) return triangle(config.channels);
        return config.algorithm.kind == Algorithm::Kind::art ? 2 * std::size_t{config.channels} : 0;
    }

    TableMemory table_memory;
    Grid<float> centres;
    /// Gustafson-Kessel's Cholesky factor, or the two corners of an ART box.
    Grid<float> shapes;
    Grid<float> members;
    /// The length of the shortest path from each member to each centre.
    Grid<float> paths;
    std::span<std::uint16_t> member_owners;
};

struct GeometryMemory {
    constexpr GeometryMemory(Arena& arena, const Config& config) : space(arena, config), clustering(arena, config) {}

    SpaceMemory space;
    ClusteringMemory clustering;
};

/// What the methods that use labels keep between passes.
struct LabelMemory {
    constexpr LabelMemory(Arena& arena, const Config& config, std::size_t classes, std::size_t references)
        : class_sums(arena, classes, std::max<std::size_t>(config.capacity(), 3)),
          class_costs(arena, classes, config.algorithm.kind == Algorithm::Kind::supervised ? config.capacity() : 0),
          reference_points(arena.take<std::uint32_t>(references)),
          reference_weights(arena.take<float>(references)),
          memberships(arena, references, config.capacity()),
          strengths(arena, references, config.capacity()),
          group_means(arena, references, config.channels) {}

    Grid<double> class_sums;
    Grid<float> class_costs;
    std::span<std::uint32_t> reference_points;
    std::span<float> reference_weights;
    Grid<float> memberships, strengths, group_means;
};

/// For a solver of up to `size` points.
struct WorkMemory {
    constexpr WorkMemory(Arena& arena, const Config& config, std::size_t size)
        : bench_memory(arena, Shape(plain(config, kmeans))),
          geometry_memory(arena, config),
          pull_memory(arena, config.capacity(), Shape(plain(config, {Algorithm::Kind::fuzzy}))),
          label_memory(arena, config, config.algorithm.needs_labels() && config.fusion ? config.fusion->classes : 0,
                       config.algorithm.kind == Algorithm::Kind::wcd ? reference_limit : 0),
          sums(arena, config.capacity(), config.channels),
          scatters(arena,
                   config.algorithm.kind == Algorithm::Kind::gk      ? config.capacity()
                   : config.metric.kind == Metric::Kind::mahalanobis ? 1
                                                                     : 0,
                   triangle(config.channels)),
          scratch(arena, 2, config.channels),
          masses(arena.take<double>(config.capacity())),
          squares(arena.take<double>(config.capacity())),
          values(arena, size, config.channels, spare_floats),
          warm_centres(arena, config.capacity(), config.channels),
          weights(arena.take<float>(size)),
          search_weights(arena.take<float>(config.algorithm.kind == Algorithm::Kind::noise ? size : 0)),
          costs(arena.take<float>(size)),
          scales(arena.take<float>(config.channels)),
          is_live(arena.take<float>(config.channels)),
          columns(arena.aligned().take<float>(2 * in_whole_blocks(config.capacity() + 1) * column_pitch)),
          scaled_row(arena.take<float>(config.channels)),
          strata(arena.take<Stratum>(std::max(config.capacity(), least_strata))),
          boosts(arena.take<float>(std::max(config.capacity(), least_strata))),
          point_strata(arena.take<std::uint16_t>(size)),
          classes(arena.take<std::uint16_t>(size)),
          owners(arena.take<std::uint16_t>(size)),
          warm_owners(arena.take<std::uint16_t>(size)) {}

    static constexpr std::uint32_t least_strata = 8;
    static constexpr Config plain(const Config& config, Algorithm algorithm) {
        return {
            .channels = config.channels, .contexts = config.capacity(), .algorithm = algorithm, .seed = config.seed};
    }

    WorkbenchMemory bench_memory;
    GeometryMemory geometry_memory;
    PullMemory pull_memory;
    LabelMemory label_memory;
    SumGrid sums;
    Grid<double> scatters, scratch;
    std::span<double> masses, squares;
    Grid<float> values, warm_centres;
    std::span<float> weights, search_weights, costs;
    /// Those that the points were loaded with.
    std::span<float> scales;
    /// 1 for each coordinate in which the points differ, else 0.
    std::span<float> is_live;
    std::span<float> columns, scaled_row;
    std::span<Stratum> strata;
    /// What the weights of each stratum's points were multiplied by.
    std::span<float> boosts;
    std::span<std::uint16_t> point_strata, classes, owners, warm_owners;
};

struct ReservoirMemory {
    constexpr ReservoirMemory(Arena& arena, std::size_t size, std::size_t channels, std::size_t strata)
        : totals(arena.take<double>(strata)),
          rows(arena, size, channels),
          weights(arena.take<float>(size)),
          usual_weights(arena.take<float>(strata)),
          counts(arena.take<std::uint32_t>(strata)),
          owners(arena.take<std::uint16_t>(size)),
          classes(arena.take<std::uint16_t>(size)) {}

    std::span<double> totals;
    Grid<float> rows;
    std::span<float> weights, usual_weights;
    std::span<std::uint32_t> counts;
    std::span<std::uint16_t> owners, classes;
};

/// A cluster of a new solution, while it takes its place among the contexts.
struct Successor {
    ContextId id;
    double weight;
    Slot slot;
    /// The context that gives it the most.
    std::uint32_t donor;
    std::uint32_t points;
};

struct SuccessionMemory {
    constexpr SuccessionMemory(Arena& arena, std::size_t contexts, std::size_t channels)
        : successors(arena.take<Successor>(contexts)),
          listed(arena.take<Context>(contexts)),
          centroids(arena, contexts, channels),
          flows(arena, contexts, contexts),
          heirs(arena.take<std::uint32_t>(contexts)),
          order(arena.take<std::uint32_t>(contexts)) {}

    std::span<Successor> successors;
    std::span<Context> listed;
    Grid<float> centroids, flows;
    std::span<std::uint32_t> heirs, order;
};

/// The plain model beneath any other. It learns the scales, keeps glitches out, and parts the stream into strata.
constexpr Config substrate_of(const Config& config) {
    Config plain{.channels = config.channels,
                 .contexts = config.contexts != 0 ? std::max(config.contexts, WorkMemory::least_strata) : 0,
                 .max_contexts = config.max_contexts,
                 .scaling = config.scaling,
                 .scales = config.scales,
                 .half_life = config.half_life,
                 .expiry = config.expiry,
                 .seed = config.seed};
    if (config.metric.kind == Metric::Kind::mahalanobis || config.algorithm.kind == Algorithm::Kind::art)
        plain.scaling = Scaling::standard;
    if (config.metric.kind == Metric::Kind::cosine || config.metric.is_binary()) plain.scaling = Scaling::none;
    return plain;
}

struct OverlayMemory {
    /// Room for the object that holds the scalars and points at the arrays.
    static constexpr std::size_t overlay_bytes = 800 + 336 * sizeof(void*);

    constexpr OverlayMemory(Arena& arena, const Config& config)
        : substrate(arena.take<std::byte>(bytes_of<EngineMemory>(Shape(substrate_of(config))), cache_line)),
          codebook(arena, Shape(config)),
          geometry(arena, config),
          reservoir(arena, config.sample_capacity(), config.channels, substrate_of(config).capacity()),
          work(arena, config, config.sample_capacity()),
          succession(arena, config.capacity(), config.channels),
          overlay(arena.take<std::byte>(overlay_bytes, alignof(double))) {}

    std::span<std::byte> substrate;
    CodebookMemory codebook;
    GeometryMemory geometry;
    ReservoirMemory reservoir;
    WorkMemory work;
    SuccessionMemory succession;
    std::span<std::byte> overlay;
};

/// The whole of a model.
struct ModelMemory {
    constexpr ModelMemory(Arena& arena, const Config& config)
        : learner(arena.take<std::byte>(config.is_plain() ? bytes_of<EngineMemory>(Shape(config))
                                                          : bytes_of<OverlayMemory>(config))),
          fusion(arena.take<std::byte>(
              config.fusion ? bytes_of<FusionMemory>(*config.fusion, config.channels, config.capacity()) : 0,
              config.fusion ? cache_line : 1)),
          baseline(arena.take<std::byte>(config.signal ? bytes_of<BaselineMemory>(baseline_config(config)) : 0,
                                         config.signal ? cache_line : 1)),
          given_scales(arena.take<float>(config.channels)) {}

    std::span<std::byte> learner, fusion, baseline;
    std::span<float> given_scales;
};

}  // namespace ambit::detail
