// Making the accounts those of a whole table, whose contexts were found by other means than learning it.

#include <array>

#include "stream/engine.hpp"
#include "stream/rows_of.hpp"

namespace ambit::stream {

void Engine::install(const Samples& table, std::span<const std::uint16_t> owners, std::span<const float> centres,
                     bool sketch, bool keeps_order) {
    Ledger& ledger = contexts_.ledger;
    const auto centre_of = [&](std::size_t owner) {
        return centres.subspan(owner * config_.channels, config_.channels);
    };
    std::array<Slot, context_limit> slots;
    slots.fill(no_slot);
    for (std::uint16_t owner = 0; keeps_order && owner < centres.size() / config_.channels; ++owner) {
        if (std::ranges::find(owners, owner) != owners.end())
            slots[owner] = contexts_.found(centre_of(owner), clock_.now());
    }
    const auto for_each_row = [&](auto visit) {
        for_rows_of(table, [&](const kernels::Rows& rows, std::size_t position) {
            for (std::size_t i = 0; i < rows.count; ++i) visit(rows[i], rows.weight(i), owners[position + i]);
        });
    };
    for_each_row([&](const float* row, float weight, std::uint16_t owner) {
        ++(owner != batch::no_label || (is_weight(weight) && codebook_.read(row).is_valid) ? tally_.accepted
                                                                                           : tally_.rejected);
        if (owner == batch::no_label) return;
        if (slots[owner] == no_slot) slots[owner] = contexts_.found(centre_of(owner), clock_.now());
        ledger.count_samples(1, weight);
        ledger.add_sample(slots[owner], row, weight);
        count_steps(1);
    });
    for (std::size_t owner = 0; owner < centres.size() / config_.channels; ++owner) {
        if (slots[owner] == no_slot) continue;
        if (ledger.is_fuzzy()) std::ranges::copy(centre_of(owner), ledger.fuzzy_centres[slots[owner]].begin());
        ledger.records[slots[owner]].last_active = clock_.now();
    }
    batch_start_time_ = clock_.now();
    derive();
    if (!sketch) return;

    contexts_.sketch.follow(codebook_.gains());
    for_each_row([&](const float* row, float weight, std::uint16_t owner) {
        if (owner == batch::no_label) return;
        const Slot slot = slots[owner];
        const float entering = contexts_.sketch.members(slot).empty()
                                   ? weight
                                   : thinning_.entering_weight(slot, codebook_.read(row).distance, weight);
        if (entering > 0)
            contexts_.sketch.insert(slot, contexts_.completed(row, slot), entering, codebook_.gains(), row);
    });
    schedule_.note_search(ledger.total(&ContextRecord::weight), codebook_.mean_error());
    publish();
}

void Engine::recount(const Samples& table) {
    end_batch();
    Ledger& ledger = contexts_.ledger;
    bool is_emptied = false;
    for_rows_of(table, [&](const kernels::Rows& rows, std::size_t /*position*/) {
        for (std::size_t i = 0; i < rows.count; ++i) {
            const Assignment found = codebook_.assignment(codebook_.read(rows[i]));
            if (found.id == no_context || found.outlier || !has_weight(rows.weight(i))) continue;
            if (!std::exchange(is_emptied, true)) ledger.for_each_live([&](Slot slot) { ledger.empty(slot); });
            ledger.add_sample(found.slot, rows[i], rows.weight(i));
        }
    });
    ledger.for_each_live([&](Slot slot) {
        if (ledger.records[slot].weight == 0) contexts_.retire(slot);
    });
    publish();
}

}  // namespace ambit::stream
