// Fusing the scores of outside experts.

#include "support/lessons.hpp"
#include "support/testing.hpp"

namespace ambit::test {
namespace {

const Config with_experts{
    .channels = 2, .contexts = 2, .scaling = Scaling::none, .fusion = FusionConfig{.classes = 4, .experts = 3}};
const Point west{-10, 0};
const Point east{10, 0};

/// Labels that the channels cannot tell, in runs of this length.
Lessons hidden(std::size_t count, unsigned seed = 1, std::size_t run = 1) {
    Lessons lessons = crossed(count, seed);
    std::mt19937 random(seed);
    for (std::size_t i = 0; i < count; ++i)
        lessons.labels[i] = i % run != 0 ? lessons.labels[i - 1] : random() % 2 == 0 ? "good" : "bad";
    return lessons;
}

Model taught(const Lessons& lessons) {
    Model model = make(with_experts);
    REQUIRE(model.learn(lessons.samples()));
    return model;
}

Slot slot_at(const Model& model, const Point& point) { return model.assign(point)->slot; }

/// Blanks all scores but those of each context's best expert, and returns that expert's accuracy.
double run_only_the_best(const Model& model, Lessons& lessons) {
    double hits = 0;
    for (std::size_t i = 0; i < lessons.labels.size(); ++i) {
        const std::string_view best = model.fusion()->best_expert(model.assign(lessons.stream[i])->slot);
        for (std::size_t column = 0; column < lessons.columns.size(); ++column) {
            float& score = lessons.scores[i * lessons.columns.size() + column];
            if (lessons.columns[column].expert != best) score = missing;
            hits += score > 0.5F && lessons.columns[column].label == lessons.labels[i] ? 1 : 0;
        }
    }
    return hits / static_cast<double>(lessons.labels.size());
}

TEST_CASE("each context trusts the expert that is good there, and reports the errors") {
    const Model model = taught(with_regional_experts(hidden(3000)));
    CHECK(accuracy(model, with_regional_experts(hidden(2000, 2)).samples()) > 0.965);
    const Fusion& fusion = *model.fusion();
    CHECK(fusion.best_expert(slot_at(model, west)) == "west");
    CHECK(fusion.best_expert(slot_at(model, east)) == "east");
    CHECK(fusion.record_of("west", slot_at(model, west)).error == Approx(0.02).margin(0.015));
    CHECK(fusion.record_of("west", slot_at(model, east)).error == Approx(0.5).margin(0.06));
    CHECK(fusion.record_of("west", no_slot).error == Approx(0.26).margin(0.03));
    CHECK(std::isnan(fusion.record_of("nobody", no_slot).error));
}

TEST_CASE("an expert that is reliably wrong is put to use") {
    const auto lessons_from = [](unsigned seed) {
        Lessons lessons = hidden(2000, seed);
        add_expert(lessons, "liar", [](auto /*sample*/) { return 0.03; });
        return lessons;
    };
    CHECK(accuracy(taught(lessons_from(1)), lessons_from(2).samples()) > 0.94);
}

TEST_CASE("the order of the columns does not matter") {
    const Lessons lessons = with_regional_experts(hidden(600));
    Lessons reversed = lessons;
    std::ranges::reverse(reversed.columns);
    for (auto row = reversed.scores.begin(); row != reversed.scores.end(); row += 4) std::reverse(row, row + 4);
    Model model = make(with_experts);
    REQUIRE((model.learn(reversed.samples().slice(0, 300)) && model.learn(lessons.samples().slice(300, 300))));
    CHECK(save(model) == save(taught(lessons)));
    CHECK(probabilities_of(model, reversed.samples()) == probabilities_of(model, lessons.samples()));
}

TEST_CASE("where only the best expert was run, the answer is no worse than its own") {
    // In long runs, a classifier that learns each label at once seems to know the next.
    const std::size_t run = GENERATE(1, 500);
    Lessons lessons = hidden(6000, 1, run);
    for (std::size_t i = 0; i < 6000; ++i) lessons.stream.values[2 * i + 1] = std::sin(static_cast<float>(i) / 50);
    Model model = taught(with_regional_experts(lessons));
    Lessons later = with_regional_experts(hidden(4000, 2));
    const double best = run_only_the_best(model, later);
    CHECK(best > 0.97);
    CHECK(accuracy(model, later.samples()) >= best);
    REQUIRE(model.learn(later.samples()));
    CHECK(accuracy(model, later.samples()) >= best);
}

TEST_CASE("a lone expert that the classifiers have clearly beaten is overruled") {
    const auto lessons_from = [](unsigned seed) {
        Lessons lessons = crossed(2000, seed);
        for (const char* name : {"a", "b"}) add_expert(lessons, name, [](auto /*sample*/) { return 0.7; });
        return lessons;
    };
    const Model model = taught(lessons_from(1));
    Lessons later = lessons_from(2);
    CHECK(run_only_the_best(model, later) < 0.75);
    CHECK(accuracy(model, later.samples()) > 0.95);
}

TEST_CASE("so is one that is broken, however long the runs of labels") {
    Lessons lessons(2);
    for (int run = 0; run < 20; ++run) lessons.at({0, 0}, 500, "good").at({0, 1}, 500, "bad").at({50, 0}, 1, "good");
    add_expert(lessons, "stuck", [](std::span<const float> sample) { return sample[1] < 0.5F ? 1 : 0; });
    CHECK(accuracy(taught(lessons), lessons.samples()) > 0.99);
}

TEST_CASE("a retrained expert starts afresh, and the others keep their records") {
    Model model = taught(with_regional_experts(hidden(3000)));
    Fusion& fusion = *model.fusion();
    const float kept = fusion.record_of("west", no_slot).error;
    CHECK(fusion.reset_expert("north") == Status::unknown_expert);
    REQUIRE(fusion.reset_expert("east") == Status::ok);
    CHECK(fusion.record_of("east", no_slot).labels == 0);
    CHECK(fusion.record_of("west", no_slot).error == kept);

    Lessons lessons = hidden(1060, 2);
    add_expert(lessons, "west", [](std::span<const float> sample) { return sample[0] < 0 ? 0.98 : 0.5; });
    add_expert(lessons, "east", [](auto /*sample*/) { return 1.0; });
    REQUIRE(model.learn(lessons.samples().slice(0, 60)));
    CHECK(fusion.record_of("east", slot_at(model, west)).error == 0);
    CHECK(accuracy(model, lessons.samples().slice(60, 1000)) > 0.985);
}

TEST_CASE("scores of any form become probabilities, even before the first label") {
    const std::array<ScoreColumn, 3> columns{{{"x", "a"}, {"x", "b"}, {"x", "c"}}};
    Model model = make(with_experts);
    learn(model, crossed(100).stream);
    REQUIRE(model.fusion()->enrol(columns) == Status::ok);
    const auto fused = [&](const Point& scores) {
        return probabilities_of(model, Samples::packed(west, 2).scored(columns, scores));
    };
    CHECK_THAT(fused({0.2F, 0.7F, 0.1F}), near({0.2F, 0.7F, 0.1F}, 1e-6));
    CHECK_THAT(fused({1, 1, 0}), near({0.5F, 0.5F, 0}, 1e-6));
    CHECK_THAT(fused({missing, 0.8F, missing}), near({0.1F, 0.8F, 0.1F}, 1e-6));
    CHECK_THAT(fused({std::log(0.25F), std::log(0.75F), -infinite}), near({0.25F, 0.75F, 0}, 1e-6));
    CHECK_THAT(fused({1000, 1000, 3}), near({0.5F, 0.5F, 0}, 1e-6));
    for (const Point& silence : {Point{missing, missing, missing}, Point{0, 0, 0}, Point{infinite, 0, 0}})
        CHECK(fused(silence) == Point(3, 0));
}

TEST_CASE("columns that make no sense or find no room are refused, and change nothing") {
    Model model = taught(with_regional_experts(hidden(100)));
    const std::vector<std::byte> before = save(model);
    const auto refusal_of = [&](const std::vector<ScoreColumn>& columns) {
        return model.learn(Samples::packed(west, 2).scored(columns, Point(columns.size(), 0.5F))).error();
    };
    CHECK(refusal_of({{"x", "good"}}) == Status::bad_score_columns);
    CHECK(refusal_of({{"", "good"}, {"", "bad"}}) == Status::bad_score_columns);
    CHECK(refusal_of({{"west", "good"}, {"west", "good"}}) == Status::bad_score_columns);
    CHECK(refusal_of({{"x", "good"}, {"x", "bad"}, {"y", "good"}, {"y", "bad"}}) == Status::no_room_for_scores);
    CHECK(refusal_of({{"x", "c"}, {"x", "d"}, {"x", "e"}}) == Status::no_room_for_scores);
    CHECK(save(model) == before);
}

TEST_CASE("a merge adds up what two models know of the experts") {
    const auto one_side = [](std::size_t side) {
        Lessons lessons = with_regional_experts(hidden(2000));
        for (std::size_t i = 1 - side; i < 2000; i += 2) lessons.labels[i] = "";
        return taught(lessons);
    };
    Model model = one_side(0);
    REQUIRE(model.merge(one_side(1)) == Status::ok);
    CHECK(model.fusion()->best_expert(slot_at(model, west)) == "west");
    CHECK(model.fusion()->best_expert(slot_at(model, east)) == "east");
    CHECK(accuracy(model, with_regional_experts(hidden(1000, 2)).samples()) > 0.96);
}

}  // namespace
}  // namespace ambit::test
