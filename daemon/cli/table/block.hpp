#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "ambit/samples.hpp"

namespace ambit::cli {

/// Where a row of a recording came from.
struct Provenance {
    /// Sources are numbered from 0, as they appear.
    std::uint32_t source = 0;
    /// Whether its index does not follow that of its source's row before.
    bool follows_gap = false;
};

/// Some rows of a table. Each array beside the samples has an element per row, or none.
struct Block {
    Samples samples;
    std::span<const Provenance> origins = {};
    /// The rows' own cells, as CSV.
    std::span<const std::string> cells = {};
    /// For windows, the row of the table that ended each, counted from 0.
    std::span<const std::uint64_t> indices = {};

    std::size_t count() const { return samples.count; }
    /// Of the first row.
    Provenance origin() const { return origins.empty() ? Provenance() : origins[0]; }

    Block slice(std::size_t first, std::size_t length) const {
        const auto part = [&](auto column) { return column.empty() ? column : column.subspan(first, length); };
        return {samples.slice(first, length), part(origins), part(cells), part(indices)};
    }

    /// The first rows, while they are of one source and have no gap between them.
    Block first_run(std::size_t most = SIZE_MAX) const {
        most = std::min(most, count());
        std::size_t length = origins.empty() ? most : 1;
        while (length < most && origins[length].source == origins[0].source && !origins[length].follows_gap) ++length;
        return slice(0, length);
    }

    void drop_first(std::size_t length) { *this = slice(length, count() - length); }

    template <class Visit>
    void for_each_run(std::size_t most, Visit visit) const {
        for (Block rest = *this; rest.count() != 0;) {
            const Block run = rest.first_run(most);
            visit(run);
            rest.drop_first(run.count());
        }
    }
};

}  // namespace ambit::cli
