#include "kernels/dense.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/dense.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, so that each target gets its own copy.
#include <hwy/contrib/math/math-inl.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambit::kernels::HWY_NAMESPACE {
namespace {

void transpose(const Rows& rows, const Block& block) {
    std::size_t done = 0;
    for (; block.rows >= 4 && done + lanes <= rows.count; done += lanes) {
        for_each_channel([part = rows.slice(done, lanes)](std::size_t i) { return part[i]; }, block.rows,
                         [block, done](std::size_t c, Vec values)
                             HWY_ATTR { hn::StoreU(values, floats, block[c] + done); });
    }
    for (std::size_t c = 0; c < block.rows && done < block.pitch; ++c) {
        for (std::size_t row = done; row < rows.count; ++row) block[c][row] = rows[row][c];
        std::fill(block[c] + rows.count, block[c] + block.pitch, 0.0F);
    }
}

/// Folds `step(row, cells, sum)` down `vectors` vectors of columns.
template <std::size_t vectors, class Step>
HWY_INLINE void fold_strip(const Block block, std::size_t first, bool is_triangular, Step step, float* results) {
    Vec sums[vectors];
    AMBIT_UNROLL
    for (Vec& sum : sums) sum = splat(0);
    const std::size_t rows = is_triangular ? std::min(block.rows, first + vectors * lanes) : block.rows;
    for (std::size_t row = 0; row < rows; ++row) {
        AMBIT_UNROLL
        for (std::size_t v = 0; v < vectors; ++v)
            sums[v] = step(row, hn::LoadU(floats, block[row] + first + v * lanes), sums[v]);
    }
    AMBIT_UNROLL
    for (std::size_t v = 0; v < vectors; ++v) hn::StoreU(sums[v], floats, results + first + v * lanes);
}

/// Several sums at once hide the latency of each.
template <class... Rest>
HWY_INLINE void fold_columns(const Block& block, std::size_t columns, Rest... rest) {
    std::size_t first = 0;
    for (; first + 3 * lanes < columns; first += 4 * lanes) fold_strip<4>(block, first, rest...);
    for (; first + lanes < columns; first += 2 * lanes) fold_strip<2>(block, first, rest...);
    if (first < columns) fold_strip<1>(block, first, rest...);
}

void combine_rows(const Block& block, const float* factors, bool is_triangular, float* sum) {
    const auto step = [=](std::size_t row, Vec cells, Vec so_far)
                          HWY_ATTR { return hn::MulAdd(splat(factors[row]), cells, so_far); };
    fold_columns(block, block.pitch, is_triangular, step, sum);
}

void measure_columns(const Block& block, std::size_t columns, const float* point, float* distances) {
    const auto step = [=](std::size_t row, Vec cells, Vec so_far)
                          HWY_ATTR { return add_square(hn::Sub(splat(point[row]), cells), so_far); };
    fold_columns(block, columns, false, step, distances);
}

void take_roots(std::size_t columns, float* squares) {
    for (std::size_t first = 0; first < columns; first += lanes)
        hn::StoreU(hn::Sqrt(hn::LoadU(floats, squares + first)), floats, squares + first);
}

void measure_to_box(const Block& block, std::size_t columns, const float* lows, const float* highs, float* distances) {
    const auto step = [=](std::size_t row, Vec cells, Vec so_far) HWY_ATTR {
        return hn::Add(so_far, hn::Abs(hn::Sub(cells, hn::Min(hn::Max(cells, splat(lows[row])), splat(highs[row])))));
    };
    fold_columns(block, columns, false, step, distances);
}

void measure_to_ellipsoid(const Block& block, std::size_t columns, const float* centre, const float* factor,
                          float* distances) {
    for (std::size_t first = 0; first < columns; first += lanes) hn::StoreU(splat(0), floats, distances + first);
    for (std::size_t output = 0; output < block.rows; factor += ++output) {
        const auto step = [=](std::size_t row, Vec cells, Vec so_far) HWY_ATTR {
            return hn::MulAdd(splat(factor[row]), hn::Sub(cells, splat(centre[row])), so_far);
        };
        HWY_ALIGN float image[tile_rows];
        fold_columns({block.cells, output + 1, block.pitch}, columns, false, step, image);
        for (std::size_t first = 0; first < columns; first += lanes) {
            const Vec sum = add_square(hn::Load(floats, image + first), hn::LoadU(floats, distances + first));
            hn::StoreU(hn::Min(sum, splat(largest_float)), floats, distances + first);
        }
    }
}

void add_scatter(const Block& block, std::size_t columns, const float* centre, const float* weights, double* triangle) {
    for (std::size_t row = 0; row < block.rows; ++row) {
        HWY_ALIGN float weighted[tile_rows];
        for (std::size_t first = 0; first < columns; first += lanes) {
            const Vec offset = hn::Sub(hn::LoadU(floats, block[row] + first), splat(centre[row]));
            hn::Store(hn::Mul(offset, hn::LoadU(floats, weights + first)), floats, weighted + first);
        }
        for (std::size_t other = 0; other <= row; ++other) {
            Vec sum = splat(0);
            for (std::size_t first = 0; first < columns; first += lanes) {
                const Vec offset = hn::Sub(hn::LoadU(floats, block[other] + first), splat(centre[other]));
                sum = hn::MulAdd(offset, hn::Load(floats, weighted + first), sum);
            }
            *triangle++ += hn::GetLane(hn::SumOfLanes(floats, sum));
        }
    }
}

void add_pair_costs(const PairTerm& term, std::size_t count, const float* squares, const float* classes,
                    float other_class, std::span<const float> strengths, float* columns) {
    for (std::size_t first = 0; first < count; first += lanes) {
        const Vec own = hn::LoadU(floats, classes + first);
        const Mask is_same = hn::Eq(own, splat(other_class));
        const Vec rate = hn::IfThenElse(is_same, splat(-term.same_rate), splat(-term.other_rate));
        const Vec fall = hn::Exp(floats, hn::Max(hn::Mul(hn::LoadU(floats, squares + first), rate), splat(-30)));
        const Vec either = hn::IfThenElse(is_same, hn::Mul(splat(term.alpha), hn::Sub(splat(1), fall)),
                                          hn::Mul(splat(term.beta), fall));
        const Vec cost = hn::IfThenElseZero(hn::Ge(own, splat(0)), either);
        for (std::size_t index = 0; index < strengths.size(); ++index) {
            float* sums = columns + index * detail::column_pitch + first;
            hn::StoreU(hn::MulAdd(splat(strengths[index]), cost, hn::LoadU(floats, sums)), floats, sums);
        }
    }
}

bool orthonormalise(const Block& basis, float* row) {
    const auto dot_row = [&](const float* other) HWY_ATTR {
        Vec sum = splat(0);
        for (std::size_t i = 0; i < basis.pitch; i += lanes)
            sum = hn::MulAdd(hn::LoadU(floats, row + i), hn::LoadU(floats, other + i), sum);
        return hn::GetLane(hn::SumOfLanes(floats, sum));
    };
    const float before = dot_row(row);
    for (std::size_t index = 0; index < basis.rows; ++index) {
        const float along = dot_row(basis[index]);
        for (std::size_t i = 0; i < basis.pitch; ++i) row[i] -= along * basis[index][i];
    }
    const float after = dot_row(row);
    if (!(after > 1e-9F * before)) return false;
    const float scale = 1 / std::sqrt(after);
    for (std::size_t i = 0; i < basis.pitch; ++i) row[i] *= scale;
    return true;
}

void share_out(std::size_t count, const float* distances, const float* weights, float sharpness, float* shares) {
    const auto distances_at = [&](std::size_t i) HWY_ATTR {
        return hn::IfThenElse(hn::FirstN(floats, count - i), hn::LoadU(floats, distances + i), splat(infinity));
    };
    Vec nearest = splat(infinity);
    for (std::size_t i = 0; i < count; i += lanes) nearest = hn::Min(nearest, distances_at(i));
    nearest = hn::MinOfLanes(floats, nearest);

    Vec total = splat(0);
    for (std::size_t i = 0; i < count; i += lanes) {
        // Smaller shares would only make subnormal numbers later, which are slow.
        const Vec floor = splat(-40);
        const Vec exponent = hn::Mul(hn::Sub(nearest, distances_at(i)), splat(sharpness));
        const Vec prior = hn::Add(hn::LoadU(floats, weights + i), splat(1));
        const Vec share =
            hn::IfThenElseZero(hn::Gt(exponent, floor), hn::Mul(prior, hn::Exp(floats, hn::Max(exponent, floor))));
        hn::StoreU(share, floats, shares + i);
        total = hn::Add(total, share);
    }
    const Vec scale = hn::Div(splat(1), hn::SumOfLanes(floats, total));
    for (std::size_t i = 0; i < count; i += lanes)
        hn::StoreU(hn::Mul(hn::LoadU(floats, shares + i), scale), floats, shares + i);
}

constexpr hn::ScalableTag<double> doubles;
constexpr std::size_t double_lanes = hn::MaxLanes(doubles);

HWY_INLINE void add_multiple(double factor, const double* HWY_RESTRICT from, std::size_t count,
                             double* HWY_RESTRICT to) {
    std::size_t i = 0;
    for (; i + double_lanes <= count; i += double_lanes) {
        const auto sum = hn::MulAdd(hn::Set(doubles, factor), hn::LoadU(doubles, from + i), hn::LoadU(doubles, to + i));
        hn::StoreU(sum, doubles, to + i);
    }
    for (; i < count; ++i) to[i] += factor * from[i];
}

void add_outer(double factor, std::span<const double> vector, double* triangle) {
    for (std::size_t row = 0; row < vector.size(); triangle += ++row)
        add_multiple(factor * vector[row], vector.data(), row + 1, triangle);
}

void multiply_symmetric(const double* triangle, std::span<const double> vector, double* product) {
    for (std::size_t row = 0; row < vector.size(); triangle += ++row) {
        add_multiple(vector[row], triangle, row, product);
        auto sums = hn::Zero(doubles);
        std::size_t i = 0;
        for (; i + double_lanes <= row; i += double_lanes)
            sums = hn::MulAdd(hn::LoadU(doubles, triangle + i), hn::LoadU(doubles, &vector[i]), sums);
        product[row] = hn::GetLane(hn::SumOfLanes(doubles, sums));
        for (; i <= row; ++i) product[row] += triangle[i] * vector[i];
    }
}

}  // namespace
}  // namespace ambit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ambit::kernels {

