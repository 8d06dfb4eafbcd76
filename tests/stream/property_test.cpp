// Random operations on random configs. RC_PARAMS holds the seed; a failure prints how to repeat it.

#include <rapidcheck.h>

#include <map>
#include <numeric>

#include "support/testing.hpp"

namespace ambit::test {
namespace {

/// Checks that events tell the whole story: the contexts that they leave alive are those of each codebook.
class Registrar final : public Listener {
public:
    bool is_consistent = true;

    void on_event(const Event& event) override {
        if (event.kind == Event::Kind::born || event.kind == Event::Kind::split) {
            is_consistent &= event.id > highest_ && live_.emplace(event.slot, event.id).second;
            highest_ = event.id;
            return;
        }
        is_consistent &= live_.contains(event.slot) && live_[event.slot] == event.id;
        if (event.kind == Event::Kind::retired) live_.erase(event.slot);
    }

    void on_codebook(const Codebook& codebook, std::uint64_t /*first_sample*/) override {
        std::map<Slot, ContextId> listed;
        for (const Context& context : codebook.contexts()) {
            listed[context.slot] = context.id;
            is_consistent &= std::isfinite(context.weight + context.radius) && context.radius > 0 &&
                             std::ranges::all_of(context.centroid, [](float value) { return std::isfinite(value); });
        }
        is_consistent &= listed == live_ && codebook.version() > version_;
        version_ = codebook.version();
    }

private:
    std::map<Slot, ContextId> live_;
    ContextId highest_ = 0;
    std::uint64_t version_ = 0;
};

Config any_config() {
    return {.channels = *rc::gen::element(1U, 2U, 3U, 5U, 18U),
            .contexts = *rc::gen::element(0U, 0U, 1U, 2U, 5U, 17U),
            .max_contexts = *rc::gen::element(1U, 6U, 17U),
            .algorithm = *rc::gen::element(0, 1) != 0 ? fuzzy : kmeans,
            .fuzziness = *rc::gen::element(1.01F, 1.25F, 2.0F, 7.0F),
            .scaling = *rc::gen::element(Scaling::standard, Scaling::standard, Scaling::none),
            .half_life = *rc::gen::element(0.0, 0.0, 3.0, 300.0),
            .expiry = *rc::gen::element(0.0, 0.0, 0.0, 400.0),
            .sketch_points = *rc::gen::element(0U, 70U),
            .seed = *rc::gen::arbitrary<std::uint64_t>()};
}

FusionConfig any_fusion() {
    return {.classes = 5,
            .experts = 2,
            .prototypes = *rc::gen::element(4U, 19U),
            .error_trained = *rc::gen::element(false, true),
            .training_delay = *rc::gen::element(0U, 100U)};
}

void take_any_method(Config& config) {
    config.algorithm = algorithms.at(*rc::gen::element(0, 1, 2, 3, 4, 5, 7, 8));
    config.metric = metrics.at(*rc::gen::element(0, 2, 3));
    config.sketch_points = 70;
    if (config.algorithm == art) config.contexts = 0;
    if (config.algorithm.needs_labels() && !config.fusion) config.fusion = any_fusion();
    if (config.fusion) config.fusion->error_trained = false;
}

/// One regime, with whatever can be wrong with it.
struct Block {
    Block(const Config& config, double& clock) : stream(config.channels, *rc::gen::arbitrary<unsigned>()) {
        const float size = *rc::gen::element(1.0F, 1.0F, 1.0F, 10.0F, 1e-25F, 1e14F);
        Point centre(config.channels);
        for (float& value : centre) value = size * *rc::gen::element(-9.0F, 0.0F, 1.0F, 4.0F);
        stream.at(centre, *rc::gen::element(1, 9, 40, 300), size * *rc::gen::element(0.0F, 0.01F, 1.0F));

        std::mt19937 random(*rc::gen::arbitrary<unsigned>());
        const float flaw = *rc::gen::element(missing, missing, infinite, 1e15F, 0.0F);
        const unsigned flawed_one_in = *rc::gen::element(2U, 50U, 1U << 30U, 1U << 30U);
        for (float& value : stream.values) value = random() % flawed_one_in == 0 ? flaw : value;
        if (*rc::gen::element(false, false, true)) {
            const float heaviest = *rc::gen::element(1e-17F, 3.0F, 1e15F);
            for (std::size_t i = 0; i < stream.size(); ++i)
                weights.push_back(heaviest * static_cast<float>(random() % 3) / 2);
        }
        if (*rc::gen::element(false, false, true)) {
            clock += *rc::gen::element(0.0, -50.0, 1e9);
            for (std::size_t i = 0; i < stream.size(); ++i) times.push_back(clock += 0.7);
        }
        if (config.fusion) annotate(random);
    }

