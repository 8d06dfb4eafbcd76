// Making the accounts those of a whole table, whose contexts were found by other means than learning it.

#include <array>

#include "stream/engine.hpp"
#include "stream/rows_of.hpp"

namespace ambit::stream {

std::vector<Slot> Engine::install(const Samples& table, const Solution& solution) {
    Ledger& ledger = contexts_.ledger;
    const auto centre_of = [&](std::size_t owner) {
        return solution.centres.subspan(owner * config_.channels, config_.channels);
    };
    std::vector<Slot> slots(solution.centres.size() / config_.channels, no_slot);
    std::vector<std::uint16_t> order;
    for (std::size_t i = 0; i < solution.owners.size() && order.size() < slots.size(); ++i) {
        const std::uint16_t owner = solution.owners[i];
        if (owner != batch::no_label && std::exchange(slots[owner], 0) == no_slot) order.push_back(owner);
    }
    if (solution.keeps_order) std::ranges::sort(order);
    for (const std::uint16_t owner : order) {
        slots[owner] = contexts_.found(centre_of(owner), clock_.now());
        std::ranges::copy(centre_of(owner), codebook_.centroids[slots[owner]].begin());
    }

    for_rows_of(table, [&](const kernels::Rows& rows, std::size_t position) {
        const auto is_ordinary = [&](std::size_t i) {
            return solution.owners[position + i] != batch::no_label &&
                   !(solution.has_gaps && has_gaps({rows[i], config_.channels}));
        };
        for (std::size_t done = 0; done < rows.count;) {
            std::array<Slot, kernels::tile_rows> tile;
            std::size_t count = 0;
            for (; count < tile.size() && done + count < rows.count && is_ordinary(done + count); ++count)
                tile[count] = slots[solution.owners[position + done + count]];
            batch_.add_crisply(rows.slice(done, count), tile.data());
            done += count;
            if (count != 0) continue;
            const std::uint16_t owner = solution.owners[position + done];
            install_unusual(rows[done], rows.weight(done), owner != batch::no_label ? slots[owner] : no_slot);
            ++done;
        }
    });
    tally_.accepted += batch_.size();
    ledger.count_samples(batch_.size(), batch_.weight());
    count_steps(static_cast<std::size_t>(ledger.samples()));
    for (const std::uint16_t owner : order) {
        batch_.pour(slots[owner], ledger, slots[owner]);
        if (ledger.is_fuzzy()) std::ranges::copy(centre_of(owner), ledger.fuzzy_centres[slots[owner]].begin());
        ledger.records[slots[owner]].last_active = clock_.now();
    }
    batch_.clear();
    batch_start_time_ = clock_.now();
    derive();
    return slots;
}

void Engine::install_unusual(const float* row, float weight, Slot slot) {
    ++(slot != no_slot || (is_weight(weight) && codebook_.read(row).is_valid) ? tally_.accepted : tally_.rejected);
    if (slot == no_slot) return;
    contexts_.ledger.count_samples(1, weight);
    contexts_.ledger.add_sample(slot, row, weight);
}

void Engine::sketch_table(const Samples& table, const Solution& solution, std::span<const Slot> slots) {
    Sketch& sketch = contexts_.sketch;
    sketch.follow(codebook_.gains());
    for_rows_of(table, [&](const kernels::Rows& rows, std::size_t position) {
        for (std::size_t i = 0; i < rows.count; ++i) {
            if (solution.owners[position + i] == batch::no_label) continue;
            const Slot slot = slots[solution.owners[position + i]];
            const float entering =
                sketch.members(slot).empty()
                    ? rows.weight(i)
                    : thinning_.entering_weight(slot, solution.distances[position + i], rows.weight(i));
            if (entering > 0)
                sketch.insert(slot, contexts_.completed(rows[i], slot), entering, codebook_.gains(), rows[i]);
        }
    });
    schedule_.note_search(contexts_.ledger.total(&ContextRecord::weight), codebook_.mean_error());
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
