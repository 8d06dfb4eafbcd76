// Offsets, units, weights and bad values.

#include "support/testing.hpp"

namespace ambit::test {
namespace {

Stream transformed(Stream stream, const Point& factors, float offset = 0) {
    for (std::size_t i = 0; i < stream.values.size(); ++i)
        stream.values[i] = stream.values[i] * factors[i % factors.size()] + offset;
    return stream;
}

TEST_CASE("an offset of 1e5 changes no partition") {
    const Config config{.channels = 1,
                        .contexts = 2,
                        .algorithm = EACH_ALGORITHM,
                        .scaling = GENERATE(Scaling::standard, Scaling::none)};
    const Stream plain = Stream(1).regimes({{0}, {1}}, 1000);
    const Stream pressure = transformed(plain, {1}, 101325);
    const Model model = learned(config, pressure);
    CHECK(same_partition(ids_of(model, pressure), ids_of(learned(config, plain), plain)));
    CHECK(std::abs(first_channels(model)[0] - 101325) < 0.02);
    CHECK(std::abs(first_channels(model)[1] - 101326) < 0.02);
}

TEST_CASE("units change no partition") {
    const Config config{.channels = 2, .contexts = 2, .algorithm = EACH_ALGORITHM};
    const Stream plain = Stream(2).regimes({{0, 0}, {10, 10}}, 500);
    std::vector<ContextId> truth(1000, 1);
    std::fill_n(truth.begin(), 500, 2);
    for (const Point& factors : {Point{1e-20F}, {1e-6F}, {1}, {1e6F}, {9e13F}, {1, 1000}}) {
        const Stream stream = transformed(plain, factors);
        CHECK(same_partition(ids_of(learned(config, stream), stream), truth));
    }
}

TEST_CASE("a heavy context still counts light samples") {
    const float heavy = GENERATE(0x1p24F, 0x1p40F);
    Model model = make({.channels = 1, .contexts = 8, .algorithm = EACH_ALGORITHM});
    REQUIRE(model.learn(Point{5}, heavy));
    learn(model, Stream(1).exactly({5}, 1000));
    model.settle();
    CHECK(total_weight(model) == double{heavy} + 1000);
    CHECK(first_channels(model) == Point{5});
}

TEST_CASE("a sample with an infinite or huge value is rejected and counted, and the rest are learned") {
    const float bad = GENERATE(as<float>{}, infinite, -infinite, 3e38F, 1.1e15F);
    const Stream stream = Stream(2).mixed({{0, 0}, {10, 10}}, 100).exactly({1, bad}).mixed({{0, 0}, {10, 10}}, 100);
    Model model = make({.channels = 2, .contexts = 2, .algorithm = EACH_ALGORITHM});
    std::vector<ContextId> ids(stream.size());
    const Tally tally = *model.learn(stream.samples(), {.ids = ids});
    CHECK(tally.rejected == 1);
    CHECK(tally.accepted == 400);
    CHECK(std::ranges::count(ids, no_context) == 1);
    CHECK(ids[200] == no_context);
    CHECK(model.assign(stream.samples(), {})->rejected == 1);
    model.settle();
    CHECK(total_weight(model) == 400);
    CHECK(finds_all(model, {{0, 0}, {10, 10}}, 0.05F));
}

TEST_CASE("a sample is assigned by the channels that it has") {
    Model model = learned({.channels = 2, .contexts = 2, .algorithm = EACH_ALGORITHM},
                          Stream(2).regimes({{0, 0}, {10, 10}}, 200));
    CHECK(id_at(model, {missing, 9}) == id_at(model, {10, 10}));
    CHECK(model.learn(Point{missing, 9})->id == id_at(model, {10, 10}));
    CHECK(model.learn(Point{missing, missing}).error() == Status::bad_sample);
    CHECK(model.assign(Point{missing, missing}).error() == Status::bad_sample);
    CHECK(model.tally().rejected == 1);
}

TEST_CASE("samples are learned by the channels that they have") {
    const std::vector<Point> centres{{100, 100, 101325}, {110, 105, 101300}, {105, 120, 101350}};
    Stream stream = Stream(3).regimes(centres, 3000, 0.5F);
    std::mt19937 random(5);
    SECTION("a fifth of all values are missing") {
        for (float& value : stream.values) value = random() % 5 == 0 ? missing : value;
    }
    SECTION("a slow sensor starts late, and then reports with every twentieth sample") {
        for (std::size_t i = 0; i < stream.size(); ++i) {
            if (i < 500 || i % 20 != 0) stream.values[3 * i + 2] = missing;
        }
    }
    const Model model = learned({.channels = 3, .contexts = 3, .algorithm = EACH_ALGORITHM}, stream);
    CHECK(finds_all(model, centres, 0.6F));
    CHECK(model.tally().outliers < 90);
}

TEST_CASE("stand-ins for missing values make no context of their own") {
    const std::vector<Point> centres{{0, 0, 0}, {10, 10, 10}, {20, 20, 20}};
    const unsigned seed = GENERATE(1, 2, 3, 4);
    Stream stream = Stream(3, seed).mixed(centres, 2000);
    std::mt19937 random(seed);
    const int pattern = GENERATE(0, 1, 2);
    for (std::size_t i = 0; i < stream.size(); ++i) {
        if (pattern == 0 ? i < 100 : pattern == 1 && i % 10 != 0) stream.values[3 * i + 1] = missing;
        if (pattern == 2) stream.values[3 * i + random() % 3] = missing;
    }
    const Model model = learned({.channels = 3, .contexts = GENERATE(0U, 3U), .algorithm = EACH_ALGORITHM}, stream);
    CAPTURE(seed, pattern, model.config().contexts);
    CHECK(model.codebook().contexts().size() == 3);
    CHECK(finds_all(model, centres, 0.3F));
}

TEST_CASE("a weight that all samples share changes nothing") {
    const Stream stream = Stream(1, GENERATE(1, 2, 3)).mixed({{0}, {10}}, 1500);
    Model model = make({.channels = 1, .algorithm = EACH_ALGORITHM});
    const Point weights(stream.size(), GENERATE(0.01F, 100.0F));
    REQUIRE(model.learn(stream.samples().weighted(weights)));
    model.settle();
    CHECK_THAT(first_channels(model), near({0, 10}, 0.02));
}

TEST_CASE("a channel that is never present is ignored") {
    const Model model =
        learned({.channels = 2, .algorithm = EACH_ALGORITHM}, Stream(2).regimes({{0, missing}, {10, missing}}, 500));
    CHECK_THAT(first_channels(model), near({0, 10}, 0.05));
    CHECK(model.codebook().scales()[1] == infinite);
    CHECK_FALSE(model.assign(Point{10, 12345})->outlier);
}

TEST_CASE("weights count") {
    const Algorithm algorithm = EACH_ALGORITHM;
    Model two = make({.channels = 1, .contexts = 2, .algorithm = algorithm});
    const Point values{500, 2, 6};
    const Point weights{0, 1, 1};
    CHECK(two.learn(Samples::packed(values, 1).weighted(weights))->accepted == 3);
    two.settle();
    CHECK(first_channels(two) == Point{2, 6});

    Model one = make({.channels = 1, .contexts = 1, .algorithm = algorithm});
    REQUIRE(one.learn(Point{0}, 1));
    REQUIRE(one.learn(Point{10}, 9));
    one.settle();
    CHECK_THAT(first_channels(one), near({9}, 1e-5));
    for (const float bad : {-1.0F, missing, infinite}) CHECK(one.learn(Point{9}, bad).error() == Status::bad_weight);
    CHECK(total_weight(one) == 10);
}

TEST_CASE("the scales are the channels' standard deviations") {
    const Stream stream = Stream(2).regimes({{0, 300}, {8, 300}}, 20000, 3);
    const Model model = learned({.channels = 2, .contexts = 4, .algorithm = EACH_ALGORITHM}, stream);
    CHECK(model.codebook().scales()[0] == Approx(5).epsilon(0.03));
    CHECK(model.codebook().scales()[1] == Approx(3).epsilon(0.03));
}

TEST_CASE("given scales decide which channel matters") {
    const Stream stream = Stream(2).mixed({{0, 0}, {0, 10}, {10, 0}, {10, 10}}, 200);
    const Point scales{1, 100};
    const Model model = learned({.channels = 2, .contexts = 2, .scaling = Scaling::given, .scales = scales}, stream);
    CHECK(finds_all(model, {{0, 5}, {10, 5}}, 0.1F));
    CHECK(model.assign(Point{3, 405})->distance == Approx(5).margin(0.05));
}

Point memberships_at(float fuzziness, float value) {
    const Model model = learned({.channels = 1, .contexts = 2, .algorithm = fuzzy, .fuzziness = fuzziness},
                                Stream(1).exactly({0}).exactly({10}));
    Point memberships(2);
    REQUIRE(model.assign(Point{value}, memberships));
    return memberships;
}

TEST_CASE("memberships follow the formula of fuzzy c-means") {
    CHECK(memberships_at(2, 0) == Point{1, 0});
    CHECK_THAT(memberships_at(2, 2), near({16.0F / 17, 1.0F / 17}, 1e-6));
    CHECK(memberships_at(1.0001F, 0.1F) == Point{1, 0});
    CHECK(Model::create({.channels = 1, .algorithm = fuzzy, .fuzziness = 0.8F}).error() == Status::bad_fuzziness);
}

TEST_CASE("fuzzy centroids are the fixed point of fuzzy c-means, not the means") {
    const Stream stream = Stream(1).mixed({{0}, {2}}, 10000, 1);
    double centres[2] = {0, 2};
    for (int pass = 0; pass < 60; ++pass) {
        double sums[2] = {};
        double masses[2] = {};
        for (const double x : stream.values) {
            const double distances[2] = {std::pow(x - centres[0], 2), std::pow(x - centres[1], 2)};
            for (int j = 0; j < 2; ++j) {
                const double strength = std::pow(distances[1 - j] / (distances[0] + distances[1]), 2);
                sums[j] += strength * x;
                masses[j] += strength;
            }
        }
        for (int j = 0; j < 2; ++j) centres[j] = sums[j] / masses[j];
    }
    const Point found =
        first_channels(learned({.channels = 1, .contexts = 2, .algorithm = fuzzy, .fuzziness = 2}, stream));
    const Point means = first_channels(learned({.channels = 1, .contexts = 2}, stream));
    const double span = centres[1] - centres[0];
    CHECK(found[1] - found[0] == Approx(span).margin(0.015));
    CHECK(means[1] - means[0] != Approx(span).margin(0.03));
}

}  // namespace
}  // namespace ambit::test
