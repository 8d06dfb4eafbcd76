#include "batch/tracker.hpp"

#include <array>

#include "batch/partition.hpp"
#include "kernels/nearest.hpp"

namespace ambit::batch {
namespace {

using detail::Account;

/// An account is added up anew when it has shrunk to this share of its peak, as when a glitch has passed through.
constexpr double worn_share = 1e-6;
/// Scaling rounds a point and two centres. Together that is less than this share of their distance from the origin.
constexpr double scaling_error = 0x1p-20;
/// Covers the rounding of a float or two.
constexpr double float_margin = 1 + 0x1p-21;
/// With less work than this, in points times channels, handing tasks over costs more than it saves.
constexpr std::size_t least_shared_work = 32768;

}  // namespace

/// Books points, a tile at a time.
class Tracker::Entries {
public:
    Entries(Tracker& tracker, const PointSet& points) : tracker_(tracker), points_(points) {}
    Entries(const Entries&) = delete;
    Entries& operator=(const Entries&) = delete;
    ~Entries() { flush(); }

    /// `sign` is 1 to add the point, or -1 to take it out.
    void enter(std::uint32_t point, std::uint32_t index, float sign) {
        const float weight = sign * points_.rows.weights[point];
        const Stratum& stratum = points_.stratum(point);
        if (stratum.support != 0 || stratum.blur != 0) {
            tracker_.accounts[index].support += double{weight} * stratum.support;
            tracker_.accounts[index].blur += double{weight} * stratum.blur;
        }
        chosen_[count_] = point;
        indices_[count_] = index;
        weights_[count_] = weight;
        if (++count_ == kernels::tile_rows) flush();
    }

private:
    void flush() {
        kernels::add_moments({points_.rows.values, std::exchange(count_, 0), points_.rows.stride, weights_.data()},
                             indices_.data(), tracker_.anchors, {tracker_.weights, tracker_.sums, tracker_.squares},
                             chosen_.data());
    }

