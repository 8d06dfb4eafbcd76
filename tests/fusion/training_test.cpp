// Error-trained contexts.

#include "support/lessons.hpp"
#include "support/testing.hpp"

namespace ambit::test {
namespace {

constexpr std::uint32_t channels = 10;

/// A chequerboard in the first two channels, beside eight of noise.
Lessons chequered(std::size_t count, unsigned seed = 1) {
    Lessons lessons(channels, seed);
    lessons.stream.at(Point(channels), count, 1);
    for (std::size_t i = 0; i < count; ++i)
        lessons.labels.emplace_back(
            std::lround(lessons.stream[i][0] / 1.5F + 0.5F) % 2 != 0 == (lessons.stream[i][1] > 0) ? "black" : "white");
    return lessons;
}

Config config_with(bool error_trained, Algorithm algorithm = fuzzy) {
    return {.channels = channels,
            .contexts = 6,
            .algorithm = algorithm,
            .fusion = FusionConfig{.error_trained = error_trained}};
}

double error_of(const Model& model) { return 1 - accuracy(model, chequered(2000, 2).samples()); }

TEST_CASE("training lowers the error on a table and on a stream, by narrowing the channels that matter") {
    const bool is_table = GENERATE(false, true);
    const Algorithm algorithm = EACH_ALGORITHM;
    const Lessons lessons = chequered(is_table ? 2000 : 8000);
    const auto made = [&](bool error_trained) {
        Model model = make(config_with(error_trained, algorithm));
        REQUIRE(model.learn(is_table ? lessons.stream.samples() : lessons.samples()));
        model.settle();
        if (is_table) REQUIRE(model.fusion()->fit(lessons.samples()) == Status::ok);
        return model;
    };
    const Model trained = made(true);
    CHECK(error_of(trained) < 0.7 * error_of(made(false)));
    const std::span<const float> scales = trained.codebook().scales();
    CHECK(2 * std::max(scales[0], scales[1]) < std::ranges::min(scales.subspan(2)));

    // After a table, a context's weight is again that of its samples.
    const std::vector<ContextId> ids = ids_of(trained, lessons.stream);
    for (const Context& context : trained.codebook().contexts()) {
        if (is_table) CHECK(context.weight == static_cast<double>(std::ranges::count(ids, context.id)));
    }
}

TEST_CASE("neither searches nor unlabelled samples undo it, and a new regime still gets a context") {
    Config config = config_with(true);
    config.half_life = GENERATE(0, 2000);
    Model model = make(config);
    REQUIRE(model.learn(chequered(6000).samples()));
    const auto centroids = [&] {
        Point all;
        for (const Context& context : model.codebook().contexts())
            all.insert(all.end(), context.centroid.begin(), context.centroid.end());
        return all;
    };
    const Point before = centroids();
    const double error = error_of(model);
    learn(model, chequered(40000, 3).stream);
    model.settle();
    CHECK_THAT(centroids(), near(before, 0.15));
    CHECK(error_of(model) == Approx(error).margin(0.01));
    CHECK(model.tally().outliers == 0);

    learn(model, Stream(channels).at(Point(channels, 50), 200, 1));
    CHECK_THAT(Point(context_at(model, Point(channels, 50)).centroid.begin(),
                     context_at(model, Point(channels, 50)).centroid.end()),
               near(Point(channels, 50), 0.5));
}

TEST_CASE("a drift takes trained contexts along, with no labels") {
    Config config = config_with(true);
    config.half_life = 1000;
    Model model = make(config);
    REQUIRE(model.learn(chequered(3000).samples()));
    Point centre(channels);
    for (unsigned step = 0; step < 400; ++step, centre[5] += 0.1F)
        learn(model, Stream(channels, step).at(centre, 200, 1));
    CHECK(context_at(model, centre).centroid[5] == Approx(centre[5]).margin(5));
}

TEST_CASE("a dead channel does not stop training") {
    Lessons lessons = chequered(8000);
    for (std::size_t i = 0; i < 8000; ++i) lessons.stream.values[i * channels + 9] = missing;
    Model model = make(config_with(true));
    REQUIRE(model.learn(lessons.samples()));
    CHECK(2 * model.codebook().scales()[0] < model.codebook().scales()[5]);
}

TEST_CASE("until its delay is over, training changes nothing") {
    const Lessons lessons = chequered(FusionConfig().training_delay - 1);
    Model plain = make(config_with(false));
    Model waiting = make(config_with(true));
    REQUIRE((plain.learn(lessons.samples()) && waiting.learn(lessons.samples())));
    CHECK(probabilities_of(plain, lessons.samples()) == probabilities_of(waiting, lessons.samples()));
}

}  // namespace
}  // namespace ambit::test
