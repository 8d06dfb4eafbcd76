#pragma once

#include <bitset>

#include "ambit/fusion.hpp"
#include "fusion/names.hpp"

namespace ambit::fusion {

/// What the experts say of one sample.
struct Opinions {
    /// By the panel's columns. Those of an absent expert are not set.
    std::array<float, input_limit> probabilities;
    std::bitset<expert_limit> is_present;
    bool is_complete = false;
};

/// For each of the panel's columns, its place among a caller's.
struct Layout {
    static constexpr std::uint16_t absent = UINT16_MAX;

    std::array<std::uint16_t, input_limit> places;
    bool has_strangers = false;
    bool has_doubles = false;
};

/// The outside experts: who they are, which classes they score, and how their scores are read. Its columns are sorted
/// by name, so the order in which callers give them cannot matter.
class Panel {
public:
    /// The columns of one expert.
    struct Seat {
        std::uint16_t expert;
        std::size_t first, end;
    };

    /// Keeps a reference to `classes`.
    Panel(const detail::PanelMemory& memory, Names& classes)
        : memory_(memory), experts_(memory.expert_names), classes_(classes) {}

    const Names& experts() const { return experts_; }
    std::span<const ScoreColumn> columns() const { return memory_.columns.first(size_); }
    std::uint16_t class_of(std::size_t column) const { return memory_.column_classes[column]; }

    template <class Visit>
    void for_each_seat(Visit visit) const {
        for (std::size_t first = 0, end = 0; first < size_; first = end) {
            while (end < size_ && memory_.column_experts[end] == memory_.column_experts[first]) ++end;
            visit(Seat{memory_.column_experts[first], first, end});
        }
    }

    /// `given` has at most `input_limit` columns.
    void lay_out(std::span<const ScoreColumn> given, Layout& layout) const;
    void read(const Layout& layout, const float* scores, Opinions& opinions) const;

    /// Whether `enrol` may take these, with places for `spare_classes` more classes left over.
    Status check(std::span<const ScoreColumn> given, std::size_t spare_classes = 0) const;
    void enrol(std::span<const ScoreColumn> given);
    void dismiss(std::uint16_t expert);

    void transfer(Archive& archive);

private:
    std::size_t place_for(const ScoreColumn& column) const {
        return std::ranges::lower_bound(columns(), column) - columns().begin();
    }
    bool has(const ScoreColumn& column) const { return std::ranges::binary_search(columns(), column); }
    void name_columns();

    detail::PanelMemory memory_;
    Names experts_;
    Names& classes_;
    std::uint32_t size_ = 0;
};

}  // namespace ambit::fusion
