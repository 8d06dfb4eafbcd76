// The dense kernels on every target, against plain double-precision loops.

#include <numeric>

#include "batch/symmetric.hpp"
#include "kernels/rows.hpp"
#include "support/targets.hpp"

namespace ambit::kernels {
namespace {

template <class T>
std::vector<T> noise(std::size_t count) {
    static std::mt19937 random(1);
    std::vector<T> values(count);
    for (T& value : values) value = std::uniform_real_distribution<T>(-1, 1)(random);
    return values;
}

template <class Check>
void for_each_target_and_size(Check check) {
    test::for_each_target([&] {
        for (const std::size_t size : {1, 2, 7, 16, 17, 50, 83}) {
            INFO("size " << size);
            check(size, detail::in_whole_vectors(size));
        }
    });
}

TEST_CASE("rows are combined, and columns measured") {
    for_each_target_and_size([](std::size_t size, std::size_t pitch) {
        std::vector<float> cells = noise<float>(size * pitch);
        const Block block{cells.data(), size, pitch};
        for (std::size_t row = 0; row < size; ++row) std::fill_n(block[row], row, 0.0F);
        const std::vector<float> numbers = noise<float>(size);
        std::vector<float> whole(pitch), triangular(pitch), distances(pitch);
        combine_rows(block, numbers.data(), false, whole.data());
        combine_rows(block, numbers.data(), true, triangular.data());
        measure_columns(block, size, numbers.data(), distances.data());
        CHECK(whole == triangular);
        for (std::size_t column = 0; column < size; ++column) {
            double sum = 0;
            double distance = 0;
            for (std::size_t row = 0; row < size; ++row) {
                sum += double{numbers[row]} * block[row][column];
                distance += std::pow(double{numbers[row]} - block[row][column], 2);
            }
            REQUIRE(whole[column] == Approx(sum).margin(1e-4));
            REQUIRE(distances[column] == Approx(distance).margin(1e-4));
        }
    });
}

TEST_CASE("a tile is measured to boxes and ellipsoids, and gives its scatter and pair costs") {
    for_each_target_and_size([](std::size_t size, std::size_t /*pitch*/) {
        const std::size_t columns = std::min(size, tile_rows);
        std::vector<float> cells = noise<float>(size * tile_rows);
        const Block tile{cells.data(), size, tile_rows};
        const std::vector<float> centre = noise<float>(size), highs(size, 1),
                                 factor = noise<float>(detail::triangle(size));
        std::vector<float> weights = noise<float>(columns), to_box(tile_rows), to_ellipsoid(tile_rows),
                           classes(tile_rows), pairs(2 * detail::column_pitch);
        weights.resize(tile_rows);
        for (std::size_t i = 0; i < tile_rows; ++i) classes[i] = static_cast<float>(i % 3) - 1;
        std::vector<double> scatter(factor.size());
        measure_to_box(tile, columns, centre.data(), highs.data(), to_box.data());
        measure_to_ellipsoid(tile, columns, centre.data(), factor.data(), to_ellipsoid.data());
        add_scatter(tile, columns, centre.data(), weights.data(), scatter.data());
        add_pair_costs({2, 3, 0.1F, 0.2F}, columns, to_box.data(), classes.data(), 1, std::array{1.0F, 0.5F},
                       pairs.data());
        for (std::size_t i = 0; i < columns; ++i) {
            double box = 0;
            double ellipsoid = 0;
            for (std::size_t row = 0, cell = 0; row < size; ++row) {
                double image = 0;
                for (std::size_t other = 0; other <= row; ++other, ++cell) {
                    image += factor[cell] * (tile[other][i] - centre[other]);
                    scatter[cell] -= weights[i] * (tile[row][i] - centre[row]) * (tile[other][i] - centre[other]);
                }
                box += std::max(0.0F, centre[row] - tile[row][i]);
                ellipsoid += image * image;
            }
            const double pair = classes[i] < 0    ? 0
                                : classes[i] == 1 ? 2 * (1 - std::exp(-0.1 * box))
                                                  : 3 * std::exp(-0.2 * box);
            REQUIRE(to_box[i] == Approx(box).margin(1e-4));
            REQUIRE(to_ellipsoid[i] == Approx(ellipsoid).epsilon(1e-4).margin(1e-5));
            REQUIRE(pairs[detail::column_pitch + i] == Approx(pair / 2).margin(1e-5));
        }
        CHECK(std::ranges::all_of(scatter, [](double rest) { return std::abs(rest) < 1e-4; }));
    });
}

TEST_CASE("shares follow their formula, however far the sample is") {
    for_each_target_and_size([](std::size_t size, std::size_t pitch) {
        std::vector<float> distances = noise<float>(pitch), weights = noise<float>(pitch), shares(pitch);
        for (float& distance : distances) distance = 5000 + 30 * distance;
        share_out(size, distances.data(), weights.data(), 0.4F, shares.data());
        const auto exact = [&](std::size_t i) { return (weights[i] + 1.0) * std::exp(-0.4 * (distances[i] - 5000)); };
        double total = 0;
        for (std::size_t i = 0; i < size; ++i) total += exact(i);
        for (std::size_t i = 0; i < size; ++i) REQUIRE(shares[i] == Approx(exact(i) / total).margin(1e-5));
    });
}

TEST_CASE("rows become orthonormal, and one that adds nothing is refused") {
    for_each_target_and_size([](std::size_t /*size*/, std::size_t pitch) {
        std::vector<float> cells = noise<float>(4 * pitch);
        Block basis{cells.data(), 0, pitch};
        std::copy_n(basis[1], pitch, basis[3]);
        for (; basis.rows < 3; ++basis.rows) REQUIRE(orthonormalise(basis, basis[basis.rows]));
        CHECK_FALSE(orthonormalise(basis, basis[3]));
        for (std::size_t a = 0; a < 3; ++a) {
            for (std::size_t b = 0; b < 3; ++b)
                CHECK(std::inner_product(basis[a], basis[a] + pitch, basis[b], 0.0) == Approx(a == b).margin(1e-5));
        }
    });
}

TEST_CASE("a symmetric matrix times its inverse changes nothing, and its factor gives it back") {
    for_each_target_and_size([](std::size_t size, std::size_t /*pitch*/) {
        std::vector<double> cells(detail::triangle(size));
        const batch::Symmetric matrix(cells.data(), size);
        for (std::size_t i = 0; i < size + 2; ++i) matrix.add_outer(0.5, noise<double>(size));
        std::vector<double> inverse = cells, factor = cells, product(size), back(size);
        batch::Symmetric(inverse.data(), size).invert(product);
        const batch::Symmetric root(factor.data(), size);
        root.factorise();

        const std::vector<double> vector = noise<double>(size);
        matrix.multiply(vector, product);
        batch::Symmetric(inverse.data(), size).multiply(product, back);
        for (std::size_t i = 0; i < size; ++i) {
            double plain_product = 0;
            double rebuilt = 0;
            for (std::size_t j = 0; j < size; ++j) plain_product += matrix(i, j) * vector[j];
            for (std::size_t k = i; k < size; ++k) rebuilt += root(k, i) * root(k, i / 2);
            REQUIRE(product[i] == Approx(plain_product).margin(1e-9));
            REQUIRE(back[i] == Approx(vector[i]).margin(1e-7));
            REQUIRE(rebuilt == Approx(matrix(i, i / 2)).margin(1e-9));
        }
    });
}

}  // namespace
}  // namespace ambit::kernels