    void annotate(std::mt19937& random) {
        static constexpr std::array<std::string_view, 4> classes{"a", "b", "c", "d"};
        static constexpr std::array<ScoreColumn, 5> all{{{"x", "b"}, {"x", "a"}, {"y", "e"}, {"y", "a"}, {"y", "c"}}};
        const unsigned labelled_one_in = *rc::gen::element(1U, 1U, 30U, 1U << 30U);
        const unsigned kinds = *rc::gen::element(1U, 4U);
        for (std::size_t i = 0; i < stream.size(); ++i)
            labels.push_back(random() % labelled_one_in == 0 ? classes.at(random() % kinds) : "");
        columns = std::span(all).first(*rc::gen::element(0, 2, 5, 5));
        const Point values =
            *rc::gen::element(Point{0.1F, 0.5F, 0.9F}, Point{0, 1, missing, -infinite, infinite, -3e38F, 3e38F});
        for (std::size_t i = 0; i < stream.size() * columns.size(); ++i)
            scores.push_back(values[random() % values.size()]);
    }

    Samples samples() const {
        return stream.samples().weighted(weights).timed(times).labelled(labels).scored(columns, scores);
    }

    Stream stream;
    Point weights;
    std::vector<double> times;
    std::vector<std::string_view> labels;
    std::span<const ScoreColumn> columns;
    Point scores;
};

/// Whether each answer is the top of a row of probabilities that sums to 1.
bool answers_properly(const Model& model, const Block& block) {
    if (model.fusion() == nullptr || model.codebook().contexts().empty()) return true;
    const std::size_t width = model.config().fusion->classes;
    std::vector<Class> classes(block.stream.size());
    Point rows(classes.size() * width);
    bool is_proper =
        model.fusion()->classify(block.samples(), {.classes = classes, .class_probabilities = rows}) == Status::ok;
    for (std::size_t i = 0; i < classes.size(); ++i) {
        const auto row = std::span(rows).subspan(i * width, width);
        const float sum = std::reduce(row.begin(), row.end());
        is_proper &= classes[i] == no_class ? sum == 0
                                            : std::abs(sum - 1) < 1e-3F && row[classes[i]] == std::ranges::max(row) &&
                                                  std::ranges::min(row) >= 0;
    }
    return is_proper;
}

/// Learns a block in random pieces, and returns its ids.
std::vector<ContextId> learn_in_pieces(Model& model, const Block& block) {
    std::mt19937 random(*rc::gen::arbitrary<unsigned>());
    std::vector<ContextId> ids(block.stream.size());
    for (std::size_t first = 0, count = 0; first < ids.size(); first += count) {
        count = std::min<std::size_t>(ids.size() - first, random() % 2 == 0 ? 1 : random() % 90);
        if (count == 1 && block.times.empty() && block.labels.empty()) {
            const auto result = model.learn(block.stream[first], block.weights.empty() ? 1 : block.weights[first]);
            ids[first] = result ? result->id : no_context;
        } else {
            RC_ASSERT(
                bool(model.learn(block.samples().slice(first, count), {.ids = std::span(ids).subspan(first, count)})));
        }
    }
    return ids;
}

TEST_CASE("any history keeps the invariants, and its cuts, saves and loads change nothing") {
    CHECK(rc::check([] {
        Config config = any_config();
        if (*rc::gen::element(false, true)) config.fusion = any_fusion();
        if (*rc::gen::element(false, false, true)) take_any_method(config);
        Model plain = make(config);
        Model disturbed = make(config);
        Registrar registrar;
        plain.set_listener(&registrar);
        double clock = 0;
        for (int operations = *rc::gen::resize(100, rc::gen::inRange(1, 25)); operations > 0; --operations) {
            const Block block(config, clock);
            std::vector<ContextId> ids(block.stream.size());
            const Tally tally = *plain.learn(block.samples(), {.ids = ids});
            RC_ASSERT(tally.accepted + tally.rejected == ids.size());
            RC_ASSERT(learn_in_pieces(disturbed, block) == ids);

            const int interlude = *rc::gen::element(0, 1, 1, 1, 2, 3, 4, 4, 5, 6);
            if (interlude == 0) static_cast<void>(disturbed.assign(block.samples(), {.ids = ids}));
            if (interlude == 1) RC_ASSERT(restore(disturbed, save(disturbed)) == Status::ok);
            if (interlude == 2) {
                plain.settle();
                disturbed.settle();
            }
            if (interlude == 3) {
                Config other_config = any_config();
                other_config.channels = config.channels;
                if (config.fusion) other_config.fusion = any_fusion();
                if (!config.is_plain()) other_config = config;
                Model other = make(other_config);
                RC_ASSERT(bool(other.learn(Block(config, clock).samples())));
                RC_ASSERT(plain.merge(other) == Status::ok && disturbed.merge(other) == Status::ok);
            }
            if (interlude == 5 && config.fusion)
                RC_ASSERT(plain.fusion()->reset_expert("x") == disturbed.fusion()->reset_expert("x"));
            if (interlude == 6 && config.fusion)
                RC_ASSERT(plain.fusion()->fit(block.samples()) == disturbed.fusion()->fit(block.samples()));
            RC_ASSERT(answers_properly(plain, block));
            RC_ASSERT(plain.invariants_hold());
            RC_ASSERT(registrar.is_consistent);
            RC_ASSERT(bool(save(plain) == save(disturbed)));
        }
    }));
}

TEST_CASE("the weight of all contexts is that of the samples, less outliers that never became a regime") {
    CHECK(rc::check([] {
        Config config = any_config();
        config.half_life = config.expiry = 0;
        std::vector<Model> shards;
        double flagged = 0;
        double offered = 0;
        for (int shard = *rc::gen::element(1, 3); shard > 0; --shard) {
            // A long calm start, so that the screening of the first samples holds none back.
            Stream stream = Stream(config.channels).at(Point(config.channels), 100, 1);
            stream.regimes(
                scattered(5, config.channels, *rc::gen::element(3.0F, 100.0F), 0, *rc::gen::arbitrary<unsigned>()), 400,
                1);
            const Point weights(stream.size(), 0.25F);
            flagged +=
                0.25 * static_cast<double>(
                           shards.emplace_back(make(config)).learn(stream.samples().weighted(weights))->outliers);
            offered += 0.25 * static_cast<double>(stream.size());
        }
        Model total = make(config);
        double in_shards = 0;
        for (Model& shard : shards) {
            RC_ASSERT(total.merge(shard) == Status::ok);
            shard.settle();
            in_shards += total_weight(shard);
        }
        RC_ASSERT(in_shards <= offered + 1e-6 && in_shards >= offered - flagged - 1e-6);
        RC_ASSERT(std::abs(total_weight(total) - in_shards) < 1e-6);
    }));
}

}  // namespace
}  // namespace ambit::test
