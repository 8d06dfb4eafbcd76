// Swap search and the census, as the stream model uses them.

#include "support/testing.hpp"

namespace ambit::test {
namespace {

TEST_CASE("no cluster is missed, in any order") {
    const unsigned seed = GENERATE(1, 2, 3);
    const std::vector<Point> centres = scattered(40, 2, 60, 6, seed);
    const Stream stream =
        GENERATE(true, false) ? Stream(2, seed).regimes(centres, 150, 1) : Stream(2, seed).mixed(centres, 150, 1);
    CHECK(finds_all(learned({.channels = 2, .contexts = 40, .algorithm = EACH_ALGORITHM, .seed = seed}, stream),
                    centres, 0.5F));
}

TEST_CASE("small clusters are found beside large ones") {
    const std::vector<Point> large{{0, 0}, {10, 0}, {5, 9}};
    const std::vector<Point> small{{60, 0}, {85, 0}, {60, 25}, {85, 25}};
    const Stream stream = Stream(2).regimes(large, 2000, 1).regimes(small, 100, 2.5F);
    const Model model = learned(
        {.channels = 2, .contexts = GENERATE(7U, 0U), .algorithm = EACH_ALGORITHM, .scaling = Scaling::none}, stream);
    CHECK(model.codebook().contexts().size() == 7);
    CHECK(finds_all(model, large, 0.2F));
    CHECK(finds_all(model, small, 1));
}

TEST_CASE("centroids do not collapse to the mean in many channels") {
    const std::vector<Point> centres = scattered(25, 50, 200, 0);
    const Stream stream = GENERATE(true, false) ? Stream(50).regimes(centres, 40, 2) : Stream(50).mixed(centres, 40, 2);
    CHECK(finds_all(learned({.channels = 50, .contexts = 25, .algorithm = EACH_ALGORITHM}, stream), centres, 2));
}

TEST_CASE("a context that holds many groups is broken up while the stream goes on") {
    const std::vector<Point> centres = scattered(96, 96, 3.5F, 0);
    Stream stream(96);
    std::mt19937 random(1);
    for (int i = 0; i < 30000; ++i) stream.at(centres[random() % 96], 1, 1);
    Model model = make({.channels = 96, .contexts = 96});
    learn(model, stream);
    const auto contexts = model.codebook().contexts();
    CHECK(std::ranges::max(contexts, {}, &Context::weight).weight < 5 * total_weight(model) / 96);
}

TEST_CASE("without a number of contexts, separated groups are counted") {
    const std::uint32_t channels = GENERATE(2, 5, 64);
    const std::size_t groups = GENERATE(1, 2, 3, 7, 20);
    const bool is_in_order = GENERATE(true, false);
    CAPTURE(channels, groups, is_in_order);
    const std::vector<Point> centres = scattered(groups, channels, channels == 2 ? 100 : 30, 10);
    const Stream stream =
        is_in_order ? Stream(channels).regimes(centres, 200, 1) : Stream(channels).mixed(centres, 200, 1);
    const Model model = learned({.channels = channels, .algorithm = EACH_ALGORITHM}, stream);
    CHECK(model.codebook().contexts().size() == groups);
    CHECK(finds_all(model, centres, 0.5F));
}

TEST_CASE("long thin groups are counted as groups, not cut into pieces") {
    Stream stream = Stream(6).regimes(scattered(3, 6, 100, 50), 1000, 0.3F);
    const Stream along = Stream(1, 9).at({0}, 3000, 2);
    for (std::size_t i = 0; i < stream.values.size(); ++i) stream.values[i] += along.values[i / 6];
    CHECK(learned({.channels = 6}, stream).codebook().contexts().size() == 3);
}

TEST_CASE("the steps of a coarse sensor are not counted as groups") {
    const std::uint32_t channels = GENERATE(1, 2, 3);
    Stream stream = Stream(channels).mixed({Point(channels, 0), Point(channels, 100)}, 3000, 1);
    for (float& value : stream.values) value = std::round(value);
    CHECK_THAT(first_channels(learned({.channels = channels}, stream)), near({0, 100}, 0.1));
}

TEST_CASE("the number of contexts stays within max_contexts") {
    const Model model = learned({.channels = 2, .max_contexts = 5}, Stream(2).regimes(scattered(12, 2, 100, 10), 200));
    CHECK(model.codebook().contexts().size() == 5);
}

}  // namespace
}  // namespace ambit::test
