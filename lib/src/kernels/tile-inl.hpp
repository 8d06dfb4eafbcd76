// The nearest centres of a tile of rows. Lanes are rows, so no sum or minimum ever crosses lanes.

#if defined(AMBIT_KERNELS_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AMBIT_KERNELS_TILE_INL
#undef AMBIT_KERNELS_TILE_INL
#else
#define AMBIT_KERNELS_TILE_INL
#endif

#include <hwy/cache_control.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambit::kernels::HWY_NAMESPACE {

/// Rows to match, and where their results go. The pointers after `distances` may be null.
struct Request {
    Rows rows;
    std::uint32_t* indices = nullptr;
    float* distances = nullptr;
    float* columns = nullptr;
    float* leads = nullptr;
    /// If it is given, `rows.count` counts these row numbers.
    const std::uint32_t* chosen = nullptr;

    const float* row(std::size_t i) const { return rows[chosen != nullptr ? chosen[i] : i]; }

    void skip(std::size_t count) {
        count = std::min(count, rows.count);
        rows = rows.slice(chosen != nullptr ? 0 : count, rows.count - count);
        indices += count;
        distances += count;
        if (columns != nullptr) columns += count;
        if (leads != nullptr) leads += count;
        if (chosen != nullptr) chosen += count;
    }
};

/// A full tile has this many vectors of rows. Its sums fill half of the registers.
constexpr std::size_t tile_vectors = lanes == 16 ? 4 : 2;

/// Of the tile that is to take the first of some rows; 0 if they are quicker one at a time, or too wide.
inline std::size_t vectors_for(std::size_t rows, std::size_t channels) {
    if (lanes == 1 || rows < 3 || channels > detail::tile_channels) return 0;
    return rows > (tile_vectors - 1) * lanes && channels <= detail::tile_channels / tile_vectors ? tile_vectors : 1;
}

/// Up to `vectors * lanes` rows, scaled and turned on their side. It is on the stack, so that assigning stays const.
template <std::size_t vectors>
class Tile {
public:
    static constexpr std::size_t pitch = vectors * lanes;
    static constexpr std::size_t most_channels = detail::tile_channels / vectors;
    /// How many centres to measure at once.
    static constexpr std::size_t breadth = vectors == 1 ? 8 : 4;

    /// Takes the first rows of a request. Only the last vector may be short.
    HWY_INLINE Tile(const Table& table, const Request& request) : margin_(lead_margin(table.channels())) {
        const std::size_t overread = table.channels() < 4 ? 3 : 0;
        for (std::size_t v = 0; v < vectors; ++v) {
            const std::size_t first = v * lanes;
            const Rows rows = request.rows;
            if (request.chosen != nullptr && rows.count >= first + lanes) {
                const auto row_at = [rows, chosen = request.chosen + first](std::size_t i) { return rows[chosen[i]]; };
                within_reach_[v] = transpose(table, row_at, cells_ + first);
            } else if (rows.count >= first + lanes + overread) {
                const auto row_at = [rows, first](std::size_t i) { return rows[first + i]; };
                within_reach_[v] = transpose(table, row_at, cells_ + first);
            } else {
                within_reach_[v] = transpose_last(table, request, first, cells_ + first);
            }
        }
    }

    /// Channel `c` of a vector of rows is at `column(vector)[c * pitch]`.
    const float* column(std::size_t vector) const { return cells_ + vector * lanes; }

    /// Writes the results of a vector of rows. Returns whether all are within reach.
    HWY_INLINE bool report(std::size_t vector, const Least& least, Vec runners_up, const Request& request) const {
        const std::size_t first = vector * lanes;
        const std::size_t count = request.rows.count - first;
        store_first(hn::BitCast(naturals, hn::ConvertTo(integers, least.index)), naturals, request.indices + first,
                    count);
        store_first(hn::IfThenElse(within_reach_[vector], least.value, splat(not_a_number)), floats,
                    request.distances + first, count);
        if (request.leads != nullptr) {
            // The bounds allow for squares that have overflowed or underflowed.
            const Vec far = hn::Sqrt(hn::Min(hn::Max(runners_up, splat(0)), splat(largest_float)));
            const Vec near = hn::Sqrt(hn::Add(least.value, splat(1e-30F)));
            store_first(hn::Sub(hn::Mul(far, splat(1 - margin_)), hn::Mul(near, splat(1 + margin_))), floats,
                        request.leads + first, count);
        }
        return hn::AllTrue(floats, within_reach_[vector]);
    }

private:
    /// Scales a vector of rows into `column`. Returns the lanes that are within reach.
    template <class RowAt>
    HWY_INLINE static Mask transpose(const Table& table, RowAt row_at, float* HWY_RESTRICT column) {
        const float* origin = table.origin.data();
        const float* gain = table.gain.data();
        const float* reach = table.reach.data();
        Mask within_reach = hn::FirstN(floats, lanes);
        for_each_channel(row_at, table.channels(), [&](std::size_t c, Vec values) HWY_ATTR {
            const Vec offsets = hn::Sub(values, splat(origin[c]));
            within_reach = hn::And(within_reach, hn::Le(hn::Abs(offsets), splat(reach[c])));
            hn::Store(hn::Mul(offsets, splat(gain[c])), floats, column + c * pitch);
        });
        return within_reach;
    }

