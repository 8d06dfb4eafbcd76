#include "support/methods.hpp"
#include "support/testing.hpp"

namespace ambit::test {
namespace {

const std::vector<Point> healthy{{0, 0, 1000}, {50, 0, 1000}, {0, 80, 2000}};

/// A model and one source's alarm.
struct Watched {
    explicit Watched(Config config = {.channels = 3}, float sensitivity = 1)
        : model(make((config.signal = SignalConfig{.sensitivity = sensitivity}, config))),
          alarm(*Alarm::create(config.channels)) {}

    std::vector<std::uint8_t> learn(const Samples& samples) {
        std::vector<std::uint8_t> states(samples.count);
        REQUIRE(alarm.learn(model, samples, {}, states));
        return states;
    }
    std::ptrdiff_t alarming_in(const Stream& stream) { return std::ranges::count(learn(stream.samples()), 1); }
    void get_to_know() { alarming_in(Stream(3).regimes(healthy, 1000, 1).regimes(healthy, 1000, 1)); }

    Model model;
    Alarm alarm;
};

TEST_CASE("steady regimes raise no alarm, with glitches and gaps and in any order") {
    Watched watched({.channels = 3, .contexts = GENERATE(0U, 2U, 8U), .algorithm = EACH_ALGORITHM});
    watched.get_to_know();
    if (GENERATE(false, true)) REQUIRE(watched.model.baseline()->commission() == Status::ok);
    Stream stream(3, 2);
    for (int round = 0; round < 10; ++round) {
        stream.regimes(healthy, 300, 1).exactly({1e9F, 0, 0}).mixed(healthy, 100, 1).exactly({infinite, 0, 0}, 20);
        stream.at({0, missing, 1000}, 50, 1).exactly({-3e4F * static_cast<float>(round + 1), 0, 1000}, 2);
    }
    CHECK(watched.alarming_in(stream) == 0);
}

TEST_CASE("a shift of five deviations alarms soon, names its channel, and ends soon after it") {
    struct Changes final : Alarm::Listener {
        std::vector<std::pair<std::size_t, bool>> seen;
        void on_alarm(const Alarm& alarm, std::size_t position) override { seen.emplace_back(position, alarm.is_on()); }
    } changes;
    const std::uint32_t channel = GENERATE(0, 1, 2);
    Watched watched;
    watched.get_to_know();
    Point shifted = healthy[1];
    shifted[channel] += GENERATE(5.0F, -5.0F, 1e6F);
    watched.alarm.set_listener(&changes);
    const Stream stream = Stream(3, 2).at(healthy[1], 100, 1).at(shifted, 200, 1).at(healthy[1], 100, 1);
    REQUIRE(watched.alarm.judge(watched.model, stream.samples()) == Status::ok);
    REQUIRE(changes.seen.size() == 2);
    CHECK((changes.seen[0].second && changes.seen[0].first > 102 && changes.seen[0].first < 120));
    CHECK((!changes.seen[1].second && changes.seen[1].first > 300 && changes.seen[1].first < 350));
    CHECK(std::ranges::count(watched.alarm.blamed(), channel) == 1);
    if (std::abs(shifted[channel] - healthy[1][channel]) < 6) CHECK(watched.alarm.blamed().size() == 1);
}

TEST_CASE("more noise alarms too, and the sensitivity decides about a small change") {
    const auto alarms = [](float sensitivity, const Stream& stream) {
        Watched watched({.channels = 3}, sensitivity);
        watched.get_to_know();
        watched.model.baseline()->commission();
        return watched.alarming_in(stream) > 400;
    };
    const Stream small_shift = Stream(3).at({2, 0, 1000}, 500, 0.7F);
    CHECK(alarms(1, Stream(3).at(healthy[0], 500, 4)));
    CHECK_FALSE(alarms(1, small_shift));
    CHECK(alarms(2, small_shift));
}

TEST_CASE("a channel that wanders is given room, whether it was learned or fitted") {
    const auto wandering = [](std::size_t count, float& level, unsigned seed) {
        Stream stream = Stream(2, seed).at({0, 0}, count, 1);
        for (std::size_t i = 0; i < count; ++i) stream.values[2 * i] = level += 0.02F + 0.1F * stream.values[2 * i];
        return stream;
    };
    float level = 0;
    const Stream start = wandering(400, level, 1);
    Watched watched({.channels = 2});
    watched.alarming_in(start);
    if (GENERATE(false, true)) watched.model = std::move(fit(watched.model.config(), start.samples())->model);
    watched.model.baseline()->commission();
    CHECK(watched.alarming_in(wandering(400, level, 2)) == 0);
    CHECK(watched.alarming_in(Stream(2).at({level, 6}, 50, 0.1F)) > 30);
}

TEST_CASE("a channel that is seldom sampled alarms, and one that has died stops") {
    const auto sparse = [](float level, std::size_t count) {
        Stream stream = Stream(2).at({0, level}, count, 1);
        for (std::size_t i = 0; i < count; ++i) stream.values[2 * i + 1] = i % 10 == 0 ? stream[i][1] : missing;
        return stream;
    };
    Watched watched({.channels = 2, .contexts = 1});
    CHECK(watched.alarming_in(sparse(0, 5000)) == 0);
    watched.model.baseline()->commission();
    CHECK(watched.alarming_in(sparse(6, 1000)) > 850);
    watched.alarming_in(Stream(2).at({0, missing}, 10000, 1));
    CHECK_FALSE(watched.alarm.is_on());
}

TEST_CASE("a context that spans two levels still alarms well beyond them") {
    Watched watched({.channels = 1, .contexts = 1});
    watched.alarming_in(Stream(1).regimes({{-1}, {1}}, 2000, 0.01F));
    watched.model.baseline()->commission();
    CHECK(watched.alarming_in(Stream(1).at({35}, 100, 0.01F)) > 80);
}

TEST_CASE("a model that takes over a baseline alarms as the other does") {
    Watched old;
    Watched fresh({.channels = 3, .contexts = 4});
    const Stream faulty = Stream(3, 2).at({50, 80, 1000}, 1000, 1);
    old.get_to_know();
    fresh.get_to_know();
    fresh.alarming_in(faulty);
    CHECK(fresh.model.baseline()->take_over(*old.model.baseline()) == Status::not_commissioned);
    old.model.baseline()->commission();
    CHECK(Watched({.channels = 2}).model.baseline()->take_over(*old.model.baseline()) == Status::incompatible_model);
    REQUIRE(fresh.model.baseline()->take_over(*old.model.baseline()) == Status::ok);
    fresh.model = *load(save(fresh.model));
    const Stream both = Stream(faulty).regimes(healthy, 200, 1);
    CHECK(fresh.learn(both.samples()) == old.learn(both.samples()));
    CHECK(fresh.model.baseline()->is_alarming(id_at(fresh.model, {50, 80, 1000})));
}

TEST_CASE("a new regime alarms until it is learned; once commissioned, until it is accepted") {
    Config config{.channels = 3, .contexts = GENERATE(0U, 4U), .half_life = GENERATE(0.0, 2000.0)};
    config.algorithm = GENERATE(as<Algorithm>{}, kmeans, fuzzy, gustafson_kessel);
    Watched watched(config);
    Baseline& baseline = *watched.model.baseline();
    CHECK(baseline.commission() == Status::not_ready);
    watched.get_to_know();
    const Point fault{50, 80, 1000};
    const Stream faulty = Stream(3, 2).at(fault, 3000, 1);
    if (GENERATE(false, true)) {
        const std::ptrdiff_t alarming = watched.alarming_in(faulty);
        CHECK((alarming > 0 && alarming < 600 && !watched.alarm.is_on()));
        CHECK(baseline.accept(id_at(watched.model, fault)) == Status::not_commissioned);
        return;
    }
    REQUIRE(baseline.commission() == Status::ok);
    CHECK(watched.alarming_in(faulty) > 2980);
    watched.model.settle();
    watched.model = *load(save(watched.model));
    CHECK(watched.alarming_in(faulty) == 3000);
    const ContextId id = id_at(watched.model, fault);
    CHECK(watched.model.baseline()->is_alarming(id));
    CHECK_FALSE(watched.model.baseline()->is_alarming(id_at(watched.model, healthy[2])));

    CHECK(watched.model.baseline()->accept(id + 1000) == Status::unknown_context);
    REQUIRE(watched.model.baseline()->accept(id) == Status::ok);
    CHECK_FALSE(watched.model.baseline()->is_alarming(id));
    CHECK(watched.alarming_in(faulty) < 50);
    CHECK(watched.alarming_in(Stream(3, 3).regimes(healthy, 500, 1)) == 0);
}

TEST_CASE("a slow drift that the centroid follows still alarms once commissioned") {
    Watched watched({.channels = 1, .contexts = 1, .half_life = 500});
    watched.alarming_in(Stream(1).at({0}, 2000, 1));
    watched.model.baseline()->commission();
    Stream drift(1);
    for (int step = 0; step < 100; ++step) drift.at({0.06F * static_cast<float>(step)}, 200, 1);
    watched.alarming_in(drift);
    CHECK((watched.alarm.is_on() && first_channels(watched.model)[0] > 5));
    std::uint32_t accepted = 0;
    while (watched.model.baseline()->accept(id_at(watched.model, {6})) == Status::ok && accepted < 99) ++accepted;
    CHECK(accepted == Baseline::spare_contexts);
}

TEST_CASE("alarms and the model do not depend on how samples are cut into calls, or on a save between") {
    const Stream stream = Stream(3).regimes(healthy, 3000, 1).at({9, 9, 1000}, 400, 1).mixed(healthy, 300, 1);
    Watched whole;
    Watched cut;
    const std::vector<std::uint8_t> expected = whole.learn(stream.samples());
    std::vector<std::uint8_t> found;
    for (std::size_t size = 1; found.size() < stream.size(); size = size * 7 % 311) {
        std::ranges::copy(cut.learn(stream.samples().slice(found.size(), std::min(size, stream.size() - found.size()))),
                          std::back_inserter(found));
        cut.model = *load(save(cut.model));
    }
    CHECK(found == expected);
    CHECK(save(cut.model) == save(whole.model));
    CHECK(ids_of(whole.model, stream) == [&] {
        Model bare = make({.channels = 3});
        learn(bare, stream);
        return ids_of(bare, stream);
    }());
}

TEST_CASE("judging starts after 256 good samples, wherever the calls end") {
    Stream stream = Stream(3).at(healthy[0], 300, 1).at({900, 900, 9000}, 60, 1);
    std::fill_n(stream.values.begin(), 3 * 20, missing);
    Watched whole;
    Watched cut;
    const std::vector<std::uint8_t> states = whole.learn(stream.samples());
    CHECK(states.back() == 1);
    for (std::size_t i = 0; i < stream.size(); ++i) REQUIRE(cut.learn(stream.samples().slice(i, 1))[0] == states[i]);
}

TEST_CASE("every method has a baseline, and holds still when frozen") {
    Config config = GENERATE(from_range(every_method()));
    INFO(name_of(config));
    config.signal = SignalConfig();
    const Lessons lessons = groups_for(config, 150);
    const Samples samples = samples_for(config, lessons);
    Model model = config.needs_table() ? std::move(fit(config, samples)->model) : make(config);
    Alarm alarm = *Alarm::create(config.channels);
    REQUIRE(alarm.learn(model, samples));
    REQUIRE(model.freeze() == Status::ok);
    const std::uint64_t fingerprint = model.codebook().fingerprint();
    std::vector<std::uint8_t> states(samples.count);
    REQUIRE(Alarm::create(config.channels)->learn(model, samples, {}, states)->accepted == samples.count);
    CHECK(std::ranges::count(states, 1) == 0);

    model = *load(save(model));
    REQUIRE(model.learn(samples_for(config, groups_for(config, 200, 2))));
    model.settle();
    model.skip_past(1000, 100000);
    CHECK((model.is_frozen() && model.codebook().fingerprint() == fingerprint));
    CHECK(model.invariants_hold());
}

TEST_CASE("a frozen model teaches its classifiers and nothing else, and resumes") {
    Model model = make({.channels = 2,
                        .contexts = 2,
                        .half_life = 300,
                        .expiry = 900,
                        .fusion = FusionConfig{.error_trained = GENERATE(false, true), .training_delay = 100}});
    CHECK(model.freeze() == Status::not_ready);
    learn(model, crossed(1000).stream);
    REQUIRE(model.freeze() == Status::ok);
    const std::uint64_t fingerprint = model.codebook().fingerprint();
    const Stream elsewhere = Stream(2).at({500, 500}, 2000);
    learn(model, elsewhere);
    CHECK(model.learn(elsewhere[0])->outlier);
    REQUIRE(model.learn(crossed(2000, 2).samples()));
    REQUIRE(model.fusion()->fit(crossed(500, 3).samples()) == Status::ok);
    CHECK(model.merge(make({.channels = 2})) == Status::frozen);
    CHECK(accuracy(model, crossed(500, 4).samples()) > 0.95);
    CHECK(load(save(model))->codebook().fingerprint() == fingerprint);

    model.resume();
    learn(model, elsewhere);
    CHECK(model.codebook().fingerprint() != fingerprint);
    CHECK_FALSE(model.assign(elsewhere[0])->outlier);
}

TEST_CASE("models with and without a baseline fill each other, unless their windows differ") {
    Watched watched;
    watched.get_to_know();
    Model bare = make({.channels = 3});
    REQUIRE(restore(bare, save(watched.model)) == Status::ok);
    CHECK(bare.codebook().fingerprint() == watched.model.codebook().fingerprint());
    CHECK(watched.alarm.judge(bare, Stream(3).at(healthy[0], 1).samples()) == Status::no_baseline);
    CHECK(watched.alarm.judge(watched.model, Stream(2).at({0, 0}, 1).samples()) == Status::wrong_shape);

    watched.model = *load(save(bare), std::nullopt, SignalConfig());
    CHECK(watched.alarming_in(Stream(3).at(healthy[0], 100, 1).at({9, 0, 1000}, 20, 1)) > 5);
    const SignalConfig windowed{{.length = 8, .features = feature::mean}};
    CHECK(load(save(bare), std::nullopt, windowed).error() == Status::incompatible_model);
    CHECK(restore(bare, save(make({.channels = 3, .signal = windowed}))) == Status::incompatible_model);
    CHECK(bare.merge(make({.channels = 3, .signal = windowed})) == Status::incompatible_model);
    CHECK(load(save(watched.model), FusionConfig{.error_trained = true}));
}

}  // namespace
}  // namespace ambit::test
