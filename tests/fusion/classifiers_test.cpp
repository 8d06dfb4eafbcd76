// The built-in classifiers.

#include <numeric>

#include "support/lessons.hpp"
#include "support/testing.hpp"

namespace ambit::test {
namespace {

Model taught(Config config, const Lessons& lessons) {
    if (!config.fusion) config.fusion.emplace();
    Model model = make(config);
    REQUIRE(model.learn(lessons.samples()));
    return model;
}

std::string_view label_at(const Model& model, const Point& point) {
    const Result<Prediction> found = model.fusion()->classify(point);
    REQUIRE(found);
    return found->label;
}

TEST_CASE("a rule that differs between contexts is learned, and the labels leave the contexts as they were") {
    const Config config{.channels = 2, .contexts = GENERATE(0U, 2U), .algorithm = EACH_ALGORITHM};
    Model model = taught(config, crossed(2000));
    CHECK(accuracy(model, crossed(1000, 2).samples()) > 0.96);
    model.settle();
    CHECK(ids_of(model, crossed(100).stream) == ids_of(learned(config, crossed(2000).stream), crossed(100).stream));
    CHECK(model.fusion()->label_tally().learned == 2000);
}

TEST_CASE("on Gaussian classes the probabilities are near Bayes's") {
    Lessons lessons(1);
    for (int i = 0; i < 3000; ++i) lessons.at({-1}, 1, "low", 1).at({1}, 1, "high", 1);
    const Model model = taught({.channels = 1}, lessons);
    double error = 0;
    for (int step = -20; step <= 20; ++step) {
        const float x = 0.1F * static_cast<float>(step);
        Point probabilities(2);
        REQUIRE(model.fusion()->classify(Point{x}, probabilities));
        error += std::abs(probabilities[1] - 1 / (1 + std::exp(-2 * x))) / 41;
    }
    CHECK(error < 0.06);
}

TEST_CASE("case 26: one context saw one class and another no labels") {
    Lessons lessons(2);
    lessons.at({0, 0}, 300, "idle").at({20, 0}, 300, "").at({40, 0}, 150, "idle").at({40, 1}, 150, "good");
    if (GENERATE(false, true)) add_expert(lessons, "only", [](auto /*sample*/) { return 0.8; });
    Model model = taught({.channels = 2,
                          .contexts = 3,
                          .algorithm = EACH_ALGORITHM,
                          .scaling = Scaling::none,
                          .fusion = FusionConfig{.experts = 1}},
                         lessons);
    model.settle();
    const std::size_t width = model.fusion()->class_count();
    std::vector<Class> classes(lessons.labels.size());
    Point tops(classes.size());
    Point rows(classes.size() * width);
    REQUIRE(model.fusion()->classify(lessons.samples(), {classes, tops, rows}) == Status::ok);
    for (std::size_t i = 0; i < classes.size(); ++i) {
        const auto row = std::span(rows).subspan(i * width, width);
        REQUIRE(std::reduce(row.begin(), row.end()) == Approx(1).margin(1e-4));
        REQUIRE(row[classes[i]] == std::ranges::max(row));
        REQUIRE(tops[i] == Approx(row[classes[i]]));
    }

    const Samples unlabelled = lessons.stream.samples().slice(300, 300);
    Point global(300 * width);
    REQUIRE(model.fusion()->classify(unlabelled, {.class_probabilities = global}, Fusion::Scope::global) == Status::ok);
    CHECK_THAT(probabilities_of(model, unlabelled), near(global, 1e-6));
    CHECK(label_at(model, {0, 0}) == "idle");
}

TEST_CASE("one label in a hundred is enough, and a class seen three times outlasts a long stream") {
    Lessons lessons = crossed(30000);
    for (std::size_t i = 0; i < lessons.labels.size(); ++i) lessons.labels[i] = i % 101 == 0 ? lessons.labels[i] : "";
    CHECK(accuracy(taught({.channels = 2}, lessons), crossed(1000, 2).samples()) > 0.92);

    Model model = taught({.channels = 2}, crossed(500).at({10, 9}, 3, "cracked"));
    REQUIRE(model.learn(crossed(30000, 2).samples()));
    CHECK(label_at(model, {10, 9}) == "cracked");
}

TEST_CASE("a label on an outlier is learned") {
    const Model model = taught({.channels = 2}, crossed(500).at({10, 300}, 1, "struck"));
    CHECK(model.assign(Point{10, 290})->outlier);
    CHECK(label_at(model, {10, 290}) == "struck");
}

TEST_CASE("labels that come late teach as well as those that come at once") {
    const Lessons lessons = crossed(2000);
    Model model = make({.channels = 2, .fusion = FusionConfig{}});
    Backlog backlog = *Backlog::create({.channels = 2, .window = 300});
    for (std::size_t i = 0; i < 2000; ++i) {
        REQUIRE(model.learn(lessons.stream[i]));
        backlog.remember(7, i, lessons.stream.samples().slice(i, 1));
        if (i >= 299)
            REQUIRE(model.fusion()->teach(backlog.take(7, i - 299)->labelled({&lessons.labels[i - 299], 1})) ==
                    Status::ok);
    }
    CHECK(backlog.take(7, 1000).error() == Status::label_too_late);
    CHECK(accuracy(model, crossed(1000, 2).samples()) > 0.96);
}

TEST_CASE("classifiers follow their contexts through splits and merges, with no label since") {
    // More classes than the global classifier has prototypes, so only the contexts can know them all.
    static const std::vector<std::string> names{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"};
    const auto lessons_from = [](unsigned seed) {
        Lessons lessons(2, seed);
        for (std::size_t i = 0; i < 1200; ++i)
            lessons.at({10.0F * static_cast<float>(i % 4), static_cast<float>(i % 3)}, 1, names[i % 12]);
        return lessons;
    };
    Model model =
        taught({.channels = 2, .contexts = 4, .scaling = Scaling::none, .fusion = FusionConfig{.prototypes = 8}},
               lessons_from(1));
    EventLog log;
    model.set_listener(&log);
    const auto happened = [&](Event::Kind kind) { return std::ranges::count(log.events, kind, &Event::kind) != 0; };
    // Samples crowd into the first regime until it is worth two contexts.
    learn(model, Stream(2).mixed({{0, -2}, {0, 4}}, 20000));
    model.settle();
    learn(model, Stream(2).mixed({{500, 0}}, 100));
    model.settle();
    REQUIRE((happened(Event::Kind::merged) && (happened(Event::Kind::split) || happened(Event::Kind::born))));
    CHECK(accuracy(model, lessons_from(2).samples()) > 0.97);
    CHECK(accuracy(model, lessons_from(2).samples(), Fusion::Scope::global) < 0.7);
}

TEST_CASE("a rule that changes is learned anew") {
    Model model = taught({.channels = 2}, crossed(20000));
    Lessons reversed = crossed(4000, 2);
    for (std::string_view& label : reversed.labels) label = label == "good" ? "bad" : "good";
    REQUIRE(model.learn(reversed.samples().slice(0, 3000)));
    CHECK(accuracy(model, reversed.samples().slice(3000, 1000)) > 0.93);
}

TEST_CASE("units, offsets and labelled glitches do not matter") {
    const float unit = GENERATE(1e-20F, 1.0F, 1e8F);
    Lessons lessons = crossed(3000);
    for (std::size_t i = 0; i < 3000; ++i) {
        lessons.stream.values[2 * i] += 101325;
        lessons.stream.values[2 * i + 1] *= unit;
    }
    for (const std::size_t glitch : {GENERATE(0, 30), 700, 1500}) lessons.stream.values[2 * glitch + 1] = 1e6F * unit;
    Model model = make({.channels = 2, .fusion = FusionConfig{}});
    REQUIRE(model.learn(lessons.samples().slice(0, 2000)));
    CHECK(accuracy(model, lessons.samples().slice(2000, 1000)) > 0.95);
}

/// The first of four channels tells the class.
Lessons plain_and_noisy(std::size_t count, unsigned seed = 1) {
    Lessons lessons(4, seed);
    for (std::size_t i = 0; i < count / 2; ++i) lessons.at({-2, 0, 0, 0}, 1, "low", 1).at({2, 0, 0, 0}, 1, "high", 1);
    return lessons;
}

TEST_CASE("a steady share of labelled glitches does not wear the metric down") {
    Lessons lessons = plain_and_noisy(30000);
    const std::size_t period = GENERATE(51, 201);
    for (std::size_t i = 100; i < 30000; i += period)
        lessons.stream.values[4 * i] = static_cast<float>(100 + i * 7 % 900) * (i % 4 < 2 ? 1.0F : -1.0F);
    CHECK(accuracy(taught({.channels = 4}, lessons), plain_and_noisy(1000, 2).samples()) > 0.95);
}

TEST_CASE("a channel that was away for long does not outweigh the others when it is back") {
    Lessons lessons = plain_and_noisy(20000);
    const std::size_t period = GENERATE(100, 100000);
    for (std::size_t i = 1000; i < 20000; ++i)
        lessons.stream.values[4 * i + 3] = i % period == 0 ? lessons.stream[i][3] : missing;
    CHECK(accuracy(taught({.channels = 4}, lessons), plain_and_noisy(1000, 2).samples()) > 0.96);
}

TEST_CASE("a missing channel is left out, however closely it follows another") {
    // The first two channels are nearly equal and say nothing. The third tells the class.
    Lessons lessons(3);
    for (std::size_t i = 0; i < 3000; ++i) {
        lessons.at({0, 0, i % 2 == 0 ? -2.5F : 2.5F}, 1, i % 2 == 0 ? "low" : "high", 1);
        lessons.stream.values[3 * i + 1] = lessons.stream.values[3 * i] + 0.01F * lessons.stream.values[3 * i + 1];
    }
    const std::size_t dead_from = GENERATE(0, 1000, 2000);
    for (std::size_t i = dead_from; i < 3000; ++i) lessons.stream.values[3 * i + 1] = missing;
    Model model = make({.channels = 3, .fusion = FusionConfig{}});
    REQUIRE(model.learn(lessons.samples().slice(0, 2000)));
    CHECK(accuracy(model, lessons.samples().slice(2000, 1000)) > 0.98);
}

TEST_CASE("a channel that comes late does not void what was learned") {
    Lessons early = crossed(2000);
    Lessons late = crossed(1000, 2);
    const auto add_channel = [](Lessons& lessons, float level) {
        Stream wider(3);
        for (std::size_t i = 0; i < lessons.labels.size(); ++i)
            wider.exactly({lessons.stream[i][0], lessons.stream[i][1], level + static_cast<float>(i % 7)});
        lessons.stream = wider;
    };
    add_channel(early, missing);
    add_channel(late, 101325);
    Model model = taught({.channels = 3}, early);
    learn(model, late.stream);
    CHECK(accuracy(model, late.samples()) > 0.9);
}

TEST_CASE("merged models know the classes of both, by name") {
    Model ours = taught({.channels = 2}, Lessons(2).at({0, 0}, 200, "idle").at({10, 0}, 200, "busy"));
    const Model theirs = taught({.channels = 2}, Lessons(2).at({0, 10}, 200, "broken").at({0, 0}, 200, "idle"));
    REQUIRE(ours.merge(theirs) == Status::ok);
    CHECK(ours.fusion()->class_count() == 3);
    CHECK(accuracy(ours,
                   Lessons(2, 2).at({0, 0}, 9, "idle").at({10, 0}, 9, "busy").at({0, 10}, 9, "broken").samples()) == 1);

    Model bare = make({.channels = 2});
    Model narrow = make({.channels = 2, .fusion = FusionConfig{.classes = 2}});
    CHECK(bare.merge(ours) == Status::incompatible_model);
    CHECK(narrow.merge(ours) == Status::incompatible_model);
    CHECK(narrow.tally().accepted == 0);
}

TEST_CASE("fit is not misled by a table that is sorted by class") {
    Lessons sorted(1);
    sorted.at({-1}, 6000, "low", 1).at({1}, 6000, "high", 1);
    Model model = make({.channels = 1, .fusion = FusionConfig{}});
    learn(model, sorted.stream);
    REQUIRE(model.fusion()->fit(sorted.samples()) == Status::ok);
    CHECK(accuracy(model, sorted.samples()) > 0.82);
}

TEST_CASE("bad labels are counted, and their samples learned") {
    const std::string too_long(name_limit + 1, 'x');
    const Lessons lessons =
        Lessons(1).at({0}, 5, "a").at({0}, 5, too_long).at({1}, 5, "b").at({2}, 5, "c").at({infinite}, 1, "a");
    Model model = taught({.channels = 1, .fusion = FusionConfig{.classes = 2}}, lessons);
    CHECK(model.tally().accepted == 20);
    CHECK(model.fusion()->label_tally().learned == 10);
    CHECK(model.fusion()->label_tally().rejected == 11);
    CHECK(model.fusion()->teach(Point{0}, "c") == Status::bad_label);
    CHECK(model.fusion()->teach(Point{0}, "b") == Status::ok);

    const std::vector<std::byte> before = save(model);
    CHECK(model.fusion()->teach(lessons.samples().weighted(Point(21, 0))) == Status::ok);
    CHECK(model.fusion()->fit(lessons.samples().slice(5, 5)) == Status::bad_label);
    CHECK(save(model) == before);
}

TEST_CASE("calls that cannot work say why") {
    CHECK(validate(Config{.channels = 1, .fusion = FusionConfig{.classes = 0}}) == Status::bad_classes);
    CHECK(validate(Config{.channels = 1, .fusion = FusionConfig{.prototypes = 3}}) == Status::bad_prototypes);
    CHECK(validate(Config{.channels = input_limit + 1, .fusion = FusionConfig{}}) == Status::too_many_inputs);
    CHECK(make({.channels = 2}).learn(crossed(5).samples()).error() == Status::no_classifiers);

    Model model = make({.channels = 2, .fusion = FusionConfig{}});
    Fusion& fusion = *model.fusion();
    CHECK(fusion.teach(Point{0, 0}, "a") == Status::not_ready);
    learn(model, crossed(5).stream);
    CHECK(fusion.classify(Point{0, 0}).error() == Status::not_ready);
    REQUIRE(fusion.teach(crossed(5).samples()) == Status::ok);
    Point too_few(1);
    CHECK(fusion.classify(Point{0, 0}, too_few).error() == Status::wrong_shape);
    CHECK(fusion.classify(Point{0}).error() == Status::wrong_shape);
    CHECK(fusion.classify(Point{missing, missing}).error() == Status::bad_sample);
    CHECK(model.learn(crossed(5).stream.samples().labelled(crossed(4).labels)).error() == Status::wrong_shape);
}

}  // namespace
}  // namespace ambit::test