HWY_EXPORT(transpose);
HWY_EXPORT(combine_rows);
HWY_EXPORT(measure_columns);
HWY_EXPORT(take_roots);
HWY_EXPORT(measure_to_box);
HWY_EXPORT(measure_to_ellipsoid);
HWY_EXPORT(add_scatter);
HWY_EXPORT(add_pair_costs);
HWY_EXPORT(orthonormalise);
HWY_EXPORT(share_out);
HWY_EXPORT(add_outer);
HWY_EXPORT(multiply_symmetric);

void transpose(const Rows& rows, const Block& block) { HWY_DYNAMIC_DISPATCH(transpose)(rows, block); }

void combine_rows(const Block& block, const float* factors, bool is_triangular, float* sum) {
    HWY_DYNAMIC_DISPATCH(combine_rows)(block, factors, is_triangular, sum);
}

void measure_columns(const Block& block, std::size_t columns, const float* point, float* distances) {
    HWY_DYNAMIC_DISPATCH(measure_columns)(block, columns, point, distances);
}

void take_roots(std::size_t columns, float* squares) { HWY_DYNAMIC_DISPATCH(take_roots)(columns, squares); }

void measure_to_box(const Block& block, std::size_t columns, const float* lows, const float* highs, float* distances) {
    HWY_DYNAMIC_DISPATCH(measure_to_box)(block, columns, lows, highs, distances);
}