    /// The same for the end of the caller's array, past which nothing may be read.
    HWY_NOINLINE static Mask transpose_last(const Table& table, const Request& request, std::size_t first,
                                            float* column) {
        const std::size_t last = request.rows.count - 1;
        const float* starts[lanes];
        AMBIT_UNROLL
        for (std::size_t i = 0; i < lanes; ++i) starts[i] = request.row(std::min(first + i, last));
        float widened[8] = {};
        if (table.channels() < 4 && request.chosen == nullptr) {
            const float* end = request.rows[last] + table.channels();
            const float* tail = end - std::min<std::ptrdiff_t>(3, end - request.rows.values);
            for (std::size_t i = 0; tail + i < end; ++i) widened[i] = tail[i];
            for (std::size_t i = lanes; i-- > 0 && starts[i] >= tail;) starts[i] = widened + (starts[i] - tail);
        }
        return transpose(
            table, [&](std::size_t i) { return starts[i]; }, column);
    }

    HWY_ALIGN float cells_[most_channels * pitch];
    Mask within_reach_[vectors];
    float margin_;
};

/// Asks for the rows of the next tile bit by bit, while this one is measured. The hardware does not look so far ahead.
class Lookahead {
public:
    /// For a tile of `rows` rows, which takes its centres `breadth` at a time.
    Lookahead(const Table& table, const Request& request, std::size_t rows, std::size_t breadth)
        : start_(reinterpret_cast<std::uintptr_t>(request.rows.values)),
          chosen_(request.chosen),
          stride_(request.rows.stride * sizeof(float)),
          length_(table.channels() * sizeof(float)),
          next_(rows),
          // Unless it has chosen rows, a caller hands over a tile at a time. So this may pass the end of its array,
          // which a prefetch can do without a fault.
          end_(chosen_ != nullptr ? std::clamp(request.rows.count, rows, 2 * rows) : 2 * rows),
          rows_per_step_(static_cast<std::uint32_t>(rows * breadth - 1) / table.count() + 1) {}

    HWY_INLINE void step() {
        const std::size_t end = std::min(end_, next_ + rows_per_step_);
        if (chosen_ == nullptr && stride_ < length_ + detail::cache_line) {
            fetch(next_ * stride_, (end - next_) * stride_);
        } else if (length_ >= detail::cache_line) {
            for (std::size_t i = next_; i < end; ++i) fetch((chosen_ != nullptr ? chosen_[i] : i) * stride_, length_);
        }
        next_ = end;
    }

private:
    HWY_INLINE void fetch(std::size_t offset, std::size_t bytes) const {
        for (std::uintptr_t at = start_ + offset; at < start_ + offset + bytes; at += detail::cache_line)
            hwy::Prefetch(reinterpret_cast<const char*>(at));  // NOLINT(performance-no-int-to-ptr)
    }

    std::uintptr_t start_;
    const std::uint32_t* chosen_;
    /// In bytes.
    std::size_t stride_, length_;
    std::size_t next_, end_, rows_per_step_;
};

template <std::size_t vectors>
HWY_INLINE void measure_centres(const Table& table, const Tile<vectors>& tile, std::size_t first,
                                Vec (&sums)[Tile<vectors>::breadth][vectors]) {
    AMBIT_UNROLL
    for (std::size_t i = 0; i < tile.breadth * vectors; ++i) sums[i / vectors][i % vectors] = splat(0);
    const float* centres = table.column(first);
    const float* const end = tile.column(0) + table.channels() * tile.pitch;
    for (const float* values = tile.column(0); values != end; values += tile.pitch, centres += block_centres) {
        AMBIT_UNROLL
        for (std::size_t j = 0; j < tile.breadth; ++j) {
            const Vec centre = splat(centres[j]);
            AMBIT_UNROLL
            for (std::size_t v = 0; v < vectors; ++v) {
                sums[j][v] = add_square(hn::Sub(hn::Load(floats, values + v * lanes), centre), sums[j][v]);
            }
        }
    }
}

/// Matches the first tile of a request by every distance.
template <std::size_t vectors>
HWY_NOINLINE bool measure_tile(const Table& table, const Request& request) {
    constexpr std::size_t breadth = Tile<vectors>::breadth;
    const Tile<vectors> tile(table, request);
    Lookahead lookahead(table, request, tile.pitch, breadth);
    Least least[vectors];
    Vec runners_up[vectors];
    AMBIT_UNROLL
    for (Vec& runner_up : runners_up) runner_up = splat(infinity);
    for (std::size_t first = 0; first < table.count(); first += breadth) {
        lookahead.step();
        Vec sums[breadth][vectors];
        measure_centres(table, tile, first, sums);
        const auto for_each_sum = [&](auto visit) HWY_ATTR {
            AMBIT_UNROLL
            for (std::size_t i = 0; i < breadth * vectors; ++i)
                visit(first + i / vectors, i % vectors, sums[i / vectors][i % vectors]);
        };
        if (float* columns = request.columns) {
            for_each_sum([&](std::size_t centre, std::size_t v, Vec sum) HWY_ATTR {
                hn::StoreU(sum, floats, columns + centre * detail::column_pitch + v * lanes);
            });
        }
        if (request.leads != nullptr) {
            for_each_sum([&](std::size_t centre, std::size_t v, Vec sum)
                             HWY_ATTR { least[v].offer(sum, splat_index(centre), runners_up[v]); });
        } else {
            for_each_sum([&](std::size_t centre, std::size_t v, Vec sum)
                             HWY_ATTR { least[v].offer(sum, splat_index(centre)); });
        }
    }

    bool all_within_reach = true;
    AMBIT_UNROLL
    for (std::size_t v = 0; v < vectors; ++v) all_within_reach &= tile.report(v, least[v], runners_up[v], request);
    return all_within_reach;
}

}  // namespace ambit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
