#include "stream/assigner.hpp"

#include <cmath>

#include "kernels/fuzzy.hpp"
#include "stream/geometry.hpp"
#include "stream/rows_of.hpp"

namespace ambit::stream {
namespace {

float novelty_of(float distance, const detail::SlotEntry& entry) {
    return std::min(distance * entry.inverse_radius, kernels::largest_float);
}

template <class T, class ValueOf>
void fill_if_wanted(std::span<T> column, std::size_t position, std::size_t count, ValueOf value_of) {
    if (column.empty()) return;
    T* __restrict to = column.data() + position;
    for (std::size_t i = 0; i < count; ++i) to[i] = value_of(i);
}

}  // namespace

bool Assigner::prepare(std::span<float> row) const { return geometry_ == nullptr || geometry_->prepare(row); }

void Assigner::complete(std::span<float> row) const {
    if (count_ == 0 || !has_gaps(row)) return;
    const std::span<const float> centroid = centroids[kernels::nearest_by_present(table_, row.data()).index];
    for (std::size_t c = 0; c < row.size(); ++c) {
        if (std::isnan(row[c])) row[c] = config_.metric.is_binary() ? std::round(centroid[c]) : centroid[c];
    }
}

const float* Assigner::ready(const float* row, std::span<float, input_limit> copy) const {
    const std::span<float> own = copy.first(config_.channels);
    std::copy_n(row, own.size(), own.begin());
    prepare(own);
    complete(own);
    return own.data();
}

std::size_t Assigner::nearest_few(const float* row, std::span<kernels::Match> matches) const {
    if (geometry_ == nullptr) return kernels::nearest_few(table_, row, matches);
    std::array<float, input_limit> copy;
    const std::size_t count = geometry_->nearest_few(ready(row, copy), matches);
    for (kernels::Match& match : matches.first(count)) match.index = listed[match.index].slot;
    return count;
}

bool Assigner::match(const kernels::Rows& rows, Slot* slots, float* distances) const {
    if (geometry_ == nullptr) return kernels::nearest(table_, rows, slots, distances);
    geometry_->match(rows, slots, distances);
    bool is_ordinary = true;
    for (std::size_t i = 0; i < rows.count; ++i) {
        std::uint32_t within_reach = 0;
        for (std::size_t c = 0; c < config_.channels; ++c)
            within_reach += std::abs(rows[i][c] - table_.origin[c]) <= table_.reach[c] ? 1 : 0;
        if (within_reach != config_.channels) distances[i] = std::nanf("");
        is_ordinary &= !std::isnan(distances[i]);
        slots[i] = listed[slots[i]].slot;
    }
    return is_ordinary;
}

Reading Assigner::read(const float* row) const {
    Reading reading{.is_valid = true, .is_complete = true};
    if (count_ != 0 && match({row, 1, config_.channels}, &reading.slot, &reading.distance)) return reading;
    reading = read_by_table(row);
    if (geometry_ == nullptr || count_ == 0) return reading;
    std::array<float, input_limit> copy;
    std::copy_n(row, config_.channels, copy.begin());
    if (!reading.is_valid || !prepare({copy.data(), config_.channels})) return {};
    geometry_->match({ready(row, copy), 1, config_.channels}, &reading.slot, &reading.distance);
    reading.slot = listed[reading.slot].slot;
    return reading;
}

Reading Assigner::read_by_table(const float* row) const {
    Reading reading;
    bool has_value = false;
    std::uint32_t measured = 0;
    std::uint32_t missing = 0;
    reading.is_complete = true;
    for (std::size_t c = 0; c < config_.channels; ++c) {
        if (std::isnan(row[c])) {
            missing += table_.gain[c] > 0 ? 1 : 0;
            reading.is_complete &= std::isinf(channel_scales[c]);
            continue;
        }
        if (std::abs(row[c]) > magnitude_limit) return {};
        has_value = true;
        measured += table_.gain[c] > 0 ? 1 : 0;
        reading.moves_stuck_channel |= channel_scales[c] == 0 && row[c] != table_.origin[c];
    }
    reading.is_valid = has_value;
    if (!has_value || count_ == 0) return reading;

    const kernels::Match match = kernels::nearest_by_present(table_, row);
    reading.slot = match.index;
    // Scaled up to all channels, so that it compares with the distances of complete samples.
    const float completion = measured != 0 ? static_cast<float>(measured + missing) / static_cast<float>(measured) : 1;
    reading.distance = std::min(match.distance * completion, kernels::largest_float);
    return reading;
}

Assignment Assigner::assignment(const Reading& reading) const {
    if (reading.slot == no_slot) return {};
    const detail::SlotEntry& entry = entries[reading.slot];
    const float distance = std::sqrt(reading.distance);
    if (reading.moves_stuck_channel) {
        return {entry.id, reading.slot, distance, kernels::largest_float, std::isfinite(entry.outlier_distance)};
    }
    return {entry.id, reading.slot, distance, novelty_of(distance, entry), distance > entry.outlier_distance};
}

bool Assigner::fits(const Samples& samples, const Assignments& results) const {
    const auto has = [&](auto column, std::size_t width = 1) {
        return column.empty() || column.size() == samples.count * width;
    };
    return samples.channels == config_.channels && samples.is_consistent() && has(results.ids) && has(results.slots) &&
           has(results.distances) && has(results.novelties) && has(results.outliers) &&
           has(results.memberships, config_.capacity());
}

Tally Assigner::assign(const Samples& samples, const Assignments& results, std::size_t start) const {
    Tally tally;
    for_rows_of(samples, [&](const kernels::Rows& rows, std::size_t position) {
        position += start;
        for (std::size_t first = 0; first < rows.count; first += kernels::tile_rows) {
            const kernels::Rows tile = rows.slice(first, std::min(kernels::tile_rows, rows.count - first));
            Slot slots[kernels::tile_rows];
            float distances[kernels::tile_rows];
            if (match(tile, slots, distances)) {
                tally.outliers += report(tile, slots, distances, results, position + first);
                continue;
            }
            for (std::size_t i = 0; i < tile.count; ++i) {
                const Assignment found = assignment(
                    std::isnan(distances[i]) ? read(tile[i]) : Reading{.slot = slots[i], .distance = distances[i]});
                report(tile[i], found, results, position + first + i);
                tally.rejected += found.id == no_context ? 1 : 0;
                tally.outliers += found.outlier ? 1 : 0;
            }
        }
    });
    tally.accepted = samples.count - tally.rejected;
    return tally;
}

std::uint32_t Assigner::report(const kernels::Rows& rows, const Slot* slots, const float* distances,
                               const Assignments& results, std::size_t position) const {
    const auto entry = [&](std::size_t i) -> const detail::SlotEntry& { return entries[slots[i]]; };
    const auto distance = [&](std::size_t i) { return std::sqrt(distances[i]); };
    const auto is_outlier = [&](std::size_t i) { return distance(i) > entry(i).outlier_distance; };
    const auto fill = [&](auto column, auto value_of) { fill_if_wanted(column, position, rows.count, value_of); };

    // Most tiles have no sample near any context's limit, and one vector loop can tell.
    std::uint32_t suspects = 0;
    for (std::size_t i = 0; i < rows.count; ++i) suspects += distances[i] > least_outlier_distance_ ? 1 : 0;
    std::uint32_t outliers = 0;
    for (std::size_t i = 0; suspects != 0 && i < rows.count; ++i) outliers += is_outlier(i) ? 1 : 0;

    fill(results.ids, [&](std::size_t i) { return entry(i).id; });
    fill(results.slots, [&](std::size_t i) { return slots[i]; });
    fill(results.distances, distance);
    fill(results.novelties, [&](std::size_t i) { return novelty_of(distance(i), entry(i)); });
    fill(results.outliers, [&](std::size_t i) { return outliers != 0 && is_outlier(i); });
    const std::size_t width = config_.capacity();
    for (std::size_t i = 0; !results.memberships.empty() && i < rows.count; ++i) {
        write_memberships(rows[i], slots[i], results.memberships.subspan((position + i) * width, width));
    }
    return outliers;
}

void Assigner::report(const float* row, const Assignment& found, const Assignments& results,
                      std::size_t position) const {
    const auto put = [&](auto column, auto value) {
        if (!column.empty()) column[position] = value;
    };
    put(results.ids, found.id);
    put(results.slots, found.slot);
    put(results.distances, found.distance);
    put(results.novelties, found.novelty);
    put(results.outliers, found.outlier);
    const std::size_t width = results.memberships.empty() ? 0 : config_.capacity();
    write_memberships(row, found.slot, results.memberships.subspan(position * width, width));
}

void Assigner::write_memberships(const float* row, Slot slot, std::span<float> memberships) const {
    std::ranges::fill(memberships, 0.0F);
    if (memberships.empty() || slot == no_slot) return;
    if (geometry_ != nullptr) {
        std::array<float, input_limit> copy;
        const auto index = static_cast<std::uint32_t>(std::ranges::lower_bound(contexts(), slot, {}, &Context::slot) -
                                                      contexts().begin());
        geometry_->memberships(ready(row, copy), index, memberships.data());
        for (std::uint32_t place = count_; place-- > 0;)
            memberships[listed[place].slot] = std::exchange(memberships[place], 0.0F);
    } else if (config_.algorithm.fuzzy_kernels == nullptr) {
        memberships[slot] = 1;
    } else {
        config_.algorithm.fuzzy_kernels->memberships(table_, row, config_.fuzziness, memberships.data());
    }
}

}  // namespace ambit::stream
