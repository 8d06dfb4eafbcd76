#pragma once

// Every array of a plain model, on one page. It is in a public header only so that `required_bytes` can be a constant
// expression. The classes that give these arrays their meaning are in lib/src.

#include <cstddef>
#include <cstdint>

#include "ambit/codebook.hpp"
#include "ambit/config.hpp"
#include "ambit/detail/fusion_memory.hpp"

namespace ambit::detail {

/// Centres are stored in blocks that fill the widest vector.
inline constexpr std::size_t block_centres = most_lanes;
/// Callers hand the kernels this many rows at most, so that the results fit on the stack.
inline constexpr std::size_t tile_rows = 4 * most_lanes;
/// A fuzzy tile keeps a number per centre for each of its rows, and room for one row more.
inline constexpr std::size_t column_pitch = tile_rows + most_lanes;
/// Wider rows are measured one at a time, since their tile would take too much stack.
inline constexpr std::size_t tile_channels = 1024;
inline constexpr std::size_t held_capacity = 32;

constexpr std::size_t in_whole_blocks(std::size_t centres) {
    return (centres + block_centres - 1) / block_centres * block_centres;
}

struct Shape {
    explicit constexpr Shape(const Config& config)
        : channels(config.channels),
          contexts(config.capacity()),
          points(config.sketch_capacity()),
          is_fuzzy(config.algorithm.kind == Algorithm::Kind::fuzzy),
          is_steered(config.fusion && config.fusion->error_trained) {}

    std::size_t channels;
    std::size_t contexts;
    std::size_t points;
    bool is_fuzzy;
    bool is_steered;

    /// A search adds a few centres before it drops as many.
    std::size_t centres = contexts + contexts / 4 + 1;
};

struct ScreenMemory {
    /// With fewer centres or channels it is quicker to measure them all.
    static constexpr bool pays(std::size_t centres, std::size_t channels) {
        return has_vectors && centres >= 40 && channels >= 24 && channels <= tile_channels;
    }

    constexpr ScreenMemory(Arena& arena, std::size_t centres, std::size_t channels)
        : squares(arena.take<float>(in_whole_blocks(centres))),
          steps(arena.take<float>(in_whole_blocks(centres))),
          pairs(arena.take<std::int32_t>(in_whole_blocks(centres) * ((channels + 1) / 2))),
          rows(arena.take<float>(centres * channels)),
          pivot(arena.take<float>(channels)) {}

    std::span<float> squares, steps;
    std::span<std::int32_t> pairs;
    std::span<float> rows, pivot;
};

struct TableMemory {
    constexpr TableMemory(Arena& arena, std::size_t centres, std::size_t channels)
        : blocks(arena.take<float>(in_whole_blocks(centres) * channels, cache_line)),
          screen_block(ScreenMemory::pays(centres, channels)
                           ? arena.take<std::byte>(bytes_of<ScreenMemory>(centres, channels)).data()
                           : nullptr),
          origin(arena.take<float>(channels)),
          gain(arena.take<float>(channels)),
          reach(arena.take<float>(channels)) {}

    std::span<float> blocks;
    std::byte* screen_block;
    std::span<float> origin, gain, reach;
};

struct PullMemory {
    constexpr PullMemory(Arena& arena, std::size_t centres, const Shape& shape)
        : sums(arena.take<float>(shape.is_fuzzy ? in_whole_blocks(centres) * (shape.channels + 1) : 0,
                                 shape.is_fuzzy ? cache_line : 1)) {}

    std::span<float> sums;
};

struct FuzzyTileMemory {
    constexpr FuzzyTileMemory(Arena& arena, const Shape& shape)
        : columns(arena.take<float>(shape.is_fuzzy ? in_whole_blocks(shape.centres) * column_pitch : 0,
                                    shape.is_fuzzy ? cache_line : 1)),
          scaled_row(arena.take<float>(shape.is_fuzzy ? shape.channels : 0)) {}

    std::span<float> columns, scaled_row;
};

struct SlotEntry {
    ContextId id;
    float inverse_radius;
    float outlier_distance;
};

struct CodebookMemory {
    constexpr CodebookMemory(Arena& arena, const Shape& shape)
        : table_memory(arena, shape.contexts, shape.channels),
          listed(arena.take<Context>(shape.contexts)),
          entries(arena.take<SlotEntry>(shape.contexts)),
          centroids(arena, shape.contexts, shape.channels, spare_floats),
          channel_scales(arena.take<float>(shape.channels)),
          deviations(arena.take<float>(shape.channels)) {}

