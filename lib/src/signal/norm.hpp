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

    /// Where up to a tile of samples lie. Without contexts, and for one that a model would reject, the slot is
    /// `no_slot`.
    struct Placed {
        kernels::Rows rows;
        Slot slots[kernels::tile_rows];
        std::uint8_t outliers[kernels::tile_rows];
    };

    /// `no_context` for an outlier.
    ContextId context_of(const Placed& tile, std::size_t i) const {
        return tile.slots[i] == no_slot || tile.outliers[i] != 0 ? no_context : contexts_.id_in(tile.slots[i]);
    }
    const detail::Grid<float>& centroids() const { return contexts_.centroids; }
    const detail::Grid<float>& gains() const { return gains_; }

    /// Calls `visit(placed, position)` for each tile in order.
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
        Placed placed;
        placed.rows = tile;
        if (contexts_.contexts().empty()) {
            std::fill_n(placed.slots, tile.count, no_slot);
        } else {
            contexts_.assign({tile[0], tile.count, config_.channels, tile.stride},
                             {.slots = {placed.slots, tile.count}, .outliers = {placed.outliers, tile.count}}, 0);
        }
        visit(placed, position);
    }

    /// Kept out of line, so that only this metric pays for its stack.
    template <class Visit>
    [[gnu::noinline]] void place_directions(const kernels::Rows& rows, std::size_t position, Visit& visit) const {
        std::array<float, input_limit> direction;
        for (std::size_t i = 0; i < rows.count; ++i) {
            std::copy_n(rows[i], config_.channels, direction.begin());
            if (!learner_.codebook().prepare({direction.data(), config_.channels}))
                direction.fill(kernels::not_a_number);
            place_tile({direction.data(), 1, config_.channels, rows.slice(i, 1).weights}, position + i, visit);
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
