#include "stream/mini_batch.hpp"

#include <numeric>

#include "kernels/sums.hpp"

namespace ambit::stream {

double MiniBatch::weight() const { return std::accumulate(weights.begin(), weights.end(), 0.0); }

double MiniBatch::error() const {
    double sum = 0;
    for (Slot slot = 0; slot < weights.size(); ++slot)
        sum += weights[slot] > 0 ? kernels::scaled_total(squares[slot], codebook_.gains()) : 0;
    return sum;
}

void MiniBatch::add(const kernels::Rows& rows, const Slot* slots, std::size_t place) {
    add_crisply(rows, slots);
    matcher_.pull(codebook_.table(), rows, place, pulls_);
}

void MiniBatch::add_crisply(const kernels::Rows& rows, const Slot* slots) {
    kernels::add_moments(rows, slots, codebook_.centroids, {weights, sums, squares});
    size_ += static_cast<std::uint32_t>(rows.count);
}

void MiniBatch::add_one(const float* row, const float* completed, float weight, Slot slot) {
    for (std::size_t c = 0; c < sums.width(); ++c) {
        if (std::isnan(row[c])) {
            absences[slot][c] += weight;
            continue;
        }
        const double difference = double{row[c]} - codebook_.centroids[slot][c];
        sums[slot][c] += weight * difference;
        squares[slot][c] += weight * difference * difference;
    }
    weights[slot] += weight;
    ++size_;
    if (!matcher_.is_fuzzy()) return;
    const kernels::Rows alone{completed, 1, sums.width(), &weight};
    kernels::Match match{};
    matcher_.match(codebook_.table(), alone, &match.index, &match.distance, kernels::Matcher::spare_place);
    matcher_.pull(codebook_.table(), alone, kernels::Matcher::spare_place, pulls_);
}

void MiniBatch::pour(Slot from, Ledger& ledger, Slot into) const {
    const double weight = weights[from];
    if (weight <= 0) return;
    const std::span<const float> centroid = codebook_.centroids[from];
    ledger.absorb(into, weight, weight, [&](std::size_t c) {
        const double present = weight - absences[from][c];
        const double shift = sums[from][c] / present;
        return Moments{present, std::clamp<double>(centroid[c] + shift, -magnitude_limit, magnitude_limit),
                       std::clamp(squares[from][c] / present - shift * shift, 0.0, greatest_variance)};
    });
    const bool follows_pull = matcher_.is_fuzzy() && pulls_.is_own(from, weight);
    ledger.attract(into, follows_pull ? pulls_.mass(from) : weight, [&](std::size_t c) {
        const double mean = centroid[c] + sums[from][c] / weight;
        return follows_pull ? pulls_.mean(from, c, centroid[c], codebook_.gains()[c], mean) : mean;
    });
}

void MiniBatch::clear() {
    for (const kernels::SumGrid* grid : {&sums, &squares, &absences}) grid->clear(weights.size());
    std::ranges::fill(weights, 0.0);
    pulls_.clear();
    size_ = 0;
}

void MiniBatch::transfer(Archive& archive, const Ledger& ledger) {
    archive(size_);
    if (size_ == 0) return;
    ledger.for_each_live([&](Slot slot) { archive(weights[slot], sums[slot], squares[slot], absences[slot]); });
    pulls_.for_each_sum(weights.size(), [&](float& sum) { archive(sum); });
}

bool MiniBatch::is_sound(const Ledger& ledger) const {
    bool sound = (size_ == 0) == (weight() == 0);
    for (Slot slot = 0; slot < weights.size(); ++slot) {
        const double weight = weights[slot];
        sound =
            sound && weight >= 0 && weight <= double{magnitude_limit} * size_ && (weight == 0 || ledger.is_live(slot));
        for (std::size_t c = 0; c < sums.width(); ++c) {
            sound = sound && absences[slot][c] >= 0 && absences[slot][c] <= weight &&
                    std::abs(sums[slot][c]) <= 4.0 * magnitude_limit * weight && std::isfinite(squares[slot][c]);
        }
    }
    return sound;
}

}  // namespace ambit::stream