    TableMemory table_memory;
    std::span<Context> listed;
    std::span<SlotEntry> entries;
    Grid<float> centroids;
    std::span<float> channel_scales, deviations;
};

struct ContextRecord {
    ContextId id;
    double weight;
    /// The weight without fading: how well the context is known, however long it has been idle.
    double support;
    /// The summed fuzzy weight behind its centroid.
    double mass;
    double last_active;
    /// How many samples had been learned when a new regime founded it; 0 if it began in another way.
    std::uint64_t born_at;
};

struct LedgerMemory {
    constexpr LedgerMemory(Arena& arena, const Shape& shape)
        : records(arena.take<ContextRecord>(shape.contexts)),
          means(arena, shape.contexts, shape.channels),
          variances(arena, shape.contexts, shape.channels),
          fuzzy_centres(arena, shape.is_fuzzy ? shape.contexts : 0, shape.channels),
          coverages(arena, shape.contexts, shape.channels) {}

    std::span<ContextRecord> records;
    Grid<double> means, variances, fuzzy_centres;
    /// The share of a context's weight in which a channel was present.
    Grid<float> coverages;
};

struct SteeringMemory {
    constexpr SteeringMemory(Arena& arena, const Shape& shape)
        : anchored(arena.take<ContextId>(shape.is_steered ? shape.contexts : 0)),
          anchors(arena, shape.is_steered ? shape.contexts : 0, shape.channels),
          emphases(arena.take<float>(shape.is_steered ? shape.channels : 0)) {}

    /// Whose place each anchor is: a slot can change hands.
    std::span<ContextId> anchored;
    Grid<float> anchors;
    std::span<float> emphases;
};

struct MiniBatchMemory {
    constexpr MiniBatchMemory(Arena& arena, const Shape& shape)
        : pull_memory(arena, shape.contexts, shape),
          weights(arena.take<double>(shape.contexts)),
          sums(arena, shape.contexts, shape.channels),
          squares(arena, shape.contexts, shape.channels),
          absences(arena, shape.contexts, shape.channels) {}

    PullMemory pull_memory;
    std::span<double> weights;
    SumGrid sums, squares, absences;
};

struct SketchMemory {
    constexpr SketchMemory(Arena& arena, const Shape& shape)
        : blurs(arena, shape.contexts, shape.channels),
          points(arena, shape.points, shape.channels, spare_floats),
          weights(arena.take<float>(shape.points)),
          merge_costs(arena.take<float>(shape.points)),
          cost_gains(arena.take<float>(shape.channels)),
          by_owner(arena.take<std::uint32_t>(shape.points)),
          owner_starts(arena.take<std::uint32_t>(shape.contexts + 1)),
          owners(arena.take<std::uint16_t>(shape.points)),
          labels(arena.take<std::uint16_t>(shape.points)),
          gaps(arena, shape.points + 1, (shape.channels + 7) / 8) {}

    Grid<double> blurs;
    Grid<float> points;
    std::span<float> weights, merge_costs, cost_gains;
    std::span<std::uint32_t> by_owner, owner_starts;
    std::span<std::uint16_t> owners, labels;
    /// A bit for each channel in which a point has only a stand-in; the last row is for a newcomer.
    Grid<std::uint8_t> gaps;
};

struct Gate {
    /// Up to this squared distance a sample is ordinary.
    float ordinary;
    /// The chance per unit of weight that a sample at the centroid enters the sketch.
    float entry_rate;
};

struct HoldingMemory {
    constexpr HoldingMemory(Arena& arena, const Shape& shape)
        : arrivals(arena.take<std::uint64_t>(held_capacity)),
          weights(arena.take<float>(held_capacity)),
          rows(arena, held_capacity, shape.channels) {}

    std::span<std::uint64_t> arrivals;
    std::span<float> weights;
    Grid<float> rows;
};

struct Cluster {
    double weight;
    double error;
    float support;
    float merge_cost;
    /// A member that adds much to the error: the place to split the cluster.
    std::uint32_t witness;
    float witness_score;
};

struct PartitionMemory {
    constexpr PartitionMemory(Arena& arena, const Shape& shape)
        : clusters(arena.take<Cluster>(shape.centres)), centres(arena, shape.centres, shape.channels, spare_floats) {}

    std::span<Cluster> clusters;
    Grid<float> centres;
};

struct WorkbenchMemory {
    constexpr WorkbenchMemory(Arena& arena, const Shape& shape)
        : table_memory(arena, shape.centres, shape.channels),
          pull_memory(arena, shape.centres, shape),
          tile_memory(arena, shape),
          distance_row(arena.take<float>(shape.centres)),
          best_memory(arena, shape),
          trial_memory(arena, shape),
          sums(arena, shape.centres, shape.channels),
          gains(arena.take<float>(shape.channels)) {}

