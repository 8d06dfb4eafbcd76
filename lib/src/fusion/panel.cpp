#include "fusion/panel.hpp"

#include <cmath>

namespace ambit::fusion {
namespace {

/// Turns one expert's scores into probabilities. Returns false if they say nothing.
bool normalise(std::span<float> scores) {
    float sum = 0;
    float highest = -std::numeric_limits<float>::infinity();
    std::size_t missing = 0;
    bool are_shares = true;
    for (const float score : scores) {
        missing += std::isnan(score) ? 1 : 0;
        if (std::isnan(score)) continue;
        sum += score;
        highest = std::max(highest, score);
        // Rounding can take a probability a little past 1.
        are_shares = are_shares && score >= 0 && score <= 1.001F;
    }
    if (!std::isfinite(highest)) return false;

    const float rest = missing != 0 ? std::max(0.0F, 1 - sum) / static_cast<float>(missing) : 0;
    float total = 0;
    for (float& score : scores) {
        if (are_shares) {
            score = std::isnan(score) ? rest : score;
        } else {
            score = std::isnan(score) ? 0 : std::exp(score - highest);
        }
        total += score;
    }
    for (float& score : scores) score /= total;
    return total > 0;
}

}  // namespace

void Panel::lay_out(std::span<const ScoreColumn> given, Layout& layout) const {
    std::fill_n(layout.places.begin(), size_, Layout::absent);
    std::size_t column = 0;
    for (std::size_t place = 0; place < given.size(); ++place, ++column) {
        if (column >= size_ || columns()[column] != given[place]) column = place_for(given[place]);
        if (column == size_ || columns()[column] != given[place]) {
            layout.has_strangers = true;
        } else {
            layout.has_doubles |= std::exchange(layout.places[column], place) != Layout::absent;
        }
    }
}

void Panel::read(const Layout& layout, const float* scores, Opinions& opinions) const {
    opinions.is_complete = size_ != 0;
    for_each_seat([&](const Seat& seat) {
        for (std::size_t column = seat.first; column < seat.end; ++column) {
            const std::uint16_t place = layout.places[column];
            opinions.probabilities[column] = place != Layout::absent ? scores[place] : std::nanf("");
        }
        const bool is_present = normalise(std::span(opinions.probabilities).subspan(seat.first, seat.end - seat.first));
        opinions.is_present[seat.expert] = is_present;
        opinions.is_complete &= is_present;
    });
}

Status Panel::check(std::span<const ScoreColumn> given, std::size_t spare_classes) const {
    std::size_t new_columns = 0;
    std::size_t new_experts = 0;
    std::size_t new_classes = spare_classes;
    for (std::size_t place = 0; place < given.size(); ++place) {
        const ScoreColumn& column = given[place];
        const auto earlier = given.first(place);
        if (!Names::is_name(column.expert) || !Names::is_name(column.label) || std::ranges::count(earlier, column) != 0)
            return Status::bad_score_columns;
        new_columns += has(column) ? 0 : 1;
        if (!classes_.find(column.label) && std::ranges::count(earlier, column.label, &ScoreColumn::label) == 0)
            ++new_classes;
        if (experts_.find(column.expert) || std::ranges::count(earlier, column.expert, &ScoreColumn::expert) != 0)
            continue;
        if (std::ranges::count(given, column.expert, &ScoreColumn::expert) < 2) return Status::bad_score_columns;
        ++new_experts;
    }
    const bool fits = size_ + new_columns <= memory_.columns.size() && new_experts <= experts_.room() &&
                      new_classes <= classes_.room();
    return fits ? Status::ok : Status::no_room_for_scores;
}

void Panel::enrol(std::span<const ScoreColumn> given) {
    // The least new column goes first, so that experts and classes are numbered alike whatever the caller's order.
    for (;;) {
        const ScoreColumn* least = nullptr;
        for (const ScoreColumn& column : given) {
            if ((least == nullptr || column < *least) && !has(column)) least = &column;
        }
        if (least == nullptr) return;
        const std::size_t place = place_for(*least);
        const auto insert = [&](std::span<std::uint16_t> numbers, std::uint16_t number) {
            std::shift_right(numbers.begin() + place, numbers.begin() + size_ + 1, 1);
            numbers[place] = number;
        };
        insert(memory_.column_experts, *experts_.enter(least->expert));
        insert(memory_.column_classes, *classes_.enter(least->label));
        ++size_;
        name_columns();
    }
}

void Panel::dismiss(std::uint16_t expert) {
    std::uint32_t kept = 0;
    for (std::size_t column = 0; column < size_; ++column) {
        if (memory_.column_experts[column] == expert) continue;
        memory_.column_experts[kept] = memory_.column_experts[column];
        memory_.column_classes[kept++] = memory_.column_classes[column];
    }
    size_ = kept;
    experts_.erase(expert);
    name_columns();
}

void Panel::name_columns() {
    for (std::size_t column = 0; column < size_; ++column)
        memory_.columns[column] = {experts_[memory_.column_experts[column]], classes_[class_of(column)]};
}

void Panel::transfer(Archive& archive) {
    experts_.transfer(archive);
    archive.bounded(size_, memory_.columns.size());
    archive(memory_.column_experts.first(size_), memory_.column_classes.first(size_));
    for (std::size_t column = 0; column < size_; ++column) {
        if (memory_.column_experts[column] < experts_.end() && class_of(column) < classes_.end()) continue;
        size_ = 0;
        archive.fail();
    }
    if (!archive.is_loading()) return;
    name_columns();
    if (std::ranges::adjacent_find(columns(), std::greater_equal()) != columns().end()) archive.fail();
}

}  // namespace ambit::fusion
