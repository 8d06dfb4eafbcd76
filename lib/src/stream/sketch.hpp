#pragma once

#include <optional>

#include "batch/partition.hpp"
#include "kernels/nearest.hpp"
#include "stream/ledger.hpp"

namespace ambit::stream {

/// A fixed number of weighted points that stand for all samples, each point owned by a context.
///
/// When it is full, every newcomer causes the one merge that adds the least error: itself into a point, or two points
/// into one. Only points of one context merge, so a context is never lost from the sketch, and a search for a partner
/// looks at few points. What merging hides is kept per context and channel, as its `blurs`.
class Sketch : public detail::SketchMemory {
public:
    explicit Sketch(const SketchMemory& memory) : SketchMemory(memory) {}

    std::uint32_t size() const { return size_; }
    std::size_t capacity() const { return weights.size(); }
    kernels::Rows rows() const { return {points.data(), size_, points.width(), weights.data()}; }
    /// The points of a context, in ascending order.
    std::span<const std::uint32_t> members(Slot owner) const {
        return by_owner.subspan(owner_starts[owner], owner_starts[owner + 1] - owner_starts[owner]);
    }
    double weight_of(Slot owner) const;

    /// Takes a complete row, at the cost of a few searches for a partner. If it was completed, `original` has the NaNs.
    void insert(Slot owner, const float* row, float weight, std::span<const float> gains,
                const float* original = nullptr);
    bool has_gaps() const { return has_gaps_ != 0; }
    bool lacks(std::size_t point, std::size_t channel) const {
        return (gaps[point][channel / 8] >> (channel % 8) & 1U) != 0;
    }
    /// A point in `to`, with NaN for its stand-ins.
    const float* known_part(std::uint32_t point, std::span<float> to) const;
    /// Keeps the cached merge costs valid when the scales change.
    void follow(std::span<const float> gains);
    /// Scales the weights of a context's points to add up to `weight`, which corrects the chance in thinning.
    void calibrate(Slot owner, double weight);
    void fade(double factor);

    template <class Predicate>
    void remove_if(Predicate should_go) {
        for (std::uint32_t point = size_; point-- > 0;) {
            if (should_go(point)) move_point(--size_, point);
        }
        reindex();
    }
    /// `members` shows the change only after `reindex`.
    void set_owner(std::uint32_t point, Slot owner) {
        // It may be close to its new fellows, and its cached cost must stay a lower bound.
        if (owners[point] != owner) merge_costs[point] = std::min(merge_costs[point], least_cost_);
        owners[point] = static_cast<std::uint16_t>(owner);
    }
    void reindex();

    void transfer(Archive& archive, const Ledger& ledger);
    /// Call it before `reindex` on loaded points.
    bool is_sound(const Ledger& ledger) const;

private:
    kernels::Match partner_of(Slot owner, const float* row, float weight, std::uint32_t self,
                              std::span<const float> gains) const;
    std::optional<batch::Pair> pair_cheaper_than(float cost, std::span<const float> gains);
    void join(std::uint32_t point, const float* row, float weight, std::size_t gaps_row);
    void give(std::uint32_t point, Slot from, Slot to);
    void move_point(std::uint32_t from, std::uint32_t to);
    void scale_costs(float factor);

    std::uint32_t size_ = 0;
    /// No two points are cheaper to merge than this, so a newcomer that is joins at once.
    float least_cost_ = 0;
    /// Until a row with gaps has come, none of the work for them is done.
    std::uint8_t has_gaps_ = 0;
};

}  // namespace ambit::stream