    TableMemory table_memory;
    PullMemory pull_memory;
    FuzzyTileMemory tile_memory;
    std::span<float> distance_row;
    PartitionMemory best_memory, trial_memory;
    SumGrid sums;
    std::span<float> gains;
};

/// What a tracker knows of a cluster, beside its moments.
struct Account {
    double error, support, blur;
    double peak_weight, peak_error, peak_support;
    /// The length of the centre's last move, and how much of their lead its members can have lost in all.
    double step, drift;
};

/// How many points of a chunk a pass has measured, and how many of those changed their owner.
struct Chunk {
    std::uint32_t measured, changed;
};

struct Change {
    /// Within the chunk.
    std::uint16_t place;
    std::uint16_t from;
};

struct TrackerMemory {
    /// A task takes so many points.
    static constexpr std::size_t chunk_points = 16 * tile_rows;

    constexpr TrackerMemory(Arena& arena, const Shape& shape, std::size_t points)
        : sums(arena, shape.centres, shape.channels),
          squares(arena, shape.centres, shape.channels),
          weights(arena.take<double>(shape.centres)),
          accounts(arena.take<Account>(shape.centres)),
          anchors(arena, shape.centres, shape.channels, spare_floats),
          bases(arena.take<float>(shape.centres)),
          limits(arena.take<float>(shape.centres)),
          expiries(arena.take<float>(points)),
          distances(arena.take<float>(points)),
          chunks(arena.take<Chunk>(points / chunk_points + 1)),
          changes(arena.take<Change>(points)),
          owners(arena.take<std::uint16_t>(points)) {}

    SumGrid sums, squares;
    std::span<double> weights;
    std::span<Account> accounts;
    /// The centres of the last pass.
    Grid<float> anchors;
    /// A cluster's drift, less and plus what rounding can do. A point's expiry is the base when it was measured, plus
    /// its lead; it keeps its owner while that is above the limit.
    std::span<float> bases, limits, expiries;
    std::span<float> distances;
    std::span<Chunk> chunks;
    std::span<Change> changes;
    std::span<std::uint16_t> owners;
};

/// What the points of one owner stand for, per unit of their weight.
struct Stratum {
    float support;
    float blur;
};

/// An old context, while a new partition takes its place.
struct Donor {
    std::uint32_t heir;
    float gift;
    bool keeps_id;
};

/// A cluster of that partition.
struct Heir {
    ContextId id;
    double weight, support, inflow;
    Slot donor;
    float gift;
    Slot slot;
    bool is_changed;
};

struct RegroupMemory {
    constexpr RegroupMemory(Arena& arena, const Shape& shape)
        : heirs(arena.take<Heir>(shape.contexts)), donors(arena.take<Donor>(shape.contexts)) {}

    std::span<Heir> heirs;
    std::span<Donor> donors;
};

struct EngineMemory {
    /// Room for the objects that hold the scalars and point at the arrays.
    static constexpr std::size_t engine_bytes = 736 + 197 * sizeof(void*);

    constexpr EngineMemory(Arena& arena, const Shape& shape)
        : codebook(arena, shape),
          workbench(arena, shape),
          mini_batch(arena, shape),
          ledger(arena, shape),
          steering(arena, shape),
          holding(arena, shape),
          regroup(arena, shape),
          sketch(arena, shape),
          strata(arena.take<Stratum>(shape.contexts)),
          gates(arena.take<Gate>(shape.contexts)),
          tracker_block(has_vectors
                            ? arena.take<std::byte>(bytes_of<TrackerMemory>(shape, shape.points), cache_line).data()
                            : nullptr),
          spare_rows(arena, 2, shape.channels),
          engine(arena.take<std::byte>(engine_bytes, alignof(double))) {}

    CodebookMemory codebook;
    WorkbenchMemory workbench;
    MiniBatchMemory mini_batch;
    LedgerMemory ledger;
    SteeringMemory steering;
    HoldingMemory holding;
    RegroupMemory regroup;
    SketchMemory sketch;
    std::span<Stratum> strata;
    std::span<Gate> gates;
    /// For `settle`. A microcontroller would rather have the memory than the speed.
    std::byte* tracker_block;
    Grid<float> spare_rows;
    std::span<std::byte> engine;
};

}  // namespace ambit::detail
