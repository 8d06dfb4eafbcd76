#pragma once

#include <vector>

#include "stream/clock.hpp"
#include "stream/contexts.hpp"
#include "stream/holding.hpp"
#include "stream/mini_batch.hpp"
#include "stream/reorganiser.hpp"
#include "stream/schedule.hpp"
#include "stream/thinning.hpp"

namespace ambit::stream {

/// The contexts of a table, found by other means than learning it.
struct Solution {
    /// In raw units, one after the other.
    std::span<const float> centres;
    /// Whether the contexts are to be in that order, rather than that of their first samples.
    bool keeps_order;
    /// For each sample: its centre or `batch::no_label`, and roughly its squared distance from that.
    std::span<const std::uint16_t> owners;
    std::span<const float> distances;
    /// Whether any sample with a centre lacks a channel.
    bool has_gaps;
};

/// Learns a stream by plain k-means or fuzzy c-means. It leads each sample through the parts, and keeps their
/// timetable.
///
/// Everything happens at fixed sample counts. A tile of samples never crosses such a count, and the rest of it is
/// matched anew if a sample changes the codebook. That is why the cut into calls cannot matter.
class Engine final : public Learner {
public:
    /// In a zeroed block. Any scales of the config must last.
    static Engine* create(const Config& config, std::byte* block);

    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    const Config& config() const override { return config_; }
    const Assigner& codebook() const override { return codebook_; }
    Tally tally() const override { return tally_; }
    std::uint64_t reorganisations() const override { return reorganisations_; }
    Audience& audience() override { return contexts_.audience; }
    Engine& engine() override { return *this; }
    const Ledger& ledger() const { return contexts_.ledger; }
    const Sketch& sketch() const { return contexts_.sketch; }
    bool is_sheltered(Slot slot) const {
        return contexts_.is_sheltered(slot, idle_since(config_, clock_.now()), codebook_.gains());
    }
    /// A change to it takes effect with `end_batch`, which must follow at once.
    Steering& steering() { return contexts_.steering; }

    // engine.cpp: the path of a sample
    void learn(const Samples& samples, const Assignments& results, std::size_t start);
    Result<Assignment> learn_one(const float* row, float weight, std::span<float> memberships) override;

    // timetable.cpp: what happens between samples
    void end_batch();
    void settle();
    void skip_past(ContextId id, std::uint64_t version);

    // merge.cpp
    void merge(const Learner& other, std::span<const std::uint16_t> classes, std::span<ContextId> new_ids);

    // tables.cpp
    /// Gives a new engine a context for each centre that owns a sample. It is then good for its codebook alone.
    /// Returns the slot of each centre.
    std::vector<Slot> install(const Samples& table, const Solution& solution);
    /// After that, makes it able to go on learning.
    void sketch_table(const Samples& table, const Solution& solution, std::span<const Slot> slots);
    /// Replaces the contexts' accounts with those of a table's samples. A context that gets none retires.
    void recount(const Samples& table);

    // state.cpp
    void transfer(Section section, Archive& archive);
    bool finish_loading();
    bool is_sound() const;

private:
    Engine(const Config& config, const detail::EngineMemory& memory);

    // engine.cpp
    std::size_t learn_tile(const kernels::Rows& rows, const Assignments& results, std::size_t position);
    void learn_stamped(const kernels::Rows& row, double time, const Assignments& results, std::size_t position);
    std::size_t learn_ordinary(const kernels::Rows& rows, const Slot* slots, const float* distances, std::size_t place);
    Assignment learn_closely(const float* row, float weight);
    void learn_unusual(const float* row, float weight, const Reading& reading);

    // births.cpp
    void found_with(const float* row, float weight, Slot nearest, bool is_new_regime);
    void hold_outlier(const float* row, float weight, const Reading& reading);
    void admit_held(const Holding::Selection& founders, Slot slot);
    bool make_room(bool at_any_cost);
    bool has_lasted();
    bool introduce_channels(const float* row);

    // timetable.cpp
    void count_steps(std::size_t steps);
    std::size_t steps_to_next_duty() const;
    void do_duties();
    void pour_batch();
    void publish();
    void derive();
    void conclude(Reorganiser::Outcome outcome);
    void disturb();
    double longest_batch() const;

    // tables.cpp
    void install_unusual(const float* row, float weight, Slot slot);

    // merge.cpp
    void take_context(const Engine& other, Slot theirs);

    Config config_;

    Assigner codebook_;
    Contexts contexts_;
    Reorganiser reorganiser_;
    MiniBatch batch_;
    Holding holding_;
    Thinning thinning_;
    Schedule schedule_;
    detail::RegroupMemory regroup_memory_;

    Tally tally_;
    std::uint64_t reorganisations_ = 0;
    Clock clock_;
    /// Whether the sample in hand has a time stamp.
    bool is_stamped_ = false;
    /// Counts the accepted samples that have weight.
    std::uint64_t steps_ = 0;
    /// The step of the last birth. Mini-batches grow with the time since.
    std::uint64_t disturbed_at_ = 0;
    std::uint64_t batch_end_ = 1;
    double batch_start_time_ = 0;
    std::uint64_t last_novel_step_ = 0;
    std::uint32_t novel_streak_ = 0;
};

}  // namespace ambit::stream
