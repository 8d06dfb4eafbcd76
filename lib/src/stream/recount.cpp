// After the contexts have been moved to suit a table, their accounts describe samples that now belong elsewhere.

#include "stream/engine.hpp"
#include "stream/rows_of.hpp"

namespace ambit::stream {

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
