#pragma once

#include "batch/census.hpp"
#include "batch/swap_search.hpp"
#include "stream/assigner.hpp"
#include "stream/contexts.hpp"

namespace ambit::stream {

/// Searches the sketch for better contexts than the live ones, a slice at a time, while the stream goes on.
class Reorganiser {
public:
    /// Keeps references to `contexts` and `codebook`.
    Reorganiser(const detail::EngineMemory& memory, Contexts& contexts, const Assigner& codebook)
        : bench_(memory.workbench, codebook.config()),
          strata_(memory.strata),
          tracker_block_(memory.tracker_block),
          contexts_(contexts),
          codebook_(codebook) {}

    enum class Outcome : std::uint8_t { unfinished, keep, adopt };

    bool is_searching() const { return phase_ != Phase::idle; }
    /// After `adopt`, its trial holds the new contexts, and every sketch point has its label.
    const batch::Workbench& bench() const { return bench_; }

    /// Call it between mini-batches.
    void start(double now);
    Outcome step(batch::Budget budget);
    /// The same, but thoroughly and at once.
    Outcome search_thoroughly(double now);
    void cancel() { phase_ = Phase::idle; }

    /// The two contexts that are cheapest to merge. It cancels a search.
    std::optional<batch::Pair> cheapest_contexts(bool spare_those_apart);

    void transfer(Archive& archive);
    bool is_sound() const;

private:
    enum class Phase : std::uint32_t { idle, refining, counting, swapping, softening, judging };

    batch::PointSet points() const;
    void load_live(batch::Partition& partition) const;
    double samples() const;
    batch::Effort effort() const;
    Outcome advance(batch::Budget& budget);
    void start_swaps_after_census(std::uint32_t present);
    Outcome verdict();

    batch::Workbench bench_;
    batch::SwapSearch swaps_;
    batch::Census census_;
    std::span<batch::Stratum> strata_;
    std::byte* tracker_block_;
    Contexts& contexts_;
    const Assigner& codebook_;
    Phase phase_ = Phase::idle;
    /// A thorough search runs at once, so no snapshot sees this set.
    bool is_thorough_ = false;
};

}  // namespace ambit::stream
