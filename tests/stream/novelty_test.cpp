// Glitches, outliers and new regimes.

#include "support/testing.hpp"

namespace ambit::test {
namespace {

TEST_CASE("one spike changes nothing, wherever it comes") {
    const std::size_t before = GENERATE(0, 10, 40, 500);
    const Stream stream = Stream(1).mixed({{0}, {10}}, before).exactly({1e6F}).mixed({{0}, {10}}, 1000 - before);
    const Model model = learned({.channels = 1, .contexts = GENERATE(2U, 0U), .algorithm = EACH_ALGORITHM}, stream);
    CHECK_THAT(first_channels(model), near({0, 10}, 0.02));
    CHECK(model.codebook().scales()[0] == Approx(5).epsilon(0.01));
    CHECK(total_weight(model) == Approx(2000));
    CHECK(model.assign(Point{1e6F})->outlier);
}

TEST_CASE("a glitch that recurs now and then never becomes a context") {
    Stream stream(2);
    for (int i = 0; i < 100; ++i) stream.mixed({{0, 0}, {10, 10}}, 200).exactly({-9999, 0});
    const Model model = learned({.channels = 2, .algorithm = EACH_ALGORITHM}, stream);
    CHECK_THAT(first_channels(model), near({0, 10}, 0.02));
    CHECK(model.tally().outliers == 100);
}

TEST_CASE("frequent glitches take no context, whether they are one impossible value or scattered") {
    Stream stream = Stream(1).regimes({{0}, {10}}, 5000);
    const bool are_scattered = GENERATE(false, true);
    std::mt19937 random(3);
    std::uniform_real_distribution<float> wild(100, 1000);
    for (std::size_t i = 99; i < stream.size(); i += 70) stream.values[i] = are_scattered ? wild(random) : 65535;
    const Model model = learned({.channels = 1, .contexts = GENERATE(2U, 0U), .algorithm = EACH_ALGORITHM}, stream);
    CHECK_THAT(first_channels(model), near({0, 10}, 0.02));
}

TEST_CASE("nonsense at start-up is unlearned, also beside flags that are seldom set") {
    Stream stream = Stream(3).mixed({{0, 0, 0}, {10, 0, 0}}, 2500);
    for (std::size_t i = 0; i < stream.size(); ++i) {
        if (i < 5) stream.values[3 * i] = -101325;
        stream.values[3 * i + 1] = i % 20 == 7 ? 1 : 0;
        stream.values[3 * i + 2] = i % 20 == 9 ? 1 : 0;
    }
    const Model model = learned({.channels = 3, .contexts = 4, .algorithm = EACH_ALGORITHM}, stream);
    CHECK_THAT(first_channels(model), near({0, 10, 10, 10}, 0.05));
    CHECK(model.codebook().scales()[0] == Approx(5).epsilon(0.01));
}

TEST_CASE("a short burst does not take the place of contexts that stand apart") {
    const Stream stream = Stream(1).mixed({{0}, {10}}, 500).exactly({1e6F}, 20).mixed({{0}, {10}}, 500);
    CHECK_THAT(first_channels(learned({.channels = 1, .contexts = 2, .algorithm = EACH_ALGORITHM}, stream)),
               near({0, 10}, 0.02));
}

TEST_CASE("a sensor that reads nonsense for a while does not silence its channel") {
    const Stream stream = Stream(2).mixed({{0, 0}, {5, 0}}, 5000).at({-9999, 0}, 150).mixed({{0, 0}, {5, 0}}, 5000);
    const Model model = learned({.channels = 2, .contexts = 3, .algorithm = EACH_ALGORITHM}, stream);
    CHECK(finds_all(model, {{0, 0}, {5, 0}, {-9999, 0}}, 0.1F));
    CHECK(model.codebook().scales()[0] == Approx(2.5).epsilon(0.02));
}

TEST_CASE("a channel that is constant at first counts once it moves, and a spike in it does no harm") {
    Stream stream = Stream(2).mixed({{0, 0}, {10, 0}}, 1000).mixed({{0, 1}, {10, 1}}, 1000);
    for (std::size_t i = 0; i < 2000; ++i) stream.values[2 * i + 1] = i == 700 ? 1e6F : 0;
    const Model model = learned({.channels = 2, .contexts = 4, .algorithm = EACH_ALGORITHM}, stream);
    CHECK(finds_all(model, {{0, 0}, {10, 0}, {0, 1}, {10, 1}}, 0.03F));
    CHECK(model.codebook().scales()[1] == Approx(0.505).epsilon(0.02));
}

TEST_CASE("steady Gaussian data is hardly ever flagged") {
    const std::uint32_t channels = GENERATE(1, 2, 16);
    const Stream stream = Stream(channels).mixed(scattered(4, channels, 40, 6), 5000, 1);
    const Model model =
        learned({.channels = channels, .contexts = GENERATE(0U, 4U, 32U), .algorithm = EACH_ALGORITHM}, stream);
    CHECK(model.tally().outliers < stream.size() / 200);
}

TEST_CASE("novelty is about 1 in a tight context and in a wide one") {
    const Stream tight = Stream(4).at({0, 0, 0, 0}, 1000, 0.05F);
    const Stream wide = Stream(4).at({30, 30, 30, 30}, 1000, 2);
    Model model = learned({.channels = 4, .contexts = 2, .algorithm = EACH_ALGORITHM}, tight);
    learn(model, wide);
    model.settle();
    for (const Stream* stream : {&tight, &wide}) {
        Point novelties(1000);
        REQUIRE(model.assign(stream->samples(), {.novelties = novelties}));
        std::ranges::sort(novelties);
        CHECK(novelties[500] == Approx(0.92).margin(0.1));
    }
}

TEST_CASE("novelty tells a sample between contexts from one far from all") {
    const Model model =
        learned({.channels = 1, .contexts = 2, .algorithm = fuzzy}, Stream(1).regimes({{0}, {10}}, 500));
    Point memberships(2);
    const float between = model.assign(Point{5}, memberships)->novelty;
    CHECK_THAT(memberships, near({0.5F, 0.5F}, 0.02));
    const float far = model.assign(Point{1e6F}, memberships)->novelty;
    CHECK_THAT(memberships, near({0.5F, 0.5F}, 0.02));
    CHECK(far > 1e4 * between);
}

TEST_CASE("a new regime ten radii away has its own context within 100 samples") {
    const std::uint32_t channels = GENERATE(1, 3, 16);
    const std::size_t age = GENERATE(1000, 100000);
    Model model = make({.channels = channels, .contexts = GENERATE(0U, 8U), .algorithm = EACH_ALGORITHM});
    const Point old_place(channels, 0);
    const Point new_place(channels, 10);
    learn(model, Stream(channels).at(old_place, age, 1));
    learn(model, Stream(channels, 2).at(new_place, 100, 1));
    CHECK(id_at(model, new_place) != id_at(model, old_place));
    CHECK(finds_all(model, {new_place}, 1.5F));
}

TEST_CASE("a machine that starts to shake around the same mean is learned, not flagged for good") {
    Model model = make({.channels = 3, .contexts = GENERATE(0U, 1U, 4U), .algorithm = EACH_ALGORITHM});
    learn(model, Stream(3).at({0, 0, 0}, 50000, 0.01F).at({0, 0, 0}, 3000, 5));
    CHECK(model.learn(Stream(3, 2).at({0, 0, 0}, 1000, 5).samples())->outliers < 10);
}

TEST_CASE("a rare regime keeps its context beside one that is wide in other channels") {
    Stream common = Stream(3).at({0, 0, 0}, 49000, 1).at({40, 0, 0}, 1000, 1);
    const Stream widths = Stream(1, 2).at({0}, 1000, 8);
    for (std::size_t i = 0; i < 1000; ++i) common.values[3 * (49000 + i) + 1] = widths.values[i];
    Model model = make({.channels = 3, .contexts = 3, .scaling = Scaling::none});
    for (int i = 0; i < 60; ++i) learn(model, common);
    Stream rare = Stream(3).at({40, 0, 26}, 200, 1);
    for (std::size_t i = 0; i < 200; ++i) rare.values[3 * i + 1] = widths.values[i];
    learn(model, rare);
    learn(model, common);
    model.settle();
    CHECK(finds_all(model, {{40, 0, 26}}, 2));
}

TEST_CASE("a rare regime keeps its context, although dropping it would lower the error") {
    Model model = make({.channels = 4, .contexts = 8, .algorithm = EACH_ALGORITHM, .scaling = Scaling::none});
    const Stream common = Stream(4).at({0, 0, 0, 0}, 50000, 1);
    for (int i = 0; i < 40; ++i) learn(model, common);
    learn(model, Stream(4).at({12, 0, 0, 0}, 100, 0.5F));
    for (int i = 0; i < 4; ++i) learn(model, common);
    model.settle();
    CHECK(finds_all(model, {{12, 0, 0, 0}}, 0.5F));
}

}  // namespace
}  // namespace ambit::test
