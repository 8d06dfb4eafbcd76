#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace ambit::detail {

#if __ARM_ARCH_PROFILE == 'M'
/// A microcontroller has no cache, and no vectors to fill.
inline constexpr std::size_t cache_line = 8;
inline constexpr std::size_t most_lanes = 1;
#else
inline constexpr std::size_t cache_line = 64;
/// The floats in the widest vector.
inline constexpr std::size_t most_lanes = 16;
#endif
inline constexpr bool has_vectors = most_lanes > 1;

/// Cuts a zeroed buffer into arrays. Without a buffer it only measures, which works at compile time: the code that lays
/// a model out is also the code that tells its size.
class Arena {
public:
    constexpr Arena() = default;
    explicit constexpr Arena(std::byte* buffer) : buffer_(buffer) {}

    template <class T>
    constexpr std::span<T> take(std::size_t count, std::size_t alignment = alignof(T)) {
        const std::size_t offset = (used_ + alignment - 1) / alignment * alignment;
        used_ = offset + count * sizeof(T);
        if (buffer_ == nullptr) return {};
        return {static_cast<T*>(static_cast<void*>(buffer_ + offset)), count};
    }

    /// Makes the next array start at a whole vector.
    constexpr Arena& aligned() {
        take<float>(0, most_lanes * sizeof(float));
        return *this;
    }

    constexpr std::size_t used() const { return used_; }

private:
    std::byte* buffer_ = nullptr;
    std::size_t used_ = 0;
};

/// The size of the arrays that a `Memory` lays out.
template <class Memory, class... Arguments>
constexpr std::size_t bytes_of(const Arguments&... arguments) {
    Arena ruler;
    const Memory memory(ruler, arguments...);
    return ruler.used();
}

/// A row of channels for each context or point.
template <class T>
class Grid {
public:
    constexpr Grid(Arena& arena, std::size_t rows, std::size_t width, std::size_t spare = 0)
        : cells_(arena.take<T>(rows * width + spare).data()), width_(width) {}

    std::span<T> operator[](std::size_t row) const { return {cells_ + row * width_, width_}; }
    std::span<T> first(std::size_t rows) const { return {cells_, rows * width_}; }
    T* data() const { return cells_; }
    std::size_t width() const { return width_; }

private:
    T* cells_;
    std::size_t width_;
};

/// Kernels read whole vectors, so some grids have this many floats to spare after their last row.
inline constexpr std::size_t spare_floats = most_lanes - 1;

/// A grid of running sums, whose rows are padded with zeros to whole vectors.
class SumGrid {
public:
    static constexpr std::size_t pitch_of(std::size_t width) {
        return !has_vectors ? width : width <= 4 ? 4 : (width + 7) / 8 * 8;
    }

    constexpr SumGrid(Arena& arena, std::size_t rows, std::size_t width)
        : cells_(arena.take<double>(rows * pitch_of(width), cache_line).data()), width_(width) {}

    std::span<double> operator[](std::size_t row) const { return {cells_ + row * pitch_of(width_), width_}; }
    void clear(std::size_t rows) const { std::fill_n(cells_, rows * pitch_of(width_), 0.0); }
    double* data() const { return cells_; }
    std::size_t width() const { return width_; }

private:
    double* cells_;
    std::size_t width_;
};

}  // namespace ambit::detail
