#pragma once

// Small dense algebra, for the classifiers and for the methods that measure in their own way.

#include <cstddef>
#include <span>

#include "kernels/rows.hpp"

namespace ambit::kernels {

/// Rows of `pitch` floats, which is a whole number of vectors. Arrays with an element per column are as long.
struct Block {
    float* cells;
    std::size_t rows;
    std::size_t pitch;

    float* operator[](std::size_t row) const { return cells + row * pitch; }
};

/// Turns rows into the columns of a block, whose other columns get zeros.
void transpose(const Rows& rows, const Block& block);

/// The sum of the rows, each times its factor. If the block `is_triangular`, all left of its diagonal is 0.
void combine_rows(const Block& block, const float* factors, bool is_triangular, float* sum);

/// The squared distance of each of the first `columns` columns from a point.
void measure_columns(const Block& block, std::size_t columns, const float* point, float* distances);

/// Turns as many squares into their roots.
void take_roots(std::size_t columns, float* squares);

/// The Manhattan distance of each such column from a box, which may be a point.
void measure_to_box(const Block& block, std::size_t columns, const float* lows, const float* highs, float* distances);

/// The squared distance of each from a centre, after the map whose lower triangle is `factor`. They are a tile at most.
void measure_to_ellipsoid(const Block& block, std::size_t columns, const float* centre, const float* factor,
                          float* distances);

/// Adds each such column's outer product about a centre, times its weight, to a lower triangle. Weights past the last
/// column are 0.
void add_scatter(const Block& block, std::size_t columns, const float* centre, const float* weights, double* triangle);

/// The cost of a pair in WCD-FC: `alpha * (1 - exp(-q * same_rate))` within a class, and else `beta * exp(-q *
/// other_rate)`.
struct PairTerm {
    float alpha, beta, same_rate, other_rate;
};

/// Adds the cost of each of `count` points' pair with one other, times that one's strength in each cluster, to
/// `[cluster * column_pitch + point]`. `squares` are their squared distances from it, and a class of -1 is none.
void add_pair_costs(const PairTerm& term, std::size_t count, const float* squares, const float* classes,
                    float other_class, std::span<const float> strengths, float* columns);

/// Takes from `row` its part along each row of an orthonormal `basis`, and scales it to length 1. Returns false if
/// next to nothing is left.
bool orthonormalise(const Block& basis, float* row);

/// Shares in proportion to `(weight + 1) * exp(-sharpness * distance)`, which sum to 1.
void share_out(std::size_t count, const float* distances, const float* weights, float sharpness, float* shares);

/// Adds `factor * vector * vector'` to the leading part of a symmetric matrix, stored as its lower triangle.
void add_outer(double factor, std::span<const double> vector, double* triangle);

/// Such a matrix times a vector.
void multiply_symmetric(const double* triangle, std::span<const double> vector, double* product);

}  // namespace ambit::kernels
