// Labels, experts and routing, through the client library and a real daemon.

#include <map>
#include <numeric>
#include <set>

#include "ambit/client/publisher.hpp"
#include "ambit/client/router.hpp"
#include "support/daemon.hpp"
#include "support/lessons.hpp"
#include "support/testing.hpp"

namespace ambit::client {
namespace {

using namespace std::chrono_literals;
using test::Daemon;

void catch_up(Router& router, const Daemon& daemon) {
    const v1::Codebook latest = daemon.status().model();
    for (int tries = 0;
         router.codebook().version() != latest.version() || router.codebook().lineage() != latest.lineage(); ++tries) {
        REQUIRE(tries < 200);
        router.update(100ms);
    }
}

TEST_CASE("a router assigns by the daemon's method, where centroids are not enough") {
    std::vector<ContextId> routed;
    const auto make_handler = [&](const Event& birth) {
        return Router::Handler{[&, id = birth.id](const Router::Delivery& /*delivery*/) { routed.push_back(id); }};
    };
    Daemon daemon;
    Router router(daemon.endpoints(), {make_handler});
    daemon.start("--algorithm=gk");
    const test::Stream stream = test::Stream(3).mixed(test::scattered(4, 3, 40, 8), 400, 1);
    Publisher(daemon.endpoints(), {.source = "pump"}).send(stream.samples());
    catch_up(router, daemon);
    REQUIRE_FALSE(router.codebook().geometry().empty());

    Model model = test::make({.channels = 3, .algorithm = gustafson_kessel});
    test::learn(model, stream);
    REQUIRE(router.route(stream.samples()));
    CHECK(routed == test::ids_of(model, stream));
}

TEST_CASE("a pinned router is told of another codebook, and goes on with its own") {
    Daemon daemon;
    daemon.start("--contexts=2");
    Publisher publisher(daemon.endpoints(), {.source = "pump"});
    publisher.send(test::Stream(1).mixed({{0}, {10}}, 200).samples());
    publisher.flush();
    const v1::Codebook frozen = request(daemon.endpoints(), v1::Request::FREEZE).model();
    std::vector<bool> changes;
    const auto note = [&](bool differs, const v1::Codebook& /*daemons*/) { changes.push_back(differs); };
    Router router(daemon.endpoints(), {}, Router::Pin{frozen.fingerprint(), note});
    const auto wait_for_change = [&] {
        const std::size_t before = changes.size();
        for (int tries = 0; tries < 200 && changes.size() == before; ++tries) router.update(100ms);
    };
    catch_up(router, daemon);
    const ContextId high = router.route(test::Point{10})->id;
    v1::Request load;
    load.set_verb(v1::Request::LOAD);
    load.set_snapshot(request(daemon.endpoints(), v1::Request::MODEL).snapshot());

    request(daemon.endpoints(), v1::Request::RESUME);
    publisher.send(test::Stream(1).at({500}, 2000).samples());
    publisher.flush();
    wait_for_change();
    CHECK(router.route(test::Point{500})->outlier);
    request(daemon.endpoints(), load);
    wait_for_change();
    CHECK(changes == std::vector{true, false});
    CHECK((router.route(test::Point{10})->id == high && router.codebook().fingerprint() == frozen.fingerprint()));

    Router stranger(daemon.endpoints(), {}, Router::Pin{1, note});
    for (int tries = 0; tries < 200 && changes.size() == 2; ++tries) stranger.update(100ms);
    CHECK((changes.back() && stranger.route(test::Point{10}).error() == Status::not_ready));
}

TEST_CASE("a router assigns as the daemon's model does, and its handlers come and go with the contexts") {
    std::set<ContextId> live;
    std::vector<Event> events;
    std::vector<ContextId> routed;
    const auto make_handler = [&](const Event& birth) {
        REQUIRE(live.insert(birth.id).second);
        return Router::Handler{[&, id = birth.id](const Router::Delivery& /*delivery*/) { routed.push_back(id); },
                               [&, id = birth.id](const Event& event) {
                                   if (event.kind == Event::Kind::retired) live.erase(id);
                               }};
    };
    Daemon daemon;
    Router router(daemon.endpoints(),
                  {make_handler, {.on_event = [&](const Event& event) { events.push_back(event); }}});
    CHECK(router.route(test::Point{0, 0, 0}).error() == Status::not_ready);
    daemon.start("--contexts=4");
    catch_up(router, daemon);

    const test::Stream stream = test::Stream(3).regimes(test::scattered(7, 3, 40, 8), 400, 1);
    Publisher(daemon.endpoints(), {.source = "pump"}).send(stream.samples());
    catch_up(router, daemon);
    Model model = test::make({.channels = 3, .contexts = 4});
    test::EventLog log;
    model.set_listener(&log);
    test::learn(model, stream);
    CHECK(std::ranges::equal(events, log.events, [](const Event& a, const Event& b) {
        return std::tie(a.kind, a.id, a.slot, a.other) == std::tie(b.kind, b.id, b.slot, b.other);
    }));

    // It needs the daemon for changes alone.
    daemon.stop();
    REQUIRE(router.route(stream.samples()));
    CHECK(routed == test::ids_of(model, stream));

    // While it is not connected, it misses events.
    daemon.start("--contexts=4");
    Publisher(daemon.endpoints(), {.source = "pump"})
        .send(test::Stream(3).regimes({{90, 0, 0}, {0, 90, 0}}, 200).samples());
    catch_up(router, daemon);
    std::set<ContextId> listed;
    for (const v1::Context& context : router.codebook().contexts()) listed.insert(context.id());
    CHECK(live == listed);

    daemon.stop();
    daemon.forget();
    daemon.start();
    catch_up(router, daemon);
    CHECK(live.empty());
}

TEST_CASE("predictions are those of a linked model, and each context's samples are on its topic") {
    const test::Lessons lessons = test::with_regional_experts(test::crossed(1500).at({0, 1e4F}, 1, "good"));
    Daemon daemon;
    daemon.start("--contexts=2");
    test::Point probabilities;
    std::map<std::uint64_t, ContextId> contexts;
    const auto on_samples = [&](const v1::ContextSamples& message) {
        for (int i = 0; i < message.indices_size(); ++i) {
            const std::uint64_t index = message.indices(i);
            REQUIRE(contexts.emplace(index, message.context()).second);
            REQUIRE(message.batch().values(2 * i + 1) == lessons.stream[index][1]);
            REQUIRE(message.batch().labels(i) == lessons.labels[index]);
            REQUIRE(message.batch().scores(4 * i + 3) == lessons.scores[4 * index + 3]);
        }
    };
    const auto on_predictions = [&](const v1::Predictions& message) {
        probabilities.assign(message.probabilities().begin(), message.probabilities().end());
    };
    Subscriber subscriber(daemon.endpoints(), {.on_predictions = on_predictions, .on_samples = on_samples});
    while (!subscriber.is_connected()) REQUIRE(subscriber.poll(20s));
    Publisher publisher(daemon.endpoints(), {.source = "pump"});
    publisher.send(lessons.samples().slice(0, 1000));
    publisher.send(lessons.samples().slice(1000, 501));
    while (contexts.size() < 1501) REQUIRE(subscriber.poll(20s));

    Model model = test::make({.channels = 2, .contexts = 2, .fusion = FusionConfig{.experts = 2}});
    std::vector<ContextId> ids(1501);
    REQUIRE(model.learn(lessons.samples().slice(0, 1000), {.ids = std::span(ids).first(1000)}));
    CHECK(probabilities == test::probabilities_of(model, lessons.samples().slice(1000, 501)));
    REQUIRE(model.learn(lessons.samples().slice(1000, 501), {.ids = std::span(ids).last(501)}));
    for (std::size_t i = 100; i < 1500; ++i) REQUIRE(contexts[i] == ids[i]);
    CHECK(contexts[1500] == no_context);
    CHECK(subscriber.missed() == 0);
}

TEST_CASE("late labels find their samples and scores within the window, and the rest are counted") {
    const test::Lessons lessons = test::with_regional_experts(test::crossed(1000));
    std::vector<std::uint64_t> indices(1000);
    std::iota(indices.begin(), indices.end(), 0);
    Daemon daemon;
    daemon.start("--label-window=600");
    Publisher sensor(daemon.endpoints(), {.source = "pump"});
    sensor.send(lessons.samples().labelled({}));

    Publisher inspector(daemon.endpoints(), {.source = "pump"});
    const bool is_own = GENERATE(false, true);
    if (!is_own) sensor.flush();
    Publisher& labeller = is_own ? sensor : inspector;
    labeller.label(900, "");
    labeller.label(indices, lessons.labels);
    labeller.label(999, "good");
    const Publisher::Receipt receipt = labeller.flush();
    CHECK(std::pair(receipt.labels, receipt.unused_labels) == std::pair<std::uint64_t, std::uint64_t>(1002, 402));

    // A new run counts from 0 again, and its samples are not those of the old one.
    Publisher(daemon.endpoints(), {.source = "pump"}).send(lessons.stream.samples().slice(0, 10));
    sensor.label(5, "good");
    sensor.flush();
    daemon.stop();
    daemon.start();
    const v1::Reply status = daemon.status();
    CHECK(status.labels().learned() == 600);
    CHECK(status.labels().late() == 402);
    CHECK(status.labels().rejected() == 1);
    CHECK(status.totals().received() == 1010);
    for (const v1::Context& context : status.model().contexts())
        CHECK(context.best_expert() == (context.centroid(0) < 0 ? "west" : "east"));
}

TEST_CASE("a publisher hears why its labels or experts cannot be taken") {
    Daemon daemon;
    daemon.start();
    const test::Point sample{1, 2};
    Publisher publisher(daemon.endpoints(), {.source = "pump"});
    CHECK_THROWS_WITH(publisher.label(0, "\xff"), test::mentions("UTF-8"));
    CHECK_THROWS_WITH(publisher.label(0, std::string(64, 'x')), test::mentions("63 bytes"));
    const std::array<ScoreColumn, 1> lone{{{"cnn", "fault"}}};
    publisher.send(Samples::packed(sample, 2).scored(lone, test::Point{0.5F}));
    CHECK_THROWS_WITH(publisher.flush(), test::mentions("two or more classes"));
}

}  // namespace
}  // namespace ambit::client
