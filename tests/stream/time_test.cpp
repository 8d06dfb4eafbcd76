// Regimes in time order, forgetting, and streams that go on and on.

#include "support/testing.hpp"

namespace ambit::test {
namespace {

TEST_CASE("regimes that come one after another each get their context") {
    const float sigma = GENERATE(0.0F, 0.1F);
    const Stream stream = Stream(1).regimes({{0}, {10}, {20}}, 1000, sigma);
    const Model model = learned({.channels = 1, .contexts = GENERATE(3U, 0U), .algorithm = EACH_ALGORITHM}, stream);
    CHECK_THAT(first_channels(model), near({0, 10, 20}, 0.02));
    CHECK(total_weight(model) == Approx(3000));
}

TEST_CASE("an idle context keeps its place and its id") {
    const Config config{.channels = 1, .contexts = 2, .algorithm = EACH_ALGORITHM, .half_life = GENERATE(0.0, 1000.0)};
    Model model = learned(config, Stream(1).regimes({{0}, {10}}, 50));
    const ContextId idle = id_at(model, {10});
    const Stream busy = Stream(1).at({0}, 50000);
    for (int i = 0; i < 100; ++i) learn(model, busy);
    model.settle();
    CHECK_THAT(first_channels(model), near({0, 10}, 0.05));
    CHECK(id_at(model, {10}) == idle);
}

TEST_CASE("with one context a lasting change joins it, held samples included") {
    const Stream stream = Stream(1).exactly({0}, 10000).exactly({1}, 100);
    Model model = make({.channels = 1, .contexts = 1, .algorithm = EACH_ALGORITHM, .half_life = 100});
    const std::size_t piece = GENERATE(1, 101, 10100);
    for (std::size_t first = 0; first < stream.size(); first += piece)
        REQUIRE(model.learn(stream.samples().slice(first, piece)));
    model.settle();
    CHECK_THAT(first_channels(model), near({0.5F}, 0.05));
}

TEST_CASE("time stamps set the pace of forgetting") {
    const Stream stream = Stream(1).at({0}, 5000, 1).at({2}, 1000, 1);
    std::vector<double> seconds(stream.size());
    for (std::size_t i = 0; i < seconds.size(); ++i) seconds[i] = 1.7e9 + static_cast<double>(i) / 100;
    Model model = make({.channels = 1, .contexts = 1, .algorithm = EACH_ALGORITHM, .half_life = 10});
    REQUIRE(model.learn(stream.samples().timed(seconds)));
    model.settle();
    CHECK_THAT(first_channels(model), near({1}, 0.08));
}

TEST_CASE("learning goes on after time stamps jump, in either direction") {
    const Stream stream = Stream(1).mixed({{0}, {10}}, 500).mixed({{0.5F}, {10.5F}}, 500);
    const double jump = GENERATE(1e8, 1e300, -1e8);
    std::vector<double> times(stream.size());
    for (std::size_t i = 0; i < times.size(); ++i) times[i] = static_cast<double>(i) + (i < 1000 ? 0 : jump);
    times[5] = missing;
    Model model = make({.channels = 1, .contexts = 2, .algorithm = EACH_ALGORITHM, .half_life = 100});
    CHECK(model.learn(stream.samples().timed(times))->rejected == 1);
    model.settle();
    CHECK(model.invariants_hold());
    CHECK_THAT(first_channels(model), near({0.5F, 10.5F}, 0.05));
}

TEST_CASE("one wild time stamp, or two clocks that disagree, take no time") {
    const Stream stream = Stream(1).regimes({{0}, {10}}, 1000);
    const auto weight_with = [&](auto time_of) {
        std::vector<double> times(stream.size());
        for (std::size_t i = 0; i < times.size(); ++i) times[i] = 1.7e9 + 0.01 * static_cast<double>(i) + time_of(i);
        Model model = make({.channels = 1, .half_life = 100, .expiry = 1000});
        REQUIRE(model.learn(stream.samples().timed(times)));
        model.settle();
        CHECK(model.codebook().contexts().size() == 2);
        return total_weight(model);
    };
    const Approx expected = Approx(weight_with([](std::size_t) { return 0.0; })).epsilon(0.01);
    CHECK(weight_with([](std::size_t i) { return i == 1500 ? -1.7e9 : 0.0; }) == expected);
    CHECK(weight_with([](std::size_t i) { return i == 1500 ? 1e12 : 0.0; }) == expected);
    CHECK(weight_with([](std::size_t i) { return i % 2 == 0 ? 5.0 : 0.0; }) == expected);
}

TEST_CASE("under a half-life, idle regimes keep their ids and the busy one stays whole") {
    const std::vector<Point> centres{{0, 0}, {10, 10}, {20, 20}};
    Model model =
        learned({.channels = 2, .algorithm = EACH_ALGORITHM, .half_life = 500}, Stream(2).mixed(centres, 1000));
    const Stream probes = Stream(2).regimes(centres, 1, 0);
    const std::vector<ContextId> before = ids_of(model, probes);
    learn(model, Stream(2, 2).at(centres[0], 60000));
    model.settle();
    CHECK(ids_of(model, probes) == before);
    CHECK_THAT(first_channels(model), near({0, 10, 20}, 0.05));
}

TEST_CASE("an idle regime that differs in one channel is kept, although the other is pure noise") {
    const Config config{.channels = 2, .contexts = 2, .algorithm = EACH_ALGORITHM, .half_life = 200};
    Model model = learned(config, Stream(2).mixed({{0, 0}, {10, 0}}, 10000));
    const ContextId idle = id_at(model, {10, 0});
    learn(model, Stream(2, 2).at({0, 0}, 20000));
    model.settle();
    CHECK(id_at(model, {10, 0}) == idle);
    CHECK(context_at(model, {10, 0}).centroid[0] == Approx(10).margin(0.1));
}

TEST_CASE("with a half-life the centroids follow a drift and keep their ids") {
    Model model = learned({.channels = 2, .contexts = 2, .algorithm = EACH_ALGORITHM, .half_life = 200},
                          Stream(2).mixed({{0, 0}, {0, 6}}, 200, 1));
    const ContextId lower = id_at(model, {0, 0});
    EventLog log;
    model.set_listener(&log);
    Stream stream(2);
    for (int step = 0; step < 10000; ++step) {
        const float shift = static_cast<float>(step) / 500;
        stream.regimes({{shift, shift}, {shift, 6 + shift}}, 1, 1);
    }
    learn(model, stream);
    CHECK(finds_all(model, {{20, 20}, {20, 26}}, 0.7F));
    CHECK(id_at(model, {20, 20}) == lower);
    CHECK(log.events.empty());
}

TEST_CASE("a context expires only when it has been idle for the expiry") {
    Model model =
        learned({.channels = 1, .algorithm = EACH_ALGORITHM, .expiry = 5000}, Stream(1).regimes({{10}, {0}}, 500));
    const ContextId idle = id_at(model, {10});
    EventLog log;
    model.set_listener(&log);
    learn(model, Stream(1).at({0}, 4000));
    CHECK(log.events.empty());
    learn(model, Stream(1).at({0}, 1500));
    REQUIRE(log.events.size() == 1);
    CHECK(log.events[0].kind == Event::Kind::retired);
    CHECK(log.events[0].id == idle);
    CHECK(model.invariants_hold());
}

TEST_CASE("on an endless ramp the contexts keep covering it, and changes grow ever rarer") {
    constexpr std::size_t block = 100000;
    Model model = make({.channels = 1, .contexts = 8, .algorithm = EACH_ALGORITHM});
    EventLog log;
    model.set_listener(&log);
    std::vector<std::size_t> events;
    Point values(block);
    for (std::size_t first = 0; first < 100 * block; first += block) {
        for (std::size_t i = 0; i < block; ++i) values[i] = static_cast<float>(first + i);
        REQUIRE(model.learn(Samples::packed(values, 1))->outliers == 0);
        events.push_back(log.events.size());
    }
    model.settle();
    CHECK(model.invariants_hold());
    CHECK(events[99] - events[49] <= events[4]);
    Point even(8);
    for (std::size_t j = 0; j < 8; ++j) even[j] = (static_cast<float>(j) + 0.5F) * 1.25e6F;
    CHECK_THAT(first_channels(model), near(even, 4e5));
}

}  // namespace
}  // namespace ambit::test
