// What each method is for.

#include <numbers>

#include "support/methods.hpp"
#include "support/testing.hpp"

namespace ambit::test {
namespace {

constexpr std::array<std::string_view, 4> names{"a", "b", "c", "d"};

double rand_index(const Model& model, const Lessons& lessons) {
    return *indices_of(model, lessons.samples())->adjusted_rand;
}

Model fitted(const Config& config, const Lessons& lessons) {
    return std::move(fit(config, samples_for(config, lessons))->model);
}

Model streamed(const Config& config, const Lessons& lessons) {
    Model model = make(config);
    REQUIRE(model.learn(samples_for(config, lessons)));
    model.settle();
    return model;
}

/// Side by side, 8 of their widths apart and `length` widths long, at an angle. With `in_turn` they come one at a time.
Lessons ellipses(std::size_t count, float length, float angle, bool in_turn, unsigned seed) {
    Lessons lessons(2, seed);
    for (std::size_t i = 0; i < 1500 * count; ++i) {
        const std::size_t which = in_turn ? i / 1500 : i % count;
        lessons.at({0, 8.0F * static_cast<float>(which)}, 1, names.at(which), 1);
        float* point = &lessons.stream.values[2 * i];
        const float along = length * point[0];
        point[0] = std::cos(angle) * along - std::sin(angle) * point[1];
        point[1] = std::sin(angle) * along + std::cos(angle) * point[1];
    }
    return lessons;
}

TEST_CASE("Gustafson-Kessel parts long parallel ellipses where k-means fails, on a table and on a stream") {
    const std::uint32_t count = GENERATE(2U, 3U, 4U);
    const float length = GENERATE(20.0F, 100.0F);
    const unsigned seed = GENERATE(1U, 2U);
    INFO(count << " of length " << length << ", seed " << seed);
    const Lessons lessons = ellipses(count, length, 0.35F * static_cast<float>(seed + 1), seed == 2, seed);
    CHECK(rand_index(fitted({.channels = 2, .contexts = count}, lessons), lessons) < 0.5);
    const Config config{.channels = 2, .contexts = count, .algorithm = gustafson_kessel};
    CHECK(rand_index(fitted(config, lessons), lessons) > 0.95);
    CHECK(rand_index(streamed(config, lessons), lessons) > 0.95);
}

TEST_CASE("geodesic clustering parts two rings, and assigns new samples to them") {
    const std::size_t count = GENERATE(150, 500, 5000);
    const float noise = GENERATE(0.02F, 0.06F);
    const auto rings = [&](unsigned seed) {
        Lessons lessons(2, seed);
        std::mt19937 random(seed);
        for (std::size_t i = 0; i < 2 * count; ++i) {
            const float angle = std::uniform_real_distribution<float>(0, 2 * std::numbers::pi_v<float>)(random);
            const float radius = i % 2 == 0 ? 0.45F : 1;
            lessons.at({radius * std::cos(angle), radius * std::sin(angle)}, 1, names.at(i % 2), noise);
        }
        return lessons;
    };
    const unsigned seed = GENERATE(1U, 2U, 3U);
    INFO(count << " samples a ring, noise " << noise << ", seed " << seed);
    CHECK(rand_index(fitted({.channels = 2, .contexts = 2, .algorithm = geodesic}, rings(seed)), rings(9)) > 0.95);
}

TEST_CASE("a noise cluster keeps outliers from taking or moving a centre") {
    Lessons lessons(2);
    lessons.at({0, 0}, 500, "a", 1).at({10, 0}, 500, "b", 1).at({0, 0}, 30, "", 500);
    const Model model =
        fitted({.channels = 2, .contexts = 2, .algorithm = noise_cluster, .scaling = Scaling::none}, lessons);
    CHECK(finds_all(model, {{0, 0}, {10, 0}}, 0.2F));
    CHECK_FALSE(finds_all(fitted({.channels = 2, .contexts = 2, .algorithm = fuzzy, .scaling = Scaling::none}, lessons),
                          {{0, 0}, {10, 0}}, 2));
    Point memberships(2);
    CHECK(model.assign(Point{0, 30}, memberships)->outlier);
    CHECK(memberships[0] + memberships[1] < 0.01);
}

TEST_CASE("supervised clustering follows the labels where k-means would cut across them") {
    Lessons lessons(2);
    for (int i = 0; i < 1000; ++i) lessons.at({0, -1}, 1, "a", 0.4F).at({0, 1}, 1, "b", 0.4F);
    for (std::size_t i = 0; i < 2000; ++i) lessons.stream.values[2 * i] *= 4;
    Config config{.channels = 2, .contexts = 2, .scaling = Scaling::none};
    CHECK(rand_index(fitted(config, lessons), lessons) < 0.2);
    config.algorithm = supervised;
    config.fusion.emplace();
    CHECK(rand_index(fitted(config, lessons), lessons) > 0.9);
    CHECK(rand_index(streamed(config, lessons), lessons) > 0.9);

    // Also when the labels come after their samples.
    Model model = make(config);
    learn(model, lessons.stream);
    REQUIRE(model.fusion()->teach(lessons.samples()) == Status::ok);
    model.settle();
    CHECK(rand_index(model, lessons) > 0.9);
}

TEST_CASE("a noise cluster finds groups within a wide background, and beside a glitch of any size") {
    const std::vector<Point> centres{{10, 0, 0}, {0, 10, 0}, {0, 0, 10}};
    const Config config{.channels = 3, .contexts = 3, .algorithm = noise_cluster};
    Stream stream(3);
    stream.mixed(centres, 300, 1);
    SECTION("background") {
        for (const Point& point : scattered(100, 3, 90, 0, GENERATE(1U, 2U, 3U)))
            stream.exactly({point[0] - 40, point[1] - 40, point[2] - 40});
    }
    SECTION("glitch") { stream.exactly({GENERATE(1e4F, 1e9F, 1e14F), 0, 0}); }
    CHECK(finds_all(fit(config, stream.samples())->model, centres, 0.5F));
}

TEST_CASE("on a stream, a noise cluster does not swallow small regimes that come late") {
    const std::vector<Point> large{{0, 0}, {20, 0}, {10, 20}};
    const std::vector<Point> small{{100, 0}, {130, 0}, {100, 30}, {130, 30}, {115, 15}};
    Stream stream(2);
    stream.regimes(large, 2000, 1).regimes(small, 100, 2);
    const Model model = learned({.channels = 2, .contexts = 8, .algorithm = noise_cluster}, stream);
    CHECK(finds_all(model, large, 1.5F));
    CHECK(finds_all(model, small, 1.5F));
}

TEST_CASE("a map that starts from a few samples of a stream comes to use all its rows") {
    Stream stream(8);
    stream.regimes(scattered(30, 8, 10, 3, GENERATE(1U, 2U, 3U)), 200, 1);
    const Model model = learned({.channels = 8, .contexts = 24, .algorithm = som}, stream);
    const auto is_used = [](const Context& context) { return context.weight > 0; };
    CHECK(std::ranges::count_if(model.codebook().contexts(), is_used) >= 16);
}

TEST_CASE("a map unfolds over a square, with like nodes side by side") {
    Stream square(2);
    for (int i = 0; i < 3600; ++i) square.exactly({static_cast<float>(i % 60), std::floor(static_cast<float>(i) / 60)});
    const Config config{.channels = 2, .contexts = 20, .algorithm = som};
    for (const Model& model : {std::move(fit(config, square.samples())->model), learned(config, square)}) {
        const Indices indices = *indices_of(model, square.samples());
        CHECK(*indices.topographic_error < 0.02);
        CHECK(*indices.quantisation_error < 0.35);
        CHECK(indices.u_matrix.size() == 20);
    }
}

TEST_CASE("any method counts the groups if it is not told") {
    const Config given = GENERATE(from_range(every_method()));
    if (given.algorithm == som || given.algorithm == art || given.algorithm == geodesic) return;
    if (given.metric == mahalanobis || given.metric.is_binary()) return;
    Config config = given;
    config.contexts = 0;
    INFO(name_of(config));
    const Lessons lessons = groups_for(config, 300);
    CHECK(fitted(config, lessons).codebook().contexts().size() == 3);
    if (!config.needs_table()) CHECK(streamed(config, lessons).codebook().contexts().size() == 3);
}

TEST_CASE("the path of Lloyd's centres runs from the given ones to the result") {
    const Point values{0, 1, 10, 11};
    const Point start{0, 1};
    const Fitted result = *fit({.channels = 1, .contexts = 2, .scaling = Scaling::none}, Samples::packed(values, 1),
                               {.start = FitOptions::Start::given, .centres = start, .keeps_path = true});
    REQUIRE(result.path.size() == result.iterations + 1);
    CHECK_THAT(result.path[0], near(start, 1e-6));
    CHECK_THAT(result.path[1], near({0, 22.0F / 3}, 1e-5));
    CHECK_THAT(result.path.back(), near({0.5F, 10.5F}, 1e-5));
    CHECK(result.objective == Approx(1));
}

TEST_CASE("in a long table, a cluster of a few rows far away is found") {
    const Lessons lessons = Lessons(2).at({0, 0}, 60000, "a", 1).at({8, 0}, 60000, "b", 1).at({0, 900}, 2, "c", 1);
    CHECK(finds_all(fitted({.channels = 2, .contexts = 3, .scaling = Scaling::none}, lessons),
                    {{0, 0}, {8, 0}, {0, 900}}, 2));
}

TEST_CASE("a fit's scales leave a remote glitch out, as those of a stream do") {
    const Lessons lessons = Lessons(2).at({0, 0}, 500, "a").at({1, 0}, 500, "b").at({1e7F, 0}, 1, "c");
    CHECK(purity(fitted({.channels = 2, .contexts = 3}, lessons), lessons) == 1);
}

TEST_CASE("case 24: Gustafson-Kessel on tied and stuck channels") {
    Model model = make({.channels = 3, .contexts = 2, .algorithm = gustafson_kessel});
    for (int t = 0; t < 2000; ++t) {
        const auto x = static_cast<float>(t % 100);
        const Result<Assignment> found = model.learn(Point{x, 2 * x, t < 1000 ? 7.0F : 8.0F});
        REQUIRE((found && std::isfinite(found->distance)));
    }
    model.settle();
    CHECK(total_weight(model) == Approx(2000));
    CHECK(id_at(model, {50, 100, 7}) != id_at(model, {50, 100, 8}));
    CHECK_FALSE(model.assign(Point{50, 100, 8})->outlier);
}

TEST_CASE("case 25: cosine groups by direction, and rejects the zero vector") {
    const Stream stream = Stream(2).exactly({1, 0}).exactly({100, 0}).exactly({0, 1}).exactly({0, 100}).exactly({0, 0});
    const Config config{.channels = 2, .contexts = 2, .algorithm = EACH_ALGORITHM, .metric = cosine};
    for (const Model& model : {learned(config, stream), std::move(fit(config, stream.samples())->model)}) {
        const std::vector<ContextId> ids = ids_of(model, stream);
        CHECK(same_partition(ids, {1, 1, 2, 2, 0}));
        CHECK(ids[4] == no_context);
        CHECK(model.tally().rejected == 1);
        CHECK(model.assign(Point{3, 4})->distance == Approx(0.2));
    }
}

}  // namespace
}  // namespace ambit::test
