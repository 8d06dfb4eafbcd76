#pragma once

#include "batch/solver.hpp"
#include "stream/engine.hpp"
#include "stream/geometry.hpp"
#include "stream/reservoir.hpp"

namespace ambit::stream {

/// Learns a stream by any batch method.
///
/// A plain engine beneath it does what is hard about streams: scales, glitches, new regimes, forgetting. The samples
/// that it accepts go to a reservoir, and a solver runs on that in slices, now and then. Each solution becomes the
/// codebook, with the ids of the contexts that it replaces. A method for tables has only the codebook that `fit` gave
/// it.
class Overlay final : public Layer, private Listener {
public:
    static Learner* create(const Config& config, std::byte* block, const batch::Method* method);

    Overlay(const Overlay&) = delete;
    Overlay& operator=(const Overlay&) = delete;

    const Config& config() const override { return config_; }
    const Assigner& codebook() const override { return codebook_; }
    Tally tally() const override { return tally_; }
    std::uint64_t reorganisations() const override { return reorganisations_; }
    Audience& audience() override { return audience_; }
    Engine& engine() override { return substrate_; }

    // overlay.cpp
    void learn(const Samples& samples, const Assignments& results, std::size_t start) override;
    Result<Assignment> learn_one(const float* row, float weight, std::span<float> memberships) override;
    void note_label(const float* row, std::uint16_t label) override {
        if (config_.algorithm.needs_labels()) reservoir_.label(row, label);
    }
    void settle() override;
    void skip_past(ContextId id, std::uint64_t version) override;
    void merge(const Learner& other, std::span<const std::uint16_t> classes, std::span<ContextId> new_ids) override;
    void transfer(Section section, Archive& archive) override;
    bool finish_loading() override;
    bool is_sound() const override;

    /// Learns a table beneath the codebook, which stays as it is.
    void absorb(const Samples& table);

    // succession.cpp
    /// Makes a finished solution the codebook. Its `warm_owners` are the points' present contexts.
    void adopt(const batch::Work& work);

private:
    Overlay(const Config& config, const detail::OverlayMemory& memory, const batch::Method* method);

    // overlay.cpp
    /// Gives a sample to the engine and the reservoir. Returns false if it is rejected.
    bool ingest(const Samples& sample);
    /// Stops after a sample that brings a new codebook. Returns how many it has learned.
    std::size_t learn_tile(const kernels::Rows& rows, const Samples& samples, const Assignments& results,
                           std::size_t position);
    /// So that the first sample has a context.
    void solve_first();
    void do_duties();
    void start_solving(batch::Start start, bool is_thorough);
    void load_work();
    void solve(batch::Budget budget);
    double total_weight() const { return substrate_.ledger().total(&ContextRecord::weight); }
    void on_event(const Event& event) override;

    // succession.cpp
    void match_ids(const batch::Work& work);
    void replace_contexts(const batch::Work& work);
    void describe_contexts(const batch::Work& work);
    void publish();

    Config config_;
    Engine& substrate_;
    Geometry geometry_;
    Assigner codebook_;
    Reservoir reservoir_;
    batch::Work work_;
    std::optional<batch::Solver> solver_;
    detail::SuccessionMemory succession_;
    Audience audience_;

    Tally tally_;
    std::uint64_t reorganisations_ = 0;
    ContextId last_id_ = no_context;
    /// Counts the accepted samples that have weight.
    std::uint64_t steps_ = 0;
    /// The step of the last birth beneath, and that at which the solver is to look at it next; 0 for never.
    std::uint64_t disturbed_at_ = 0;
    std::uint64_t look_at_ = 0;
    /// The weight of all samples at the last solution, and what has come since; and the same for the last full search.
    double solved_weight_ = 0, fresh_weight_ = 0;
    double searched_weight_ = 0, unsearched_weight_ = 0;
    /// In scans: what the solver may do now, and in the long run.
    batch::Budget credit_ = 0;
    batch::Budget allowance_;
};

}  // namespace ambit::stream
