#include "stream/regroup.hpp"

#include "kernels/sums.hpp"

namespace ambit::stream {
namespace {

using detail::Donor;
using detail::Heir;

/// Unless a context and a cluster are each other's first choice, they share an id only if they have this share of their
/// samples in common.
constexpr double least_overlap = 0.3;

class Regrouping {
public:
    Regrouping(Contexts& contexts, const batch::Workbench& bench, MiniBatch& scratch,
               const detail::RegroupMemory& memory)
        : contexts_(contexts),
          ledger_(contexts.ledger),
          sketch_(contexts.sketch),
          clusters_(bench.trial),
          donors_(memory.donors),
          heirs_(memory.heirs.first(bench.trial.count())),
          moments_{scratch.weights, scratch.sums, scratch.squares},
          coverages_(scratch.absences),
          blurs_(bench.spare_grid()),
          mass_per_weight_(ledger_.total(&ContextRecord::mass) / ledger_.total(&ContextRecord::weight)) {}

    void run() {
        std::ranges::fill(donors_, Donor{});
        std::ranges::fill(heirs_, Heir{.id = no_context,
                                       .weight = 0,
                                       .support = 0,
                                       .inflow = 0,
                                       .donor = no_slot,
                                       .gift = 0,
                                       .slot = no_slot,
                                       .is_changed = false});
        blurs_.clear(heirs_.size());
        ledger_.for_each_live([&](Slot slot) { share_out(slot); });
        sum_points();
        match_ids();
        replace_contexts();
        for (std::uint32_t index = 0; index < heirs_.size(); ++index) {
            if (heirs_[index].weight > 0) rebuild(index);
        }
        for (std::uint32_t point = 0; point < sketch_.size(); ++point) {
            sketch_.set_owner(point, heirs_[sketch_.labels[point]].slot);
        }
        sketch_.reindex();
        for (const Heir& heir : heirs_) {
            if (heir.weight > 0 && heir.is_changed) contexts_.discount_stand_ins(heir.slot);
        }
    }

private:
    void share_out(Slot slot) {
        sketch_.calibrate(slot, ledger_.records[slot].weight);
        const double total = sketch_.weight_of(slot);
        for (const std::uint32_t point : sketch_.members(slot))
            heirs_[sketch_.labels[point]].inflow += sketch_.weights[point];
        for (const std::uint32_t point : sketch_.members(slot)) {
            const double inflow = std::exchange(heirs_[sketch_.labels[point]].inflow, 0.0);
            if (inflow > 0) bequeath(slot, sketch_.labels[point], inflow / total);
        }
    }

    void bequeath(Slot slot, std::uint32_t index, double share) {
        const ContextRecord& record = ledger_.records[slot];
        Heir& heir = heirs_[index];
        heir.is_changed |= share < 1 || heir.weight > 0;
        heir.weight += share * record.weight;
        heir.support += share * record.support;
        for (std::size_t c = 0; c < ledger_.channels(); ++c) {
            blurs_[index][c] += share * sketch_.blurs[slot][c];
            coverages_[index][c] += share * record.weight * ledger_.coverages[slot][c];
        }
        const auto gift = static_cast<float>(share * record.support);
        if (gift >= heir.gift) {
            heir.donor = slot;
            heir.gift = gift;
        }
        if (gift >= donors_[slot].gift) donors_[slot] = {index, gift, false};
    }

    void sum_points() {
        for (std::size_t first = 0; first < sketch_.size(); first += kernels::tile_rows) {
            const std::size_t count = std::min<std::size_t>(kernels::tile_rows, sketch_.size() - first);
            std::uint32_t labels[kernels::tile_rows];
            std::copy_n(&sketch_.labels[first], count, labels);
            kernels::add_moments(sketch_.rows().slice(first, count), labels, clusters_.centres, moments_);
        }
    }

