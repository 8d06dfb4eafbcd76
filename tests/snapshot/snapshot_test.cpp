#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>
#include <fstream>

#include "support/methods.hpp"
#include "support/testing.hpp"

namespace ambit::test {
namespace {

using Bytes = std::vector<std::byte>;

const Stream& history() {
    static const Stream stream =
        Stream(3).regimes(scattered(5, 3, 30, 5), 300, 1).exactly({1e6F, missing, 0}).at({0, 0, 0}, 21);
    return stream;
}

/// In the middle of a mini-batch and of a search, with an outlier held.
Model busy_model(Algorithm algorithm = fuzzy, std::uint32_t contexts = 4) {
    Model model =
        make({.channels = 3, .contexts = contexts, .max_contexts = 6, .algorithm = algorithm, .sketch_points = 64});
    learn(model, history());
    return model;
}

/// With experts, and in the middle of error training.
Model taught_model() {
    Model model =
        make({.channels = 2,
              .contexts = 2,
              .sketch_points = 64,
              .fusion = FusionConfig{
                  .classes = 3, .experts = 2, .prototypes = 8, .error_trained = true, .training_delay = 500}});
    REQUIRE(model.learn(with_regional_experts(crossed(1000)).samples()));
    return model;
}

Bytes stored(const std::string& name) {
    std::ifstream file(AMBIT_TESTS_DIR "/snapshot/" + name, std::ios::binary);
    const std::string text(std::istreambuf_iterator<char>(file), {});
    const auto bytes = std::as_bytes(std::span(text));
    return {bytes.begin(), bytes.end()};
}

/// Makes the checksums right again, as a forger or a faulty writer would.
void reseal(Bytes& bytes) {
    const auto header = static_cast<std::uint32_t>(XXH64(bytes.data(), 20, 0));
    std::memcpy(&bytes[20], &header, 4);
    const std::uint64_t whole = XXH64(bytes.data(), bytes.size() - 8, 0);
    std::memcpy(&bytes[bytes.size() - 8], &whole, 8);
}

TEST_CASE("a loaded model goes on exactly as the saved one") {
    const Point scales{1, 2, 3};
    const bool has_scales = GENERATE(false, true);
    Model original = make({.channels = 3,
                           .contexts = GENERATE(0U, 20U),
                           .algorithm = EACH_ALGORITHM,
                           .scaling = has_scales ? Scaling::given : Scaling::standard,
                           .scales = std::span(scales).first(has_scales ? 3 : 0),
                           .half_life = 900});
    Model reloaded = *load(save(original));
    for (std::size_t first = 0; first + 37 <= history().size(); first += 37) {
        REQUIRE(original.learn(history().samples().slice(first, 37)));
        REQUIRE(reloaded.learn(history().samples().slice(first, 37)));
        REQUIRE(save(reloaded) == save(original));
        reloaded = *load(save(reloaded));
    }
}

TEST_CASE("notes and the model's size can be read without loading") {
    const Model model = busy_model();
    const Bytes notes{std::byte{1}, std::byte{0}, std::byte{2}};
    const Bytes snapshot = save(model, notes);
    CHECK(std::ranges::equal(inspect(snapshot)->notes, notes));
    CHECK(inspect(snapshot)->model_bytes == required_bytes(model.config()));
}

TEST_CASE("every cut is refused as truncated, and every flipped bit as damage") {
    const Bytes whole = save(busy_model());
    for (std::size_t i = 0; i < whole.size(); ++i) {
        REQUIRE(load(std::span(whole).first(i)).error() == Status::snapshot_truncated);
        Bytes flipped = whole;
        flipped[i] ^= std::byte{1} << (i % 8);
        REQUIRE(load(flipped).error() == (i < 8 ? Status::not_a_snapshot : Status::snapshot_damaged));
    }
}

TEST_CASE("a later format is refused as too new") {
    Bytes bytes = save(busy_model());
    bytes[16] = std::byte{snapshot_version + 1};
    reseal(bytes);
    CHECK(load(bytes).error() == Status::snapshot_too_new);
}

TEST_CASE("nonsense under a right checksum is refused, or learned on from safely") {
    const bool is_taught = GENERATE(false, true);
    const Bytes whole = save(is_taught ? taught_model() : busy_model(EACH_ALGORITHM, GENERATE(0U, 4U)));
    const Stream more = Stream(3).at({5, 5, 5}, 40);
    const Lessons lessons = with_regional_experts(crossed(40));
    std::size_t refused = 0;
    for (std::size_t i = 24; i < whole.size() - 8; i += 3) {
        Bytes forged = whole;
        forged[i] = i % 2 == 0 ? ~forged[i] : std::byte{0x7F};
        reseal(forged);
        const Result<SnapshotInfo> outline = inspect(forged);
        if (outline && outline->model_bytes > 1000000) continue;
        Result<Model> model = load(forged);
        refused += model ? 0 : 1;
        if (!model) continue;
        // A forged name may have taken the room for an expert.
        const Result<Tally> tally = model->learn(is_taught ? lessons.samples() : more.samples());
        REQUIRE((tally ? tally->accepted == 40 : tally.error() == Status::no_room_for_scores));
    }
    CHECK(refused > 50);
}

TEST_CASE("so is nonsense in a model of any other method, in the middle of a solution") {
    Config config = GENERATE(from_range(every_method()));
    if (config.is_plain() || config.metric.kind == Metric::Kind::cosine) return;
    INFO(name_of(config));
    config.max_contexts = 4;
    config.sketch_points = 64;
    if (config.fusion) config.fusion = FusionConfig{.classes = 3, .prototypes = 4};
    const Lessons lessons = groups_for(config, 70);
    const Samples samples = samples_for(config, lessons);
    Model model = config.needs_table() ? std::move(fit(config, samples)->model) : make(config);
    REQUIRE(model.learn(samples.slice(0, 160)));
    const Bytes whole = save(model);
    // The sections before it are those of a plain model.
    const auto tag = std::as_bytes(std::span("OVER", 4));
    const auto section = std::search(whole.begin(), whole.end(), tag.begin(), tag.end());
    for (auto i = static_cast<std::size_t>(section - whole.begin()); i < whole.size() - 8; i += 23) {
        Bytes forged = whole;
        forged[i] = i % 2 == 0 ? ~forged[i] : std::byte{0x7F};
        reseal(forged);
        Result<Model> loaded = load(forged);
        if (loaded) REQUIRE(loaded->learn(samples.slice(160, 20))->accepted == 20);
    }
}

TEST_CASE("restore fills a model of the same config, and spares it on failure") {
    const Bytes snapshot = save(busy_model());
    Model model = make(busy_model().config());
    learn(model, Stream(3).at({7, 7, 7}, 500));
    const Bytes before = save(model);
    CHECK(restore(model, std::span(snapshot).first(100)) == Status::snapshot_truncated);
    CHECK(restore(model, save(busy_model(kmeans))) == Status::incompatible_model);
    CHECK(save(model) == before);

    Bytes flash_page = snapshot;
    flash_page.resize(snapshot.size() + 100, std::byte{0xFF});
    CHECK(restore(model, flash_page) == Status::ok);
    CHECK(save(model) == snapshot);
}

TEST_CASE("a sink that fails ends the save") {
    struct FullDisk final : Sink {
        int writes = 0;
        bool write(std::span<const std::byte> /*bytes*/) override { return ++writes < 5; }
    } disk;
    CHECK(save(busy_model(), disk) == Status::write_failed);
    CHECK(disk.writes == 5);
}

TEST_CASE("a stored snapshot of version 1 opens whole") {
    const Bytes bytes = stored("version_1.ambit");
    Result<Model> model = load(bytes);
    REQUIRE(model);
    CHECK(model->tally().accepted == 1213);
    CHECK(finds_all(*model, {{0, 0, 0, 0, 0, 0}, {10, 10, 10, 10, 10, 10}, {20, 20, 20, 20, 20, 20}}, 1.5F));
    CHECK(std::ranges::equal(save(*model, inspect(bytes)->notes), bytes));
}

TEST_CASE("a stored snapshot of version 2 opens whole") {
    const Bytes bytes = stored("version_2.ambit");
    Result<Model> model = load(bytes);
    REQUIRE(model);
    CHECK(model->fusion()->label_tally().learned == 1000);
    CHECK(model->fusion()->best_expert(model->assign(Point{-10, 0})->slot) == "west");
    CHECK(accuracy(*model, with_regional_experts(crossed(500, 2)).samples()) > 0.95);
    CHECK(save(*model, inspect(bytes)->notes) == bytes);
}

TEST_CASE("a stored snapshot of version 3 opens whole") {
    const Bytes bytes = stored("version_3.ambit");
    Result<Model> model = load(bytes);
    REQUIRE(model);
    CHECK(model->config().window() == WindowConfig{.length = 8, .hop = 2, .features = feature::mean | feature::max});
    CHECK((model->is_frozen() && model->baseline()->is_commissioned() && model->config().signal->dwell == 3));
    CHECK(model->codebook().fingerprint() == 0x4f1bb3a88a9b1850);
    CHECK(model->baseline()->is_alarming(id_at(*model, {100, 101})));
    CHECK_FALSE(model->baseline()->is_alarming(id_at(*model, {0, 1})));
    CHECK(save(*model, inspect(bytes)->notes) == bytes);
}

TEST_CASE("stored models of other methods still open, whole") {
    const Bytes bytes = stored(GENERATE("version_2_ellipsoids.ambit", "version_2_geodesic.ambit"));
    Result<Model> model = load(bytes);
    REQUIRE(model);
    CHECK(purity(*model, groups_for(model->config(), 100, 2)) > 0.99);
    CHECK(save(*model) == bytes);
}

TEST_CASE("a snapshot fills a model with more room for classifiers, and not one with less") {
    const Model taught = taught_model();
    const Lessons more = with_regional_experts(crossed(300, 2));
    Config config = taught.config();
    config.fusion->classes = 9;
    config.fusion->experts = 3;
    Model wider = make(config);
    Model same = *load(save(taught));
    REQUIRE(restore(wider, save(taught)) == Status::ok);
    REQUIRE((wider.learn(more.samples()) && same.learn(more.samples())));
    CHECK(probabilities_of(wider, more.samples()) == probabilities_of(same, more.samples()));
    CHECK(restore(same, save(wider)) == Status::incompatible_model);

    Config narrow = taught.config();
    narrow.fusion->scores = narrow.fusion->score_capacity();
    narrow.fusion->classes = taught.fusion()->class_count();
    Model tight = make(narrow);
    CHECK(restore(tight, save(taught)) == Status::ok);
    --narrow.fusion->classes;
    tight = make(narrow);
    CHECK(restore(tight, save(taught)) == Status::incompatible_model);

    config.fusion.reset();
    Model bare = make(config);
    CHECK(restore(bare, save(taught)) == Status::incompatible_model);
    learn(bare, more.stream);
    REQUIRE(restore(wider, save(bare)) == Status::ok);
    CHECK(ids_of(wider, more.stream) == ids_of(bare, more.stream));
    CHECK(wider.fusion()->class_count() == 0);
}

}  // namespace
}  // namespace ambit::test
