#include "stream/reservoir.hpp"

namespace ambit::stream {

void Reservoir::offer(const float* row, float weight, Slot slot, double slot_weight) {
    if (size_ == weights.size()) {
        const double places =
            std::max<double>(counts[slot], static_cast<double>(size_) / static_cast<double>(strata_.contexts().size()));
        const double chance = places * weight / (slot_weight + weight);
        if (chance < 1 && random_.uniform() >= chance) return;
        // It stands for those that were left out, as the others of its stratum do.
        if (chance < 1) weight = std::max(weight, usual_weights[slot]);
    }
    put(row, weight, slot, batch::no_label);
}

void Reservoir::put(const float* row, float weight, Slot slot, std::uint16_t label) {
    if (size_ < weights.size()) {
        newest_ = size_++;
    } else {
        const auto largest = std::ranges::max_element(counts);
        const auto loser =
            static_cast<Slot>(*largest > counts[slot] + 1 || counts[slot] == 0 ? largest - counts.begin() : slot);
        do newest_ = random_below(size_);
        while (owners[newest_] != loser);
        --counts[loser];
    }
    std::copy_n(row, rows.width(), rows[newest_].begin());
    weights[newest_] = weight;
    owners[newest_] = static_cast<std::uint16_t>(slot);
    classes[newest_] = label;
    may_lack_labels_ = true;
    ++counts[slot];
}

void Reservoir::label(const float* row, std::uint16_t label) {
    may_lack_labels_ = may_lack_labels_ && std::ranges::count(classes.first(size_), batch::no_label) != 0;
    if (!may_lack_labels_) return;
    const auto is_match = [&](std::uint32_t point) {
        const auto agrees = [](float kept, float given) {
            return std::isnan(kept) || std::abs(kept - given) <= 2e-7F * std::abs(given);
        };
        return classes[point] == batch::no_label && std::equal(rows[point].begin(), rows[point].end(), row, agrees);
    };
    for (std::uint32_t back = 0, point = std::min(newest_, size_ - 1); back < size_;
         ++back, point = (point != 0 ? point : size_) - 1) {
        if (!is_match(point)) continue;
        classes[point] = label;
        return;
    }
}

void Reservoir::renew() {
    std::ranges::fill(counts, 0);
    std::ranges::fill(totals, 0.0);
    std::ranges::fill(usual_weights, 0.0F);
    std::uint32_t kept = 0;
    for (std::uint32_t point = 0; point < size_; ++point) {
        const Assignment found = strata_.assignment(strata_.read(rows[point].data()));
        if (found.id == no_context || found.outlier) continue;
        if (kept != point) std::ranges::copy(rows[point], rows[kept].begin());
        weights[kept] = weights[point];
        classes[kept] = classes[point];
        owners[kept++] = static_cast<std::uint16_t>(found.slot);
        ++counts[found.slot];
        totals[found.slot] += weights[point];
    }
    size_ = kept;
    for (const Context& stratum : strata_.contexts()) {
        if (counts[stratum.slot] == 0) continue;
        usual_weights[stratum.slot] = kernels::saturated(stratum.weight / counts[stratum.slot]);
        totals[stratum.slot] = stratum.weight / totals[stratum.slot];
    }
    for (std::uint32_t point = 0; point < size_; ++point)
        weights[point] = kernels::saturated(std::max(weights[point] * totals[owners[point]], 1e-6 * least_weight));
}

void Reservoir::merge(const Reservoir& other, std::span<const std::uint16_t> classes_here) {
    renew();
    for (std::uint32_t point = 0; point < other.size_; ++point) {
        const Reading reading = strata_.read(other.rows[point].data());
        if (reading.slot == no_slot) continue;
        // When it is full, half of each are kept, more or less.
        if (size_ == weights.size() && counts[reading.slot] * strata_.contexts().size() >= size_ &&
            random_.uniform() < 0.3F)
            continue;
        const std::uint16_t label = other.classes[point];
        put(other.rows[point].data(), other.weights[point], reading.slot,
            label < classes_here.size() ? classes_here[label] : batch::no_label);
    }
}

void Reservoir::transfer(Archive& archive) {
    archive.bounded(size_, weights.size());
    archive(newest_, random_.state, rows.first(size_), weights.first(size_), owners.first(size_), classes.first(size_),
            usual_weights);
    if (!archive.is_loading()) return;
    for (const std::uint16_t owner : owners.first(size_))
        owner < counts.size() ? static_cast<void>(++counts[owner]) : archive.fail();
}

bool Reservoir::is_sound(std::uint32_t class_count) const {
    return std::ranges::all_of(rows.first(size_), [](float value) { return !(std::abs(value) > magnitude_limit); }) &&
           std::ranges::all_of(weights.first(size_), [&](float weight) { return weight > 0 && is_size(weight); }) &&
           std::ranges::all_of(usual_weights, is_size) &&
           std::ranges::all_of(classes.first(size_),
                               [&](std::uint16_t label) { return label < class_count || label == batch::no_label; });
}

}  // namespace ambit::stream
