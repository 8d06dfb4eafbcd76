// Ids, events and merging.

#include <set>

#include "support/testing.hpp"

namespace ambit::test {
namespace {

TEST_CASE("a new group is one birth with a new id, and the old ids stay") {
    Model model = learned({.channels = 1, .algorithm = EACH_ALGORITHM}, Stream(1).regimes({{0}, {10}}, 1000));
    const ContextId at_zero = id_at(model, {0});
    const ContextId at_ten = id_at(model, {10});
    EventLog log;
    model.set_listener(&log);
    learn(model, Stream(1).at({-10}, 1000));
    model.settle();
    CHECK(id_at(model, {0}) == at_zero);
    CHECK(id_at(model, {10}) == at_ten);
    REQUIRE(log.events.size() == 1);
    CHECK(log.events[0].kind == Event::Kind::born);
    CHECK(log.events[0].id == id_at(model, {-10}));
    CHECK(log.events[0].id > std::max(at_zero, at_ten));
}

TEST_CASE("a regime that comes back after a million samples of another has its old id") {
    const Config config{.channels = 3,
                        .contexts = GENERATE(0U, 2U, 8U),
                        .algorithm = EACH_ALGORITHM,
                        .half_life = GENERATE(0.0, 5000.0)};
    const Stream first = Stream(3).at({0, 0, 0}, 2000);
    Model model = learned(config, first);
    const std::vector<ContextId> old_ids = ids_of(model, first);
    const Stream other = Stream(3).at({10, 10, 10}, 50000);
    for (int i = 0; i < 20; ++i) learn(model, other);
    const Assignment back = *model.learn(Point{0, 0, 0});
    CHECK(std::ranges::count(old_ids, back.id) > 0);
    CHECK_FALSE(back.outlier);
}

TEST_CASE("on a steady stream the events stop") {
    Model model = make({.channels = 4, .contexts = GENERATE(0U, 6U, 16U), .algorithm = EACH_ALGORITHM});
    const std::vector<Point> centres = scattered(6, 4, 20, 7);
    learn(model, Stream(4).mixed(centres, 10000, 1));
    EventLog log;
    model.set_listener(&log);
    learn(model, Stream(4, 2).mixed(centres, 50000, 1));
    CHECK(log.events.empty());
}

TEST_CASE("a context that has come to hold two groups splits, and a surplus one merges") {
    Model model = learned({.channels = 1, .contexts = 3, .scaling = Scaling::none},
                          Stream(1).mixed({{0}, {100}}, 100, 1).at({0}, 2000, 1));
    EventLog log;
    model.set_listener(&log);
    const ContextId parent = id_at(model, {100});
    learn(model, Stream(1).mixed({{98}, {102}}, 2000, 0.1F));
    model.settle();
    REQUIRE(log.events.size() == 3);
    CHECK(log.events[0].kind == Event::Kind::merged);
    CHECK(log.events[0].other == id_at(model, {0}));
    CHECK(log.events[1].kind == Event::Kind::retired);
    CHECK(log.events[1].id == log.events[0].id);
    CHECK(log.events[2].kind == Event::Kind::split);
    CHECK(log.events[2].other == parent);
    CHECK(std::set{id_at(model, {98}), id_at(model, {102})} == std::set{parent, log.events[2].id});
}

TEST_CASE("skip_past keeps ids and versions from recurring") {
    Model model = learned({.channels = 1}, Stream(1).at({0}, 500));
    model.skip_past(1000, 5000);
    CHECK(model.codebook().version() > 5000);
    learn(model, Stream(1).at({10}, 500));
    CHECK(id_at(model, {10}) > 1000);
}

TEST_CASE("merging combines weights and centroids, and maps the old ids") {
    const Config config{.channels = 1, .contexts = 2, .algorithm = EACH_ALGORITHM};
    const float sigma = GENERATE(0.0F, 0.1F);
    Model a = learned(config, Stream(1).regimes({{0}, {10}}, 100, sigma));
    Model b = make(config);
    learn(b, Stream(1, 2).at({11}, 300, sigma).at({1}, 100, sigma));
    const ContextId low = id_at(a, {0});
    const ContextId high = id_at(a, {10});
    std::vector<ContextId> new_ids(2);
    REQUIRE(a.merge(b, new_ids) == Status::ok);
    CHECK(a.invariants_hold());
    CHECK_THAT(first_channels(a), near({0.5F, 10.75F}, 0.02));
    CHECK(context_at(a, {0}).weight == Approx(200));
    CHECK(context_at(a, {10}).weight == Approx(400));
    CHECK(new_ids[b.assign(Point{1})->slot] == low);
    CHECK(new_ids[b.assign(Point{11})->slot] == high);
    CHECK(a.tally().accepted == 600);
}

TEST_CASE("shards that each saw other regimes merge into the model of the whole, scales included") {
    const std::vector<Point> centres = scattered(8, 3, 30, 6);
    const Config config{.channels = 3, .contexts = GENERATE(0U, 8U), .algorithm = EACH_ALGORITHM};
    Model total = make(config);
    for (const Point& centre : centres)
        REQUIRE(total.merge(learned(config, Stream(3).at(centre, 1000, 0.5F))) == Status::ok);
    const Model whole = learned(config, Stream(3).regimes(centres, 1000, 0.5F));
    CHECK(total.codebook().contexts().size() == 8);
    CHECK(finds_all(total, centres, 0.1F));
    for (std::size_t c = 0; c < 3; ++c)
        CHECK(total.codebook().scales()[c] == Approx(whole.codebook().scales()[c]).epsilon(0.01));
}

TEST_CASE("models that do not fit are not merged") {
    Model model = make({.channels = 2});
    std::vector<ContextId> too_few(3);
    CHECK(model.merge(make({.channels = 3})) == Status::incompatible_model);
    CHECK(model.merge(model) == Status::incompatible_model);
    CHECK(model.merge(make({.channels = 2}), too_few) == Status::wrong_shape);
}

}  // namespace
}  // namespace ambit::test
