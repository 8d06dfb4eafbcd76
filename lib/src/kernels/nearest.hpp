#pragma once

// Distances here are squared. Every function sums the channels in the same order with the same operations, so a row
// gets the same bits whether it comes alone or in a tile.

#include <cstdint>

#include "kernels/rows.hpp"
#include "kernels/table.hpp"

namespace ambit::kernels {

struct Match {
    std::uint32_t index;
    float distance;
};

/// The nearest centre of each row; a tie goes to the lowest index. A row with a value that is NaN, or farther from the
/// table's origin than its reach, gets the distance NaN. Returns whether there was no such row. Unless `columns` is
/// null, it gets every distance too, at `[centre * column_pitch + row]`.
bool nearest(const Table& table, const Rows& rows, std::uint32_t* indices, float* distances, float* columns = nullptr);

/// Rounding changes a distance, not squared, by less than this share.
inline float lead_margin(std::size_t channels) { return 0x1p-23F * static_cast<float>(channels + 16); }

/// As `nearest`. Any other centre is farther by at least a row's lead, which is not squared, and leaves that margin on
/// both distances. If `chosen` is given, `rows` counts those row numbers, and three floats after each row are readable.
void nearest_with_leads(const Table& table, const Rows& rows, const std::uint32_t* chosen, std::uint32_t* indices,
                        float* distances, float* leads);

/// The nearest centre of any one row, by the channels that are not NaN.
Match nearest_by_present(const Table& table, const float* row);

/// Fills `matches` with the nearest centres in order, by the channels that are not NaN. Returns how many there are.
std::size_t nearest_few(const Table& table, const float* row, std::span<Match> matches);

/// The distance to each of `table.count()` centres, by the channels that are not NaN.
void distances_by_present(const Table& table, const float* row, float* distances);

}  // namespace ambit::kernels
