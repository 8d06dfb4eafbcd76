#pragma once

#include <cmath>

#include "ambit/detail/fusion_memory.hpp"
#include "kernels/dense.hpp"

namespace ambit::batch {

/// A symmetric matrix in borrowed memory, stored as its lower triangle. Its factorisations work in place, where
/// Eigen's would allocate for a large order.
class Symmetric {
public:
    Symmetric(double* cells, std::size_t order) : cells_(cells), order_(order) {}

    std::size_t order() const { return order_; }
    std::span<double> cells() const { return {cells_, detail::triangle(order_)}; }
    /// Up to the diagonal.
    std::span<double> row(std::size_t index) const { return {cells_ + detail::triangle(index), index + 1}; }
    double& operator()(std::size_t i, std::size_t j) const { return row(std::max(i, j))[std::min(i, j)]; }

    void add_outer(double factor, std::span<const double> vector) const { kernels::add_outer(factor, vector, cells_); }
    void multiply(std::span<const double> vector, std::span<double> product) const {
        kernels::multiply_symmetric(cells_, vector, product.data());
    }

    /// By the sweep operator. It must be positive definite; `scratch` has an element per row.
    void invert(std::span<double> scratch) const {
        for (std::size_t k = 0; k < order_; ++k) {
            for (std::size_t i = 0; i < order_; ++i) scratch[i] = (*this)(i, k);
            const double inverse_pivot = 1 / std::max(scratch[k], least_pivot);
            add_outer(-inverse_pivot, scratch.first(order_));
            for (std::size_t i = 0; i < order_; ++i) (*this)(i, k) = scratch[i] * inverse_pivot;
            (*this)(k, k) = -inverse_pivot;
        }
        for (double& cell : cells()) cell = -cell;
    }

    /// By Cholesky's method: afterwards the outer products of the rows sum to what the matrix was.
    void factorise() const {
        for (std::size_t k = order_; k-- > 0;) {
            const double scale = (*this)(k, k) > least_pivot ? 1 / std::sqrt((*this)(k, k)) : 0;
            for (double& cell : row(k)) cell *= scale;
            add_outer(-1, row(k).first(k));
        }
    }

    /// After `factorise`: as the map that takes a point to where the matrix's metric is the Euclidean.
    void write_transposed(const kernels::Block& map) const {
        for (std::size_t i = 0; i < order_; ++i) {
            for (std::size_t j = 0; j <= i; ++j) map[j][i] = static_cast<float>(row(i)[j]);
        }
    }

private:
    static constexpr double least_pivot = 1e-12;

    double* cells_;
    std::size_t order_;
};

}  // namespace ambit::batch
