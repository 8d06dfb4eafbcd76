#pragma once

#include "ambit/detail/baseline_memory.hpp"
#include "stream/learner.hpp"
#include "stream/rows_of.hpp"

namespace ambit::signal {

/// Bounds on a channel's recent mean square, in usual spreads. It is about 1 for a healthy one.
struct Thresholds {
    explicit Thresholds(float sensitivity);

    float start, end;
    /// One sample counts as no more than this, so a glitch starts no alarm, and a large fault ends as soon as a small
    /// one.
    float ceiling;
};

/// The inside of a `Baseline`. It copies the plain contexts, which with another method are those beneath the model's.
class Norm final : public stream::Sentry {
public:
    Norm(stream::Learner& learner, const detail::BaselineMemory& memory);

    Status commission() override;
    void decommission() override;
    bool is_commissioned() const override { return is_commissioned_; }
    Status take_over(const Baseline& other) override;
    Status accept(ContextId id) override;
    bool is_alarming(ContextId id) const override;

    void refresh() override;
    void survey(const Samples& table) override;
    void transfer(batch::Archive& archive) override;
    bool is_sound() const override;

    /// Where a sample lies. Without contexts, and for a sample that a model would reject, it has no centroid.
    struct Placed {
        const float* values;
        const float* centroid;
        const float* gains;
        /// `no_context` for an outlier.
        ContextId context;
    };

    /// Calls `visit(placed, position)` for each sample in order.
    template <class Visit>
    void place(const Samples& samples, Visit visit) const {
        stream::for_rows_of(samples, [&](const kernels::Rows& rows, std::size_t position) {
            if (learner_.config().metric == cosine) return place_directions(rows, position, visit);
            for (std::size_t first = 0; first < rows.count; first += kernels::tile_rows)
                place_tile(rows.slice(first, std::min(kernels::tile_rows, rows.count - first)), position + first,
                           visit);
        });
    }

    /// Whether it takes `note_step`.
    bool is_learning() const { return !is_commissioned_ && !learner_.is_frozen; }
    /// For consecutive samples of one source in one context, which stand for `weight` such pairs. `last` gets the
    /// values that are present, so a channel that is seldom sampled has steps too.
    void note_step(float* last, const float* values, std::uint32_t weight);

private:
    template <class Visit>
    void place_tile(const kernels::Rows& tile, std::size_t position, Visit& visit) const {
        Slot slots[kernels::tile_rows];
        std::uint8_t outliers[kernels::tile_rows];
        if (!contexts_.contexts().empty()) {
            contexts_.assign({tile[0], tile.count, config_.channels, tile.stride},
                             {.slots = {slots, tile.count}, .outliers = {outliers, tile.count}}, 0);
        }
        for (std::size_t i = 0; i < tile.count; ++i) {
            if (contexts_.contexts().empty() || slots[i] == no_slot) {
                visit(Placed{tile[i], nullptr, nullptr, no_context}, position + i);
                continue;
            }
            visit(Placed{tile[i], contexts_.centroids[slots[i]].data(), gains_[slots[i]].data(),
                         outliers[i] != 0 ? no_context : contexts_.id_in(slots[i])},
                  position + i);
        }
    }

    /// Kept out of line, so that only this metric pays for its stack.
    template <class Visit>
    [[gnu::noinline]] void place_directions(const kernels::Rows& rows, std::size_t position, Visit& visit) const {
        std::array<float, input_limit> direction;
        for (std::size_t i = 0; i < rows.count; ++i) {
            std::copy_n(rows[i], config_.channels, direction.begin());
            if (!learner_.codebook().prepare({direction.data(), config_.channels}))
                direction.fill(std::numeric_limits<float>::quiet_NaN());
            place_tile({direction.data(), 1, config_.channels}, position + i, visit);
        }
    }

    /// Whether a plain context is, or lies within, the model's context of this id.
    bool is_part_of(const Context& plain, ContextId id) const;
    bool is_far_out(const float* row) const;
    /// Adds the plain contexts that `is_wanted` after the first `kept` of its own.
    template <class IsWanted>
    void copy_contexts(std::uint32_t kept, IsWanted is_wanted);
    void derive_gains(std::uint32_t first, std::uint32_t end);
    double wander_of(std::size_t channel, double variance) const;

    stream::Learner& learner_;
    Config config_;
    stream::Assigner contexts_;
    std::span<Context> drafts_;
    detail::Grid<float> gains_;
    std::span<double> steps_, pairs_;
    bool is_commissioned_ = false;
};

}  // namespace ambit::signal
