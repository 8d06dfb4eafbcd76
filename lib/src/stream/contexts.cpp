#include "stream/contexts.hpp"

namespace ambit::stream {
namespace {

constexpr std::uint64_t newborn_samples = 1024;

}  // namespace

Slot Contexts::found(std::span<const float> position, double now) {
    const Slot slot = ledger.free_slot();
    ledger.open(slot, ledger.new_id(), position, now);
    std::ranges::fill(sketch.blurs[slot], 0.0);
    announce(Event::Kind::born, slot);
    return slot;
}

void Contexts::add_sample(Slot slot, const float* row, float weight, std::span<const float> gains) {
    ledger.count_samples(1, weight);
    ledger.add_sample(slot, row, weight);
    sketch.insert(slot, completed(row, slot), weight, gains);
}

void Contexts::merge(Slot a, Slot b) {
    const bool keeps_first = ledger.records[a].support >= ledger.records[b].support;
    const Slot kept = keeps_first ? a : b;
    const Slot gone = keeps_first ? b : a;
    for (const Slot slot : {kept, gone}) sketch.calibrate(slot, ledger.records[slot].weight);
    ledger.add_context(kept, ledger, gone);
    ledger.records[kept].last_active = std::max(ledger.records[a].last_active, ledger.records[b].last_active);
    for (std::size_t c = 0; c < ledger.channels(); ++c) sketch.blurs[kept][c] += sketch.blurs[gone][c];
    for (const std::uint32_t point : sketch.members(gone)) sketch.set_owner(point, kept);
    announce(Event::Kind::merged, gone, ledger.records[kept].id);
    retire(gone);
}

void Contexts::retire(Slot slot) {
    announce(Event::Kind::retired, slot);
    ledger.close(slot);
    sketch.remove_if([&](std::uint32_t point) { return sketch.owners[point] == slot; });
}

void Contexts::introduce(std::size_t channel, float value) {
    ledger.for_each_live(
        [&](Slot slot) { ledger.means[slot][channel] = ledger.centroid(slot)[channel] = value; });
    for (std::uint32_t point = 0; point < sketch.size(); ++point) sketch.points[point][channel] = value;
}

void Contexts::fade(double factor) {
    ledger.fade(factor);
    sketch.fade(factor);
}

const float* Contexts::completed(const float* row, Slot slot) const {
    for (std::size_t c = 0; c < spare_row_.size(); ++c) {
        spare_row_[c] = std::isnan(row[c]) ? static_cast<float>(ledger.means[slot][c]) : row[c];
    }
    return spare_row_.data();
}

double Contexts::standing(Slot slot) const {
    const ContextRecord& record = ledger.records[slot];
    const double standing =
        record.support / (batch::established_samples * std::min(1.0, ledger.unit_weight()));
    const bool is_newborn = record.born_at != 0 && ledger.samples() - record.born_at < newborn_samples;
    // A little over 1, which the rounding of sums must not undo.
    return 1.01 * (is_newborn ? std::max(standing, 1.0) : standing);
}

}  // namespace ambit::stream
