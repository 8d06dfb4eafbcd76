// What holds for every method. That none allocates on the stream path is in allocation_test.cpp, and their formulas are
// checked in end_to_end/test_methods.py.

#include <numeric>

#include "support/methods.hpp"
#include "support/testing.hpp"

#define EACH_METHOD GENERATE(from_range(every_method()))
#define EACH_STREAM_METHOD \
    GENERATE(filter([](const Config& each) { return !each.needs_table(); }, from_range(every_method())))

namespace ambit::test {
namespace {

Model fitted(const Config& config, const Samples& samples) {
    Result<Fitted> result = fit(config, samples);
    REQUIRE(result);
    REQUIRE(result->model.invariants_hold());
    return std::move(result->model);
}

TEST_CASE("each method finds clear groups in a table, gives the same bytes again, and survives a snapshot") {
    const Config config = EACH_METHOD;
    INFO(name_of(config));
    const Lessons lessons = groups_for(config, 100);
    const Model model = fitted(config, samples_for(config, lessons));
    // Three groups lie in a plane. Whitened, the noise across it is as long as they are apart, and has the farthest
    // members.
    if (config.metric != mahalanobis || config.linkage != Linkage::farthest_member)
        CHECK(purity(model, groups_for(config, 100, 2)) > 0.99);
    CHECK(total_weight(model) == Approx(300));
    CHECK(model.tally().accepted == 300);
    CHECK(save(model) == save(fitted(config, samples_for(config, lessons))));
    const Model loaded = *load(save(model));
    CHECK(save(loaded) == save(model));
    CHECK(ids_of(loaded, lessons.stream) == ids_of(model, lessons.stream));
}

TEST_CASE("a block, one sample and a copy of the codebook are assigned alike, gaps and all") {
    const Config config = EACH_METHOD;
    INFO(name_of(config));
    const Lessons lessons = groups_for(config, 100);
    const Model model = fitted(config, samples_for(config, lessons));
    const std::vector<std::byte> geometry = geometry_of(model.codebook());
    const CodebookCopy copy = *CodebookCopy::create({1, model.codebook().contexts(), model.codebook().scales(),
                                                     config.algorithm.is_fuzzy() ? config.fuzziness : 0, geometry});

    Stream probes = groups_for(config, 30, 2).stream;
    for (std::size_t i = 0; i < probes.size(); i += 7) probes.values[i * config.channels + 1] = missing;
    std::vector<ContextId> ids(probes.size());
    Point distances(probes.size());
    Point rows(probes.size() * config.capacity());
    REQUIRE(model.assign(probes.samples(), {.ids = ids, .distances = distances, .memberships = rows})->outliers < 5);
    for (std::size_t i = 0; i < probes.size(); ++i) {
        Point memberships(copy.codebook().capacity());
        const Assignment alone = *copy.codebook().assign(probes[i], memberships);
        REQUIRE(std::pair(alone.id, alone.distance) == std::pair(ids[i], distances[i]));
        REQUIRE(std::ranges::equal(memberships, std::span(rows).subspan(i * config.capacity(), memberships.size())));
        REQUIRE(memberships[alone.slot] == std::ranges::max(memberships));
        const float sum = std::reduce(memberships.begin(), memberships.end());
        REQUIRE((sum <= 1.001F && (sum >= 0.999F || config.algorithm == noise_cluster)));
    }
    CHECK(model.assign(Point(config.channels, infinite)).error() == Status::bad_sample);
}

TEST_CASE("a weight is as so many copies, and a bad or weightless row changes nothing") {
    Config config = EACH_METHOD;
    // These go by the number of members or their order, whatever they weigh.
    if (config.member_capacity() != 0 || config.algorithm == art) return;
    if (config.algorithm == noise_cluster) config.noise_distance = 5;
    if (config.algorithm == wcd) config.wcd = {1, 1, 2, 0.05F};
    INFO(name_of(config));
    Lessons once = groups_for(config, 40);
    Lessons repeated(config.channels);
    Point weights;
    for (std::size_t i = 0; i < 120; ++i) {
        weights.push_back(static_cast<float>(1 + i % 3));
        repeated.at(Point(once.stream[i].begin(), once.stream[i].end()), 1 + i % 3, once.labels[i], 0);
    }
    once.at(Point(config.channels, 1), 1, "a", 0).at(Point(config.channels, infinite), 1, "a", 0);
    weights.insert(weights.end(), {0, 1});

    const Model weighted = fitted(config, samples_for(config, once).weighted(weights));
    const Model copied = fitted(config, samples_for(config, repeated));
    CHECK(weighted.tally().rejected == 1);
    // A map may run the other way, and its ends pull less on its middle.
    if (config.algorithm == som) return;
    for (const std::size_t i : {0, 40, 80}) {
        const Point point(once.stream[i].begin(), once.stream[i].end());
        const Context ours = context_at(weighted, point);
        const Context theirs = context_at(copied, point);
        CHECK(ours.weight == Approx(theirs.weight));
        CHECK_THAT(Point(ours.centroid.begin(), ours.centroid.end()),
                   near({theirs.centroid.begin(), theirs.centroid.end()}, 2e-3));
    }
}

TEST_CASE("each stream method finds regimes that come one at a time, beside spikes, however the calls are cut") {
    const Config config = EACH_STREAM_METHOD;
    INFO(name_of(config));
    Lessons lessons = groups_for(config, 1500);
    for (const std::size_t spike : {3, 2000}) lessons.stream.values[3 * spike + 2] = -1e6F;
    const Samples samples = samples_for(config, lessons);
    Model whole = make(config);
    REQUIRE(whole.learn(samples));
    Model cut = make(config);
    for (std::size_t first = 0, count = 1; first < samples.count; first += count, count = count * 7 % 311) {
        REQUIRE(cut.learn(samples.slice(first, std::min(count, samples.count - first))));
        REQUIRE(restore(cut, save(cut)) == Status::ok);
    }
    CHECK(save(cut) == save(whole));
    CHECK(purity(whole, groups_for(config, 100, 2)) > 0.99);

    const std::vector<ContextId> live = ids_of(whole, groups_for(config, 100, 2).stream);
    whole.settle();
    CHECK(whole.invariants_hold());
    CHECK(total_weight(whole) == Approx(4500).margin(5));
    if (config.contexts == 3) CHECK(ids_of(whole, groups_for(config, 100, 2).stream) == live);
    CHECK(whole.assign(lessons.stream[2000])->novelty > 20);
}

TEST_CASE("an idle regime keeps its context and id") {
    Config config = EACH_STREAM_METHOD;
    // A map spreads its nodes by weight.
    if (config.algorithm == som || config.metric == mahalanobis) return;
    config.half_life = GENERATE(0, 2000);
    INFO(name_of(config) << ", half-life " << config.half_life);
    const Lessons lessons = groups_for(config, 300);
    Model model = make(config);
    REQUIRE(model.learn(samples_for(config, lessons)));
    model.settle();
    const ContextId idle = id_at(model, {10, 0, 0});
    learn(model, Stream(3).mixed({{0, 10, 0}, {0, 0, 10}}, 20000, 0.3F));
    model.settle();
    CHECK(purity(model, lessons) > 0.99);
    if (config.algorithm != art) CHECK(id_at(model, {10, 0, 0}) == idle);
}

TEST_CASE("a fitted model goes on learning, and merges with another") {
    const Config config = EACH_STREAM_METHOD;
    INFO(name_of(config));
    const Lessons lessons = groups_for(config, 400);
    const Samples samples = samples_for(config, lessons);
    Model continued = fitted(config, samples.slice(0, 800));
    Model merged = *load(save(continued));
    Model rest = make(config);
    REQUIRE((continued.learn(samples.slice(800, 400)) && rest.learn(samples.slice(800, 400))));
    continued.settle();
    REQUIRE(merged.merge(rest) == Status::ok);
    for (const Model* model : {&continued, &merged}) {
        CHECK(purity(*model, lessons) > 0.99);
        CHECK(total_weight(*model) == Approx(1200).margin(5));
    }
}

TEST_CASE("each method's contexts can have classifiers") {
    Config config = EACH_METHOD;
    INFO(name_of(config));
    config.fusion.emplace();
    CHECK(accuracy(fitted(config, groups_for(config, 100).samples()), groups_for(config, 100, 2).samples()) > 0.99);
}

TEST_CASE("a table of one sample, or of few distinct ones, gives as many contexts at most") {
    const Config config = EACH_METHOD;
    INFO(name_of(config));
    Point other(config.channels);
    other[0] = 1;
    const Stream stream = Stream(config.channels).exactly(Point(config.channels, 1), 20).exactly(other, 20);
    for (const std::size_t count : {1, 20, 40}) {
        const Model model = fitted(config, stream.samples().slice(0, count));
        if (config.algorithm != som) CHECK(model.codebook().contexts().size() == (count == 40 ? 2 : 1));
        CHECK(indices_of(model, stream.samples().slice(0, count)));
    }
}

TEST_CASE("a combination without a meaning is refused with the reason") {
    const auto reason = [](Config config) {
        config.channels = std::max(config.channels, 1U);
        return Model::create(config).error();
    };
    const Point scales{2};
    CHECK(reason({.algorithm = fuzzy, .metric = manhattan}) == Status::metric_needs_kmeans);
    CHECK(reason({.algorithm = som, .linkage = Linkage::medoid}) == Status::linkage_needs_kmeans);
    CHECK(reason({.metric = cosine, .scaling = Scaling::given, .scales = scales}) == Status::scales_have_no_effect);
    CHECK(reason({.contexts = 3, .algorithm = art}) == Status::art_finds_count);
    CHECK(reason({.algorithm = wcd}) == Status::no_classifiers);
    CHECK(reason({.metric = cosine, .fusion = FusionConfig{.error_trained = true}}) == Status::training_needs_plain);
    CHECK(reason({.channels = input_limit + 1, .metric = cosine}) == Status::too_large_for_method);
    CHECK(reason({.vigilance = 0.5F}) == Status::bad_method_setting);
    CHECK(reason({.contexts = 7, .algorithm = som, .grid_columns = 2}) == Status::bad_method_setting);
    CHECK(reason({.contexts = 2, .algorithm = geodesic}) == Status::needs_table);
    CHECK(reason({.algorithm = geodesic}) == Status::geodesic_needs_count);
    CHECK(reason({.metric = hamming}) == Status::needs_table);

    const Samples table = Samples::packed(scales, 1);
    CHECK(fit({.channels = 1, .contexts = 2}, table, {.start = FitOptions::Start::given, .centres = scales}).error() ==
          Status::bad_start);
    CHECK(fit({.channels = 1, .algorithm = som}, table, {.start = FitOptions::Start::plus_plus}).error() ==
          Status::bad_start);
    CHECK(fit({.channels = 1, .metric = hamming}, table).error() == Status::not_ready);
}

}  // namespace
}  // namespace ambit::test
