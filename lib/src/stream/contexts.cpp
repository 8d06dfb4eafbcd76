#include "stream/contexts.hpp"

namespace ambit::stream {
namespace {

constexpr std::uint64_t newborn_samples = 1024;
constexpr double rare_share = 1e-4;

/// Along the line between them, which a channel of pure noise does not blur as it does their radii. The margin is wide
/// because the variances know nothing of correlation.
bool are_separated(const Ledger& ledger, Slot a, Slot b, std::span<const float> gains) {
    constexpr double summed_deviations = 5;
    double squared = 0;
    double along_a = 0;
    double along_b = 0;
    for (std::size_t c = 0; c < gains.size(); ++c) {
        const double step = (ledger.means[a][c] - ledger.means[b][c]) * gains[c];
        const double weight = step * step * gains[c] * gains[c];
        squared += step * step;
        along_a += weight * ledger.variances[a][c];
        along_b += weight * ledger.variances[b][c];
    }
    return squared > summed_deviations * (std::sqrt(along_a) + std::sqrt(along_b));
}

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
    sketch.insert(slot, completed(row, slot), weight, gains, row);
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
    ledger.for_each_live([&](Slot slot) { ledger.means[slot][channel] = ledger.centroid(slot)[channel] = value; });
    for (std::uint32_t point = 0; point < sketch.size(); ++point) sketch.points[point][channel] = value;
    for (Slot slot = 0; slot < steering.anchored.size(); ++slot) steering.anchors[slot][channel] = value;
    if (audience.follower != nullptr) audience.follower->follow_channel(channel, value);
}

void Contexts::announce(Event::Kind kind, Slot slot, ContextId other) const {
    audience.announce({kind, ledger.records[slot].id, slot, other},
                      other != no_context ? ledger.slot_of(other) : no_slot);
}

void Contexts::fade(double factor) {
    ledger.fade(factor);
    sketch.fade(factor);
}

const float* Contexts::completed(const float* row, Slot slot) const {
    for (std::size_t c = 0; c < completed_row_.size(); ++c) {
        completed_row_[c] = std::isnan(row[c]) ? static_cast<float>(ledger.means[slot][c]) : row[c];
    }
    return completed_row_.data();
}

bool Contexts::is_sheltered(Slot slot, double idle_since, std::span<const float> gains) const {
    const ContextRecord& record = ledger.records[slot];
    const bool is_rare = record.support < rare_share * ledger.total(&ContextRecord::support);
    if (!(is_rare || record.last_active < idle_since) || standing(slot) < 1) return false;

    // Of several such contexts in one regime, the best known stands for the others.
    Slot nearest = no_slot;
    double least = std::numeric_limits<double>::infinity();
    ledger.for_each_live([&](Slot other) {
        const ContextRecord& rival = ledger.records[other];
        const bool is_better_known = std::pair(rival.support, other) > std::pair(record.support, slot);
        if (!is_better_known && (record.last_active >= idle_since || rival.last_active < idle_since)) return;
        const double distance = ledger.squared_distance(slot, other, gains);
        if (distance >= least) return;
        least = distance;
        nearest = other;
    });
    return nearest != no_slot && are_separated(ledger, slot, nearest, gains);
}

double Contexts::standing(Slot slot) const {
    const ContextRecord& record = ledger.records[slot];
    const double standing = record.support / (batch::established_samples * ledger.unit_weight());
    const bool is_newborn = record.born_at != 0 && ledger.samples() - record.born_at < newborn_samples;
    // A little over 1, which the rounding of sums must not undo.
    return 1.01 * (is_newborn ? std::max(standing, 1.0) : standing);
}

}  // namespace ambit::stream
