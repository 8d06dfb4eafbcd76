#include "stream/ledger.hpp"

#include <cmath>

namespace ambit::stream {
namespace {

/// However far a context has faded, its variance counts as that of this many samples: one sample has none.
constexpr double variance_memory = 16;

}  // namespace

std::uint32_t Ledger::count() const {
    std::uint32_t live = 0;
    for_each_live([&](Slot) { ++live; });
    return live;
}

double Ledger::total(double ContextRecord::*field) const {
    double sum = 0;
    for (const ContextRecord& record : records) sum += record.*field;
    return sum;
}

double Ledger::spread(Slot slot, std::span<const float> gains) const {
    return kernels::scaled_total(variances[slot], gains);
}

double Ledger::squared_distance(Slot a, Slot b, std::span<const float> gains) const {
    double sum = 0;
    for (std::size_t c = 0; c < channels(); ++c) {
        const double step = (means[a][c] - means[b][c]) * gains[c];
        if (coverages[a][c] > 0 && coverages[b][c] > 0) sum += step * step;
    }
    return sum;
}

double Ledger::observed(std::size_t channel) const {
    double sum = 0;
    for_each_live([&](Slot slot) { sum += records[slot].support * coverages[slot][channel]; });
    return sum;
}

void Ledger::count_samples(std::uint64_t samples, double weight) {
    samples_ += samples;
    samples_weight_ += weight;
}

Slot Ledger::slot_of(ContextId id) const {
    const auto found = std::ranges::find(records, id, &ContextRecord::id);
    return found != records.end() ? static_cast<Slot>(found - records.begin()) : no_slot;
}

void Ledger::open(Slot slot, ContextId id, std::span<const float> position, double now) {
    records[slot] = {.id = id, .weight = 0, .support = 0, .mass = 0, .last_active = now, .born_at = 0};
    std::ranges::copy(position, means[slot].begin());
    std::ranges::copy(position, centroid(slot).begin());
    empty(slot);
}

void Ledger::empty(Slot slot) {
    records[slot].weight = records[slot].support = records[slot].mass = 0;
    std::ranges::fill(variances[slot], 0.0);
    std::ranges::fill(coverages[slot], 0.0F);
}

Ledger::Blend Ledger::blend_of(Slot slot, float coverage, double weight, double added_weight) const {
    const ContextRecord& record = records[slot];
    const double before = record.weight * coverage;
    const double remembered = std::min(record.support, variance_memory * std::min(1.0, unit_weight())) * coverage;
    return {added_weight, coverage, static_cast<float>((before + added_weight) / (record.weight + weight)),
            added_weight / (before + added_weight), added_weight / (std::max(before, remembered) + added_weight)};
}

void Ledger::add_sample(Slot slot, const float* row, float weight) {
    absorb(slot, weight, weight, [&](std::size_t c) { return Moments{std::isnan(row[c]) ? 0 : weight, row[c], 0}; });
    attract(slot, weight, [&](std::size_t c) { return std::isnan(row[c]) ? means[slot][c] : row[c]; });
}

void Ledger::add_context(Slot slot, const Ledger& from, Slot from_slot) {
    const ContextRecord record = from.records[from_slot];
    absorb(slot, record.weight, record.support, [&](std::size_t c) { return from.moments(from_slot, c); });
    attract(slot, from.is_fuzzy_ ? record.mass : record.weight, [&](std::size_t c) {
        return from.coverages[from_slot][c] > 0 ? from.centroid(from_slot)[c] : means[slot][c];
    });
}

void Ledger::fade(double factor) {
    for_each_live([&](Slot slot) {
        records[slot].weight = std::max<double>(records[slot].weight * factor, least_weight);
        records[slot].mass = std::max<double>(records[slot].mass * factor, least_weight);
    });
}

void Ledger::transfer(Archive& archive) {
    archive(last_id_, samples_, samples_weight_);
    for (Slot slot = 0; slot < capacity(); ++slot) {
        ContextRecord& record = records[slot];
        archive(record.id);
        if (!is_live(slot)) continue;
        archive(record.weight, record.support, record.last_active, record.born_at, means[slot], variances[slot],
                coverages[slot]);
        if (is_fuzzy_) archive(record.mass, fuzzy_centres[slot]);
    }
}

bool Ledger::is_sound() const {
    const auto is_value = [](double value) { return std::abs(value) <= 2.0 * magnitude_limit; };
    const auto is_moderate = [](double size) { return size >= 0 && size <= 1e40; };
    const auto is_weight = [&](double weight) { return weight > 0 && is_moderate(weight); };
    bool sound = samples_ == 0 ? count() == 0 : is_weight(samples_weight_);
    for_each_live([&](Slot slot) {
        const ContextRecord& record = records[slot];
        sound = sound && record.id <= last_id_ && std::ranges::count(records, record.id, &ContextRecord::id) == 1 &&
                is_weight(record.weight) && is_weight(record.support) && (!is_fuzzy_ || is_weight(record.mass)) &&
                std::ranges::all_of(means[slot], is_value) && std::ranges::all_of(centroid(slot), is_value) &&
                std::ranges::all_of(variances[slot], is_moderate) &&
                std::ranges::all_of(coverages[slot], [](float share) { return share >= 0 && share <= 1; });
    });
    return sound;
}

}  // namespace ambit::stream
