// The router on a linked model, and the codebook that it holds for a daemon's.

#include <map>

#include "support/testing.hpp"

namespace ambit::test {
namespace {

using Delivery = Router::Delivery;

/// Gives every context a handler, and keeps what each got. The fallback's is under `no_context`.
struct Inboxes {
    Router::Handler handler(ContextId id) {
        return {[this, id](const Delivery& delivery) { deliveries[id].push_back(delivery); },
                [this, id](const Event& event) { events[id].push_back(event); }};
    }
    Router::Options options(float least_membership = 1) {
        return {[this](const Event& event) { return handler(event.id); }, handler(no_context), least_membership};
    }

    std::map<ContextId, std::vector<Delivery>> deliveries;
    std::map<ContextId, std::vector<Event>> events;
};

const Stream& tour() {
    static const Stream stream = Stream(3).regimes(scattered(7, 3, 40, 8), 400, 1).exactly({1, missing, 1});
    return stream;
}

TEST_CASE("each sample goes to its context's handler, and each handler hears the events that name it") {
    Model model = make({.channels = 3, .contexts = 4, .algorithm = EACH_ALGORITHM});
    Model twin = make(model.config());
    EventLog log;
    twin.set_listener(&log);
    Inboxes inboxes;
    Router router(inboxes.options());
    router.attach(model);
    learn(model, tour());
    learn(twin, tour());

    REQUIRE(inboxes.events[no_context].size() == log.events.size());
    REQUIRE(std::ranges::count(log.events, Event::Kind::merged, &Event::kind) != 0);
    for (const Event& event : log.events) {
        const auto heard = [&](ContextId listener) {
            return std::ranges::any_of(inboxes.events[listener],
                                       [&](const Event& own) { return own.kind == event.kind && own.id == event.id; });
        };
        CHECK(heard(event.id));
        // A context that is still to be born has no handler yet.
        if (event.other != no_context && (event.kind == Event::Kind::split || event.other < event.id))
            CHECK(heard(event.other));
    }

    REQUIRE(router.route(tour().samples())->accepted == tour().size());
    std::vector<ContextId> routed(tour().size());
    for (const auto& [id, deliveries] : inboxes.deliveries) {
        for (const Delivery& delivery : deliveries) {
            REQUIRE(delivery.sample.data() == tour()[delivery.position].data());
            routed[delivery.position] += id;
        }
    }
    CHECK(routed == ids_of(model, tour()));
}

TEST_CASE("the fallback takes outliers, bad samples, contexts without a handler, and all before the first context") {
    Inboxes inboxes;
    Router router({.fallback = inboxes.handler(no_context)});
    CHECK(router.route(Point{0}).error() == Status::not_ready);
    Model model = learned({.channels = 1, .contexts = 2}, Stream(1).regimes({{0}, {10}}, 200));
    router.set_handler(id_at(model, {0}), inboxes.handler(99));
    router.attach(model);
    for (const float value : {0.0F, 10.0F, -1e6F, infinite}) static_cast<void>(router.route(Point{value}));
    CHECK(router.route(Point{0, 0}).error() == Status::wrong_shape);

    CHECK(inboxes.deliveries[99].size() == 1);
    const std::vector<Delivery>& rest = inboxes.deliveries[no_context];
    REQUIRE(rest.size() == 4);
    CHECK(rest[1].context == id_at(model, {10}));
    CHECK(rest[2].assignment.outlier);
    CHECK(rest[3].context == no_context);
}

TEST_CASE("with a least membership, a sample at a border goes to both sides") {
    Model model = learned({.channels = 1, .contexts = 2, .algorithm = fuzzy, .fuzziness = 2},
                          Stream(1).mixed({{0}, {10}}, 500, 1));
    Inboxes inboxes;
    Router router(inboxes.options(0.2F));
    router.attach(model);
    REQUIRE(router.route(Samples::packed(Point{0, 4}, 1)));
    const std::vector<Delivery>& far_side = inboxes.deliveries[id_at(model, {10})];
    CHECK(inboxes.deliveries[id_at(model, {0})].size() == 2);
    REQUIRE(far_side.size() == 1);
    CHECK(far_side[0].membership == Approx(16.0 / 52).margin(0.03));
}

TEST_CASE("it follows a model that is restored") {
    Model model = learned({.channels = 3}, Stream(3).at({0, 0, 0}, 100));
    Inboxes inboxes;
    Router router(inboxes.options());
    router.attach(model);
    REQUIRE(restore(model, save(learned(model.config(), tour()))) == Status::ok);
    REQUIRE(router.route(tour().samples()));
    const std::vector<ContextId> ids = ids_of(model, tour());
    for (const Context& context : model.codebook().contexts())
        CHECK(std::ssize(inboxes.deliveries[context.id]) == std::ranges::count(ids, context.id));
}

TEST_CASE("a handler may replace itself") {
    Model model = learned({.channels = 1}, Stream(1).at({0}, 100));
    Router router({});
    router.attach(model);
    std::vector<std::string> calls;
    const std::string first(100, 'a');
    router.set_handler(id_at(model, {0}), {[&, first](const Delivery& delivery) {
                           router.set_handler(delivery.context,
                                              {[&](const Delivery& /*next*/) { calls.emplace_back("b"); }});
                           calls.push_back(first);
                       }});
    REQUIRE(router.route(Samples::packed(Point{0, 0}, 1)));
    CHECK(calls == std::vector<std::string>{first, "b"});
}

TEST_CASE("a copy of a codebook assigns exactly as its model, and an impossible one is refused") {
    const Model model = learned({.channels = 3, .algorithm = EACH_ALGORITHM}, tour());
    std::vector<Context> contexts(model.codebook().contexts().begin(), model.codebook().contexts().end());
    const CodebookCopy::Contents contents{7, contexts, model.codebook().scales(),
                                          model.config().algorithm == fuzzy ? 1.25F : 0};
    const CodebookCopy copy = *CodebookCopy::create(contents);
    const Stream probes = Stream(3).at({0, 0, 0}, 300, 30).exactly({missing, 5, 5});
    for (std::size_t i = 0; i < probes.size(); ++i) {
        Point ours(copy.codebook().capacity());
        Point theirs(model.config().capacity());
        const Assignment a = *copy.codebook().assign(probes[i], ours);
        const Assignment b = *model.assign(probes[i], theirs);
        REQUIRE(std::tie(a.id, a.slot, a.distance, a.novelty, a.outlier) ==
                std::tie(b.id, b.slot, b.distance, b.novelty, b.outlier));
        REQUIRE(std::ranges::equal(ours, std::span(theirs).first(ours.size())));
    }

    const int flaw = GENERATE(0, 1, 2, 3);
    if (flaw == 0) contexts[0].slot = contexts[1].slot;
    if (flaw == 1) contexts.back().slot = no_slot;
    if (flaw == 2) contexts[0].centroid = contexts[0].centroid.first(2);
    if (flaw == 3) contexts[0].radius = missing;
    CHECK(CodebookCopy::create(contents).error() == Status::bad_codebook);
}

}  // namespace
}  // namespace ambit::test
