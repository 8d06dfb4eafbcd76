// The client library against a real daemon.

#include <future>
#include <map>

#include "ambit/client/control.hpp"
#include "ambit/client/publisher.hpp"
#include "ambit/client/subscriber.hpp"
#include "support/daemon.hpp"
#include "support/testing.hpp"

namespace ambit::client {
namespace {

using namespace std::chrono_literals;
using test::Daemon;

template <class Condition>
void poll_until(Subscriber& subscriber, Condition is_done) {
    while (!is_done()) REQUIRE(subscriber.poll(20s));
}

TEST_CASE("a subscriber gets what a linked model would give, for samples sent in any form") {
    Daemon daemon;
    std::vector<ContextId> ids;
    std::vector<ContextId> event_ids;
    Subscriber subscriber(daemon.endpoints(),
                          {.on_event = [&](const v1::Event& event) { event_ids.push_back(event.id()); },
                           .on_assignments =
                               [&](const v1::Assignments& run) {
                                   REQUIRE(run.first_index() == ids.size());
                                   REQUIRE(run.codebook_version() == subscriber.codebook().version());
                                   ids.insert(ids.end(), run.contexts().begin(), run.contexts().end());
                               }});
    daemon.start();
    poll_until(subscriber, [&] { return subscriber.is_connected(); });

    const test::Stream stream = test::Stream(4).regimes(test::scattered(3, 4, 30, 8), 9000);
    const test::Point weights(stream.size(), 2);
    const Samples every_other_channel{stream.values.data(), stream.size(), 2, 4, 2, weights};
    Publisher publisher(daemon.endpoints(), {.source = "pump", .channel_names = {"a", "c"}});
    for (std::size_t i = 0; i < 100; ++i) publisher.send(every_other_channel.slice(i, 1));
    publisher.send(every_other_channel.slice(100, stream.size() - 100));
    CHECK(publisher.flush().samples == stream.size());
    poll_until(subscriber, [&] { return ids.size() == stream.size(); });

    Model linked = test::make({.channels = 2});
    test::EventLog log;
    linked.set_listener(&log);
    std::vector<ContextId> expected(stream.size());
    REQUIRE(linked.learn(every_other_channel, {.ids = expected}));
    CHECK(ids == expected);
    CHECK(std::ranges::equal(event_ids, log.events, {}, {}, &Event::id));
    CHECK(subscriber.missed() == 0);
    CHECK(daemon.stop() == 0);
}

TEST_CASE("a lossless publisher loses nothing across a late start and a restart of the daemon") {
    Daemon daemon;
    const test::Stream stream = test::Stream(2).at({0, 0}, 100);
    Publisher publisher(daemon.endpoints(), {.source = "pump"});
    const auto send_all = [&] {
        for (std::size_t i = 0; i < stream.size(); ++i) publisher.send(stream.samples().slice(i, 1));
        return publisher.flush();
    };
    for (std::uint64_t round = 1; round <= 2; ++round) {
        auto sending = std::async(std::launch::async, send_all);
        CHECK(sending.wait_for(300ms) == std::future_status::timeout);
        daemon.start();
        CHECK(sending.get().lost == 0);
        CHECK(daemon.status().totals().learned() == 100 * round);
        CHECK(daemon.stop() == 0);
    }
}

TEST_CASE("a best-effort publisher never waits, and the daemon counts what it missed") {
    Daemon daemon;
    const test::Stream stream = test::Stream(2).at({0, 0}, 1);
    Publisher publisher(daemon.endpoints(), {.source = "pump", .delivery = Publisher::Delivery::best_effort});
    for (int i = 0; i < 500; ++i) publisher.send(stream.samples());
    daemon.start();
    for (int tries = 0; tries < 2000 && daemon.status().totals().lost() == 0; ++tries) publisher.flush();
    CHECK(daemon.status().totals().lost() == 500);
}

TEST_CASE("a best-effort publisher that ends at once still tells how much it sent") {
    Daemon daemon;
    daemon.start();
    const test::Stream stream = test::Stream(2).at({0, 0}, 1);
    const std::uint64_t count = GENERATE(3, 20000);
    REQUIRE(daemon.status().totals().received() == 0);
    {
        Publisher publisher(daemon.endpoints(), {.source = "pump", .delivery = Publisher::Delivery::best_effort});
        for (std::uint64_t i = 0; i < count; ++i) publisher.send(stream.samples());
    }
    v1::Counts totals;
    for (int tries = 0; tries < 2000 && totals.received() + totals.lost() != count; ++tries)
        totals = daemon.status().totals();
    CHECK(totals.received() + totals.lost() == count);
}

TEST_CASE("a subscriber that has stalled is told how much it missed, and gets the latest codebook by itself") {
    Daemon daemon;
    daemon.start();
    // Small messages overfill its queue, and large ones have it disconnected.
    const bool takes_samples = GENERATE(false, true);
    std::map<std::string, std::uint64_t> messages;
    Subscriber::Handlers handlers{
        .on_assignments = [&](const v1::Assignments&) { ++messages["assignments/"]; },
        .on_gap = [&](const Subscriber::Gap& gap) { messages[std::string(gap.topic)] += gap.messages; }};
    if (takes_samples) handlers.on_samples = [](const v1::ContextSamples&) {};
    Subscriber stalled(daemon.endpoints(), handlers);
    poll_until(stalled, [&] { return stalled.is_connected(); });

    const test::Stream stream = test::Stream(16).at(test::Point(16, 0), takes_samples ? 1024 : 1);
    Publisher publisher(daemon.endpoints(), {.source = "pump"});
    const std::uint64_t batches = takes_samples ? 1000 : 12000;
    for (std::uint64_t i = 0; i < batches; ++i) {
        publisher.send(stream.samples());
        // So that no two batches share a message.
        publisher.flush();
    }
    const v1::Reply status = daemon.status();
    CHECK(status.health().dropped_for().count("backlog") == (takes_samples ? 1 : 0));

    poll_until(stalled,
               [&] { return stalled.codebook().version() == status.model().version() && stalled.missed() != 0; });
    // A batch is cut in two where the codebook changes.
    poll_until(stalled, [&] { return messages["assignments/"] >= batches; });
    CHECK(messages["assignments/"] <= batches + status.model().version());
    CHECK(messages["codebook/"] != 0);
    CHECK_FALSE(messages.contains(""));
}

TEST_CASE("heartbeats do not end a poll, and a restart is reported") {
    Daemon daemon;
    daemon.start();
    bool has_restarted = false;
    Subscriber subscriber(daemon.endpoints(),
                          {.on_gap = [&](const Subscriber::Gap& gap) { has_restarted = gap.topic.empty(); }});
    poll_until(subscriber, [&] { return subscriber.is_connected(); });
    CHECK_FALSE(subscriber.poll(1500ms));
    CHECK(subscriber.is_alive());
    CHECK(daemon.stop() == 0);
    daemon.start();
    poll_until(subscriber, [&] { return has_restarted; });
}

TEST_CASE("a subscriber may name more contexts than ZeroMQ queues subscriptions") {
    Daemon daemon;
    std::uint64_t samples = 0;
    Subscriber::Handlers handlers{
        .on_samples = [&](const v1::ContextSamples& some) { samples += some.indices_size(); }};
    for (std::uint64_t id = 3000; id-- > 0;) handlers.contexts.push_back(id);
    Subscriber subscriber(daemon.endpoints(), handlers);
    daemon.start();
    poll_until(subscriber, [&] { return subscriber.is_connected(); });
    Publisher(daemon.endpoints(), {.source = "pump"}).send(test::Stream(2).at({0, 0}, 100).samples());
    poll_until(subscriber, [&] { return samples == 100; });
}

TEST_CASE("failures reach the caller as errors that name the cause") {
    Daemon daemon;
    const test::Stream two = test::Stream(2).at({0, 0}, 10);
    const test::Stream three = test::Stream(3).at({0, 0, 0}, 10);
    Publisher impatient(daemon.endpoints(), {.source = "a", .timeout = 100ms});
    CHECK_THROWS_WITH(impatient.send(two.samples()), test::mentions("no daemon answers"));
    CHECK_THROWS_WITH(request(daemon.endpoints(), v1::Request::STATUS, 100ms), test::mentions("no daemon answers"));
    CHECK_THROWS_WITH(Publisher(daemon.endpoints(), {.source = "\xff"}), test::mentions("UTF-8"));

    daemon.start();
    CHECK_THROWS_WITH(request(daemon.endpoints(), v1::Request::SETTLE), test::mentions("no model yet"));
    Publisher(daemon.endpoints(), {.source = "b"}).send(two.samples());
    Publisher misfit(daemon.endpoints(), {.source = "c"});
    CHECK_THROWS_WITH(misfit.send(three.samples()), test::mentions("3 channels, but the model has 2"));
    CHECK(daemon.status().totals().received() == 10);
}

}  // namespace
}  // namespace ambit::client