    Tracker& tracker_;
    const PointSet& points_;
    std::size_t count_ = 0;
    std::array<std::uint32_t, kernels::tile_rows> chosen_, indices_;
    std::array<float, kernels::tile_rows> weights_;
};

template <class Task>
void Tracker::run(std::size_t tasks, Task task) const {
    if (workers_ != nullptr && size_ * anchors.width() >= least_shared_work)
        return workers_->run(tasks, std::ref(task));
    for (std::size_t number = 0; number < tasks; ++number) task(number);
}

bool Tracker::follow(const kernels::Table& table, const Grid<float>& centres, const PointSet& points) {
    if (std::exchange(size_, points.rows.count) != points.rows.count) {
        std::fill_n(owners.begin(), size_, no_label);
        count_ = 0;
    }
    // Starting anew also drops a drift so great that floats can no longer tell a lead beside it.
    const bool takes_all = table.count() != count_ || measured_ > size_ - size_ / 16;
    move_accounts(table, centres);
    widen_limits(table, takes_all);
    run(chunk_count(), [&](std::size_t chunk) { review(table, points, chunk, takes_all); });

    std::size_t changed = 0;
    measured_ = 0;
    for (const detail::Chunk& chunk : chunks.first(chunk_count())) {
        changed += chunk.changed;
        measured_ += takes_all ? 0 : chunk.measured;
    }
    // Each account is kept by one task, in the order of the points.
    const bool is_shared = workers_ != nullptr && changed * anchors.width() >= least_shared_work;
    const auto shares = static_cast<std::uint32_t>(is_shared ? std::min<std::size_t>(workers_->count(), count_) : 1);
    run(shares, [&](std::size_t number) {
        const auto own = static_cast<std::uint32_t>(number);
        book(points, table.gain, {own * count_ / shares, (own + 1) * count_ / shares});
    });
    return changed != 0;
}

void Tracker::move_accounts(const kernels::Table& table, const Grid<float>& centres) {
    for (std::uint32_t index = 0; index < table.count(); ++index) {
        const std::span<float> anchor = anchors[index];
        const std::span<const float> centre = centres[index];
        if (index >= count_) {
            clear_account(index);
            std::ranges::copy(centre, anchor.begin());
        }
        accounts[index].step = 0;
        if (index < count_ && std::ranges::equal(anchor, centre)) continue;
        accounts[index].step = std::sqrt(squared_distance(anchor, centre, table.gain));
        const double weight = weights[index];
        double* __restrict sum = sums[index].data();
        double* __restrict square = squares[index].data();
        for (std::size_t c = 0; c < centre.size(); ++c) {
            const double step = double{centre[c]} - anchor[c];
            square[c] += step * (weight * step - 2 * sum[c]);
            sum[c] -= weight * step;
        }
        std::ranges::copy(centre, anchor.begin());
    }
    count_ = table.count();
}

/// A point's lead shrinks by at most the step of its own centre and the longest step of another.
void Tracker::widen_limits(const kernels::Table& table, bool starts_anew) {
    std::array<double, 2> longest{};
    for (const Account& account : accounts.first(count_))
        longest = {std::max(longest[0], account.step), std::clamp(account.step, longest[1], longest[0])};
    for (std::uint32_t index = 0; index < count_; ++index) {
        Account& account = accounts[index];
        const double loss = account.step + longest[account.step == longest[0] ? 1 : 0];
        account.drift = starts_anew ? 0 : account.drift + loss * (1 + kernels::lead_margin(table.channels()));
        const double slack = scaling_error * std::sqrt(squared_distance(anchors[index], table.origin, table.gain));
        bases[index] = kernels::saturated(account.drift / float_margin - slack);
        limits[index] = static_cast<float>((account.drift + slack) * float_margin);
    }
}

void Tracker::review(const kernels::Table& table, const PointSet& points, std::size_t chunk, bool takes_all) {
    const auto first = static_cast<std::uint32_t>(chunk * chunk_points);
    const auto end = static_cast<std::uint32_t>(std::min<std::size_t>(size_, first + chunk_points));
    std::uint16_t* const owner_of = &owners[first];
    float* const expiry_of = &expiries[first];
    float* const distance_of = &distances[first];
    std::array<std::uint32_t, chunk_points> chosen, indices;
    std::array<float, chunk_points> found, leads;
    kernels::Rows rows = points.rows.slice(first, end - first);
    if (!takes_all) {
        const float* limit_of = limits.data();
        std::size_t count = 0;
        for (std::uint32_t place = 0; place < rows.count; ++place) {
            chosen[count] = place;
            count += expiry_of[place] > limit_of[owner_of[place]] ? 0 : 1;
        }
        rows.count = count;
    }
    kernels::nearest_with_leads(table, rows, takes_all ? nullptr : chosen.data(), indices.data(), found.data(),
                                leads.data());

    detail::Change* const own_changes = &changes[first];
    std::uint32_t changed = 0;
    const float* base_of = bases.data();
    for (std::uint32_t i = 0; i < rows.count; ++i) {
        const std::uint32_t place = takes_all ? i : chosen[i];
        const std::uint16_t from = std::exchange(owner_of[place], static_cast<std::uint16_t>(indices[i]));
        expiry_of[place] = base_of[indices[i]] + leads[i];
        distance_of[place] = found[i];
        own_changes[changed] = {static_cast<std::uint16_t>(place), from};
        changed += from != indices[i] ? 1 : 0;
    }
    chunks[chunk] = {static_cast<std::uint32_t>(rows.count), changed};
    std::copy_n(owner_of, end - first, &points.labels[first]);
}

template <class Visit>
void Tracker::for_each_change(Visit visit) const {
    for (std::size_t chunk = 0; chunk < chunk_count(); ++chunk) {
        for (const detail::Change& change : changes.subspan(chunk * chunk_points, chunks[chunk].changed))
            visit(static_cast<std::uint32_t>(chunk * chunk_points + change.place), change.from);
    }
}

void Tracker::book(const PointSet& points, std::span<const float> gains, Share share) {
    for_each_change([&, entries = Entries(*this, points)](std::uint32_t point, std::uint16_t /*from*/) mutable {
        if (share.has(owners[point])) entries.enter(point, owners[point], 1);
    });
    balance(gains, share);
    for_each_change([&, entries = Entries(*this, points)](std::uint32_t point, std::uint16_t from) mutable {
        if (share.has(from)) entries.enter(point, from, -1);
    });
    balance(gains, share);

    for (std::uint32_t index = share.first; index < share.end; ++index) {
        const Account& account = accounts[index];
        if (weights[index] >= worn_share * account.peak_weight && account.error >= worn_share * account.peak_error &&
            account.support >= worn_share * account.peak_support)
            continue;
        clear_account(index);
        {
            Entries entries(*this, points);
            for (std::uint32_t point = 0; point < size_; ++point) {
                if (owners[point] == index) entries.enter(point, index, 1);
            }
        }
        balance(gains, {index, index + 1});
    }
}

void Tracker::clear_account(std::uint32_t index) {
    Account& account = accounts[index];
    weights[index] = account.error = account.support = account.blur = 0;
    account.peak_weight = account.peak_error = account.peak_support = 0;
    std::ranges::fill(sums[index], 0.0);
    std::ranges::fill(squares[index], 0.0);
}

/// Works out the errors, and notes the peaks.
void Tracker::balance(std::span<const float> gains, Share share) {
    for (std::uint32_t index = share.first; index < share.end; ++index) {
        Account& account = accounts[index];
        account.error = kernels::scaled_total(squares[index], gains);
        account.peak_weight = std::max(account.peak_weight, weights[index]);
        account.peak_error = std::max(account.peak_error, account.error);
        account.peak_support = std::max(account.peak_support, account.support);
    }
}

}  // namespace ambit::batch
