#include "stream/holding.hpp"

namespace ambit::stream {
namespace {

/// Outliers are forgotten after this many samples. Else a glitch that recurs once a day would become a context.
constexpr std::uint64_t holding_time = 1024;
constexpr std::uint64_t flood_time = 256;
constexpr std::uint64_t recent_time = 64;

/// A channel that has never moved outweighs all others, once it does.
double squared_distance(const float* a, const float* b, const Assigner& codebook) {
    double sum = 0;
    for (std::size_t c = 0; c < codebook.gains().size(); ++c) {
        const double difference =
            (double{a[c]} - b[c]) * (codebook.channel_scales[c] == 0 ? 1e90 : codebook.gains()[c]);
        if (!std::isnan(difference)) sum += difference * difference;
    }
    return sum;
}

}  // namespace

void Holding::hold(const float* row, float weight, std::uint64_t step) {
    Selection forgotten;
    for (std::uint32_t i = 0; i < size_; ++i) forgotten[i] = step - arrivals[i] > holding_time;
    if (size_ == detail::held_capacity) forgotten[0] = true;
    release(forgotten);
    std::copy_n(row, rows.width(), rows[size_].begin());
    weights[size_] = weight;
    arrivals[size_++] = step;
}

void Holding::release(const Selection& selection) {
    std::uint32_t kept = 0;
    for (std::uint32_t i = 0; i < size_; ++i) {
        if (selection[i]) continue;
        if (kept != i) std::ranges::copy(rows[i], rows[kept].begin());
        weights[kept] = weights[i];
        arrivals[kept++] = arrivals[i];
    }
    size_ = kept;
}

Holding::Selection Holding::like_newest(const Assigner& codebook, Slot slot) const {
    const float* newest = row(size_ - 1);
    const float* centroid = codebook.centroids[slot].data();
    const double reach = squared_distance(newest, centroid, codebook) / 4;
    Selection like;
    for (std::uint32_t i = 0; i < size_; ++i) {
        // The second test is for rows that lack the channels in which the newest is far out.
        like[i] = squared_distance(row(i), newest, codebook) <= reach &&
                  squared_distance(row(i), centroid, codebook) >= reach / 16;
    }
    return like;
}

Holding::Selection Holding::close_to_newest(const Assigner& codebook, float distance) const {
    Selection close;
    for (std::uint32_t i = 0; i < size_; ++i)
        close[i] = squared_distance(row(i), row(size_ - 1), codebook) <= double{distance} * distance;
    return close;
}

Holding::Selection Holding::recent() const {
    Selection recent;
    for (std::uint32_t i = 0; i < size_; ++i) recent[i] = arrivals[size_ - 1] - arrivals[i] < recent_time;
    return recent;
}

double Holding::evidence(const Selection& selection, double unit_weight) const {
    double samples = 0;
    for (std::uint32_t i = 0; i < size_; ++i) {
        if (selection[i]) samples += std::max(1.0, weights[i] / std::max(1.0, unit_weight));
    }
    return samples;
}

void Holding::mean_of(const Selection& selection, std::span<const float> stand_in, std::span<float> mean) const {
    for (std::size_t c = 0; c < mean.size(); ++c) {
        double sum = 0;
        double count = 0;
        for (std::uint32_t i = 0; i < size_; ++i) {
            if (!selection[i] || std::isnan(rows[i][c])) continue;
            sum += rows[i][c];
            ++count;
        }
        mean[c] = count > 0 ? static_cast<float>(sum / count) : stand_in[c];
    }
}

bool Holding::is_flooded() const {
    return size_ == detail::held_capacity && arrivals[size_ - 1] - arrivals[0] < flood_time;
}

void Holding::transfer(Archive& archive) {
    archive.bounded(size_, detail::held_capacity);
    archive(arrivals.first(size_), weights.first(size_), rows.first(size_));
}

bool Holding::is_sound() const {
    return std::ranges::none_of(rows.first(size_), [](float value) { return std::abs(value) > magnitude_limit; }) &&
           std::ranges::all_of(weights.first(size_),
                               [](float weight) { return weight > 0 && weight <= magnitude_limit; });
}

}  // namespace ambit::stream
