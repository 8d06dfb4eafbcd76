#pragma once

#include "ambit/codebook.hpp"
#include "kernels/nearest.hpp"
#include "stream/steering.hpp"

namespace ambit::stream {

/// A close look at one sample, for those that the tile kernel passes over.
struct Reading {
    bool is_valid = false;
    bool is_complete = false;
    /// It differs in a channel that has never moved, which makes it as novel as a sample can be.
    bool moves_stuck_channel = false;
    Slot slot = no_slot;
    /// Squared.
    float distance = 0;
};

class Geometry;

struct Reach {
    float radius, outlier_distance;
};

/// How far a context's samples lie, from their mean squared distance and that of all samples.
Reach reach_of(double spread, double samples, double mean_spread, double radii);

/// The inside of a `Codebook`: it derives each version from the ledger, and assigns samples by it.
class Assigner : private detail::CodebookMemory {
public:
    /// Keeps references to `config` and to any `geometry`, which then measures in the place of the table.
    Assigner(const CodebookMemory& memory, const Config& config, const Geometry* geometry = nullptr)
        : CodebookMemory(memory), config_(config), geometry_(geometry), table_(table_memory) {}

    using CodebookMemory::centroids;
    using CodebookMemory::channel_scales;
    /// Each channel's standard deviation, whatever the scaling; 0 for one that is stuck or ignored.
    using CodebookMemory::deviations;

    std::uint64_t version = 0;

    /// Recomputes all but the version. While `is_warming_up`, nothing is an outlier.
    void derive(const Ledger& ledger, const Steering& steering, bool is_warming_up);
    /// Takes a version that was derived elsewhere.
    void copy(std::span<const Context> contexts, std::span<const float> scales);

    /// For such a version. `copy` can take only what `can_hold` allows.
    void transfer(Archive& archive);
    bool is_sound() const { return can_hold(contexts(), channel_scales); }
    static bool can_hold(std::span<const Context> contexts, std::span<const float> scales);

    const Geometry* geometry() const { return geometry_; }
    const Config& config() const { return config_; }
    const kernels::Table& table() const { return table_; }
    std::span<const float> gains() const { return table_.gain; }
    std::span<const Context> contexts() const { return listed.first(count_); }
    /// `no_context` for a free slot.
    ContextId id_in(Slot slot) const { return entries[slot].id; }
    /// The mean squared distance of all samples from their centroids.
    double mean_error() const { return mean_error_; }
    /// Beyond this squared distance a sample is novel, though not yet an outlier.
    float novel_distance(Slot slot) const;
    float outlier_distance(Slot slot) const { return entries[slot].outlier_distance; }

    /// As `kernels::nearest`, for up to a tile of rows. There must be a context.
    bool match(const kernels::Rows& rows, Slot* slots, float* distances) const;
    Reading read(const float* row) const;
    Assignment assignment(const Reading& reading) const;

    /// Brings a row to unit length for cosine. Returns false if the metric rejects it.
    bool prepare(std::span<float> row) const;
    /// Fills the gaps of a prepared row from the centroid that is nearest by the rest.
    void complete(std::span<float> row) const;
    /// The slots that suit a prepared row best, in order, with their costs. Returns how many there are.
    std::size_t nearest_few(const float* row, std::span<kernels::Match> matches) const;
    Slot nearest(const float* row) const {
        kernels::Match match{no_slot, 0};
        nearest_few(row, {&match, 1});
        return match.index;
    }

    bool fits(const Samples& samples, const Assignments& results) const;
    bool fits(std::span<const float> sample, std::span<float> memberships) const {
        return sample.size() == config_.channels && (memberships.empty() || memberships.size() == config_.capacity());
    }
    /// The results go to `results` from the place `start` on.
    Tally assign(const Samples& samples, const Assignments& results, std::size_t start) const;
    /// Writes the results of rows that the tile kernel has matched, from `position` on. Returns the outliers.
    std::uint32_t report(const kernels::Rows& rows, const Slot* slots, const float* distances,
                         const Assignments& results, std::size_t position) const;
    void report(const float* row, const Assignment& found, const Assignments& results, std::size_t position) const;
    /// `memberships` has a place for every slot, or is empty.
    void write_memberships(const float* row, Slot slot, std::span<float> memberships) const;

private:
    Reading read_by_table(const float* row) const;

    /// A prepared and complete copy, for the geometry.
    const float* ready(const float* row, std::span<float, input_limit> copy) const;
    void set_scale(std::size_t channel, float scale);
    void list(const Context& context);
    void derive_table();
    void derive_contexts(const Ledger& ledger, const Steering& steering, double total_variance, bool is_warming_up);

    const Config& config_;
    const Geometry* geometry_;
    kernels::Table table_;
    std::uint32_t count_ = 0;
    double mean_error_ = 0;
    /// Up to this squared distance, a sample is no outlier in any context.
    float least_outlier_distance_ = 0;
};

}  // namespace ambit::stream