    void match_ids() {
        const auto match = [&](Slot slot, Heir& heir) {
            if (donors_[slot].keeps_id || heir.id != no_context) return;
            donors_[slot].keeps_id = true;
            heir.id = ledger_.records[slot].id;
            heir.slot = slot;
        };
        const auto overlaps = [&](Slot slot, const Heir& heir, float gift) {
            return gift >= least_overlap * std::max(heir.support, ledger_.records[slot].support);
        };
        ledger_.for_each_live([&](Slot slot) {
            if (heirs_[donors_[slot].heir].donor == slot) match(slot, heirs_[donors_[slot].heir]);
        });
        ledger_.for_each_live([&](Slot slot) {
            Heir& heir = heirs_[donors_[slot].heir];
            if (overlaps(slot, heir, donors_[slot].gift)) match(slot, heir);
        });
        for (Heir& heir : heirs_) {
            if (heir.weight > 0 && overlaps(heir.donor, heir, heir.gift)) match(heir.donor, heir);
        }
        for (Heir& heir : heirs_) {
            if (heir.weight > 0 && heir.id == no_context) heir.id = ledger_.new_id();
        }
    }

    /// Retirements come first, because they free the slots for the rest.
    void replace_contexts() {
        double last_active = 0;
        ledger_.for_each_live([&](Slot slot) {
            last_active = std::max(last_active, ledger_.records[slot].last_active);
            if (donors_[slot].keeps_id) return;
            contexts_.announce(Event::Kind::merged, slot, heirs_[donors_[slot].heir].id);
            contexts_.announce(Event::Kind::retired, slot);
            ledger_.close(slot);
        });
        for (std::uint32_t index = 0; index < heirs_.size(); ++index) {
            Heir& heir = heirs_[index];
            if (heir.weight <= 0 || heir.slot != no_slot) continue;
            heir.slot = ledger_.free_slot();
            heir.is_changed = true;
            ledger_.open(heir.slot, heir.id, clusters_.centres[index], last_active);
            if (donors_[heir.donor].keeps_id) {
                contexts_.announce(Event::Kind::split, heir.slot, ledger_.records[heir.donor].id);
            } else {
                contexts_.announce(Event::Kind::born, heir.slot);
            }
        }
    }

    void rebuild(std::uint32_t index) {
        const Heir& heir = heirs_[index];
        ContextRecord& record = ledger_.records[heir.slot];
        const std::span<const float> centre = clusters_.centres[index];
        if (ledger_.is_fuzzy()) {
            std::ranges::copy(centre, ledger_.fuzzy_centres[heir.slot].begin());
            record.mass = std::max<double>(heir.weight * mass_per_weight_, least_weight);
        }
        if (!heir.is_changed) return;
        record.weight = heir.weight;
        record.support = heir.support;
        for (std::size_t c = 0; c < centre.size(); ++c) {
            const double shift = moments_.sums[index][c] / moments_.weights[index];
            const double coverage = std::min(1.0, coverages_[index][c] / heir.weight);
            const double variance =
                std::max(0.0, moments_.squares[index][c] / moments_.weights[index] - shift * shift) +
                blurs_[index][c] / heir.weight;
            ledger_.means[heir.slot][c] = centre[c] + shift;

            ledger_.variances[heir.slot][c] = std::min(variance, greatest_variance);
            ledger_.coverages[heir.slot][c] = static_cast<float>(std::max(coverage, 1e-6));
            sketch_.blurs[heir.slot][c] = blurs_[index][c];
        }
    }

    Contexts& contexts_;
    Ledger& ledger_;
    Sketch& sketch_;
    const batch::Partition& clusters_;
    std::span<Donor> donors_;
    std::span<Heir> heirs_;
    // A row for each cluster, in borrowed memory.
    kernels::MomentSums moments_;
    kernels::SumGrid coverages_, blurs_;
    double mass_per_weight_;
};

}  // namespace

void regroup(Contexts& contexts, const batch::Workbench& bench, MiniBatch& scratch,
             const detail::RegroupMemory& memory) {
    Regrouping(contexts, bench, scratch, memory).run();
    scratch.clear();
}

}  // namespace ambit::stream