void measure_to_ellipsoid(const Block& block, std::size_t columns, const float* centre, const float* factor,
                          float* distances) {
    HWY_DYNAMIC_DISPATCH(measure_to_ellipsoid)(block, columns, centre, factor, distances);
}

void add_pair_costs(const PairTerm& term, std::size_t count, const float* squares, const float* classes,
                    float other_class, std::span<const float> strengths, float* columns) {
    HWY_DYNAMIC_DISPATCH(add_pair_costs)(term, count, squares, classes, other_class, strengths, columns);
}

void add_scatter(const Block& block, std::size_t columns, const float* centre, const float* weights, double* triangle) {
    HWY_DYNAMIC_DISPATCH(add_scatter)(block, columns, centre, weights, triangle);
}

bool orthonormalise(const Block& basis, float* row) { return HWY_DYNAMIC_DISPATCH(orthonormalise)(basis, row); }

void share_out(std::size_t count, const float* distances, const float* weights, float sharpness, float* shares) {
    HWY_DYNAMIC_DISPATCH(share_out)(count, distances, weights, sharpness, shares);
}

void add_outer(double factor, std::span<const double> vector, double* triangle) {
    HWY_DYNAMIC_DISPATCH(add_outer)(factor, vector, triangle);
}

void multiply_symmetric(const double* triangle, std::span<const double> vector, double* product) {
    HWY_DYNAMIC_DISPATCH(multiply_symmetric)(triangle, vector, product);
}

}  // namespace ambit::kernels
#endif
