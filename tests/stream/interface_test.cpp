// Setting a model up, and the forms in which it takes samples and gives results.

#include <numeric>
#include <thread>

#include "ambit/eigen.hpp"

#include "support/testing.hpp"

namespace ambit::test {
namespace {

static_assert(required_bytes({.channels = 16, .contexts = 32}) <= std::size_t{256} * 1024);
static_assert(required_bytes({.channels = 16, .contexts = 32, .algorithm = fuzzy}) <= std::size_t{256} * 1024);
static_assert(required_bytes({.channels = 0}) == 0);

TEST_CASE("a setting out of range is refused by name") {
    const Point scales{1, 0};
    const auto error_of = [](const Config& config) { return Model::create(config).error(); };
    CHECK(error_of({.channels = 0}) == Status::bad_channels);
    CHECK(error_of({.channels = 4097}) == Status::bad_channels);
    CHECK(error_of({.channels = 1, .contexts = 4097}) == Status::bad_contexts);
    CHECK(error_of({.channels = 1, .max_contexts = 0}) == Status::bad_contexts);
    CHECK(error_of({.channels = 1, .fuzziness = missing}) == Status::bad_fuzziness);
    CHECK(error_of({.channels = 2, .scaling = Scaling::given}) == Status::bad_scales);
    CHECK(error_of({.channels = 2, .scaling = Scaling::given, .scales = scales}) == Status::bad_scales);
    CHECK(error_of({.channels = 1, .half_life = -1}) == Status::bad_half_life);
    CHECK(error_of({.channels = 1, .expiry = infinite}) == Status::bad_expiry);
    CHECK(error_of({.channels = 1, .sketch_points = 100}) == Status::bad_sketch_points);
}

TEST_CASE("a model lives in exactly required_bytes of a buffer with any contents") {
    const Config config{.channels = GENERATE(1U, 5U, 37U), .contexts = GENERATE(1U, 7U), .algorithm = EACH_ALGORITHM};
    const std::size_t size = required_bytes(config);
    std::vector<std::byte> buffer(size + 64, std::byte{0xAB});
    CHECK(Model::create(config, std::span(buffer).first(size - 1)).error() == Status::buffer_too_small);
    CHECK(Model::create(config, std::span(buffer).subspan(1)).error() == Status::buffer_misaligned);

    Model model = *Model::create(config, std::span(buffer).subspan(8, size));
    const Stream stream = Stream(config.channels).regimes(scattered(9, config.channels, 50, 3), 300);
    learn(model, stream);
    model.settle();
    CHECK(save(model) == save(learned(config, stream)));
    const auto is_untouched = [](std::byte byte) { return byte == std::byte{0xAB}; };
    CHECK(std::ranges::all_of(std::span(buffer).first(8), is_untouched));
    CHECK(std::ranges::all_of(std::span(buffer).subspan(8 + size), is_untouched));
}

TEST_CASE("a model that has learned nothing is not ready") {
    Model model = make({.channels = 1, .algorithm = EACH_ALGORITHM});
    model.settle();
    CHECK(model.assign(Point{1}).error() == Status::not_ready);
    CHECK(model.assign(Stream(1).at({0}, 5).samples(), {}).error() == Status::not_ready);
    CHECK(model.learn(Point{1}, 0).error() == Status::not_ready);
    CHECK(model.codebook().version() == 0);
}

TEST_CASE("the first distinct samples each get a context, and equal ones share it") {
    const Config config{.channels = 1, .contexts = 3, .algorithm = EACH_ALGORITHM};
    Model model = make(config);
    for (ContextId id = 1; id <= 3; ++id) CHECK(model.learn(Point{10.0F * static_cast<float>(id - 1)})->id == id);
    model.settle();
    CHECK(first_channels(model) == Point{0, 10, 20});
    CHECK(first_channels(learned(config, Stream(1).exactly({0.1F}, 1000))) == Point{0.1F});
}

TEST_CASE("arrays of the wrong size are refused, and nothing changes") {
    Model model = learned({.channels = 2, .contexts = 2}, Stream(2).at({0, 0}, 100));
    const std::vector<std::byte> before = save(model);
    const Point four{1, 2, 3, 4};
    Point three(3);
    const Samples two = Samples::packed(four, 2);
    CHECK(model.learn(three).error() == Status::wrong_shape);
    CHECK(model.learn(Point{1, 2}, 1, three).error() == Status::wrong_shape);
    CHECK(model.learn(Samples::packed(three, 2)).error() == Status::wrong_shape);
    CHECK(model.learn(Samples::packed(four, 4)).error() == Status::wrong_shape);
    CHECK(model.learn(two.weighted(three)).error() == Status::wrong_shape);
    CHECK(model.learn(two, {.distances = three}).error() == Status::wrong_shape);
    CHECK(model.assign(two, {.memberships = three}).error() == Status::wrong_shape);
    CHECK(save(model) == before);
}

TEST_CASE("strided arrays and Eigen views give the same model as packed samples") {
    const Config config{.channels = 3, .contexts = 4, .algorithm = EACH_ALGORITHM};
    const Stream stream = Stream(3).regimes(scattered(4, 3, 20, 3), 700);
    const Model expected = learned(config, stream);
    const auto check = [&](const Samples& samples) {
        Model model = make(config);
        REQUIRE(model.learn(samples));
        model.settle();
        CHECK(save(model) == save(expected));
        std::vector<ContextId> ids(stream.size());
        REQUIRE(model.assign(samples, {.ids = ids}));
        CHECK(ids == ids_of(expected, stream));
    };
    using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const Eigen::Map<const RowMajor> rows(stream.values.data(), 2800, 3);
    const Eigen::MatrixXf column_major = rows;
    const Eigen::MatrixXf sample_per_column = rows.transpose();
    RowMajor wide = RowMajor::Constant(2800, 7, infinite);
    wide.middleCols(2, 3) = rows;
    check(rows_of(rows));
    check(rows_of(column_major));
    check(rows_of(sample_per_column.transpose()));
    check(rows_of(wide.middleCols(2, 3)));
    check({.values = wide.data() + 2, .count = 2800, .channels = 3, .stride = 7});
}

TEST_CASE("a block gets the results that its samples get one by one") {
    const Model model = learned({.channels = 2, .contexts = 3, .algorithm = EACH_ALGORITHM},
                                Stream(2).regimes({{0, 0}, {3, 3}, {9, 0}}, 300, 1));
    const Stream probes = Stream(2).at({4, 1}, 100, 3).exactly({missing, 3}).exactly({1e9F, 0}).at({4, 1}, 100, 20);
    const std::size_t count = probes.size();
    std::vector<Slot> slots(count);
    std::vector<std::uint8_t> outliers(count);
    Point distances(count);
    Point novelties(count);
    Point memberships(3 * count);
    const Tally tally = *model.assign(probes.samples(), {{}, slots, distances, novelties, outliers, memberships});
    CHECK(tally.outliers == static_cast<std::uint64_t>(std::ranges::count(outliers, 1)));
    for (std::size_t i = 0; i < count; ++i) {
        Point alone(3);
        const Assignment found = *model.assign(probes[i], alone);
        REQUIRE(std::tuple(found.slot, found.distance, found.novelty, found.outlier) ==
                std::tuple(slots[i], distances[i], novelties[i], outliers[i] != 0));
        REQUIRE(std::ranges::equal(alone, std::span(memberships).subspan(3 * i, 3)));
        REQUIRE(std::accumulate(alone.begin(), alone.end(), 0.0F) == Approx(1));
        REQUIRE(alone[found.slot] == std::ranges::max(alone));
    }
}

TEST_CASE("assigning changes nothing, also from several threads at once") {
    const Stream stream = Stream(5).regimes(scattered(6, 5, 20, 3), 500);
    const Model model = learned({.channels = 5, .contexts = 6, .algorithm = EACH_ALGORITHM}, stream);
    const std::vector<std::byte> before = save(model);
    std::vector<std::vector<ContextId>> results(4);
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (auto& ids : results) threads.emplace_back([&] { ids = ids_of(model, stream); });
    threads.clear();
    for (const auto& ids : results) CHECK(ids == ids_of(model, stream));
    CHECK(save(model) == before);
}

}  // namespace
}  // namespace ambit::test
