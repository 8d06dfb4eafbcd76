// The C interface, against the same calls in C++.

#include "ambit/ambit.h"
#include "support/testing.hpp"

namespace ambit::test {
namespace {

struct InBuffer {
    explicit InBuffer(const ambit_config& config) : memory(ambit_required_bytes(&config) / 8 + 1) {
        REQUIRE(ambit_create(&config, memory.data(), ambit_required_bytes(&config), &model) == AMBIT_OK);
    }

    std::vector<std::byte> saved() const {
        std::vector<std::byte> all;
        const auto append = [](const void* bytes, std::size_t size, void* to) {
            std::copy_n(static_cast<const std::byte*>(bytes), size,
                        std::back_inserter(*static_cast<decltype(all)*>(to)));
            return true;
        };
        REQUIRE(ambit_save(model, append, &all) == AMBIT_OK);
        return all;
    }

    std::vector<double> memory;
    ambit_model* model = nullptr;
};

const std::vector<Point> corners{{0, 0}, {10, 0}, {0, 10}};

TEST_CASE("C makes the model that C++ makes, with its results and events") {
    const float scales[] = {2, 3};
    ambit_config given{};
    given.channels = 2;
    Config config{.channels = 2};
    if (GENERATE(false, true)) {
        given = {2, 3, 0, 100, scales, false, 500, 9000, 7, {}};
        ambit_use_fuzzy(&given, 2);
        ambit_use_classifiers(&given, 5, 8);
        ambit_use_window(&given, {16, 0, 0, 0});
        config = {2, 3, 32, fuzzy, euclidean, Linkage::centre, 2, Scaling::given, scales, 500, 9000, 100, 7};
        config.fusion = FusionConfig{.classes = 5, .prototypes = 8};
        config.signal = SignalConfig{{.length = 16}};
    }
    InBuffer c(given);
    Model model = make(config);
    EventLog log;
    std::vector<ContextId> heard;
    model.set_listener(&log);
    ambit_on_event(
        c.model, [](const ambit_event* event, void* to) { static_cast<decltype(heard)*>(to)->push_back(event->id); },
        &heard);

    const Stream stream = Stream(2).regimes(corners, 300);
    std::vector<ContextId> ids(stream.size());
    REQUIRE(ambit_learn_block(c.model, stream.values.data(), stream.size() - 1, 2, nullptr) == AMBIT_OK);
    REQUIRE(ambit_learn(c.model, stream[stream.size() - 1].data(), 2, nullptr, nullptr) == AMBIT_OK);
    learn(model, stream);
    ambit_settle(c.model);
    model.settle();
    CHECK(c.saved() == save(model));
    CHECK(std::ranges::equal(heard, log.events, {}, {}, &Event::id));
    REQUIRE(ambit_assign_block(c.model, stream.values.data(), stream.size(), 2, ids.data()) == AMBIT_OK);
    CHECK(ids == ids_of(model, stream));

    ambit_assignment found;
    std::vector<float> memberships(config.capacity());
    std::vector<float> expected = memberships;
    REQUIRE(ambit_assign(c.model, stream[5].data(), 2, &found, memberships.data()) == AMBIT_OK);
    const Assignment wanted = *model.assign(stream[5], expected);
    CHECK(std::tie(found.id, found.slot, found.distance, found.novelty, found.is_outlier, memberships) ==
          std::tie(wanted.id, wanted.slot, wanted.distance, wanted.novelty, wanted.outlier, expected));
    ambit_context first;
    CHECK(ambit_contexts(c.model, &first, 1) == 3);
    CHECK(std::ranges::equal(std::span(first.centroid, 2), model.codebook().contexts()[0].centroid));
}

TEST_CASE("C merges, freezes, and names each failure") {
    ambit_config config{};
    config.channels = 2;
    InBuffer ours(config);
    InBuffer theirs(config);
    const float sample[] = {1, infinite};
    CHECK(ambit_freeze(ours.model) == AMBIT_NOT_READY);
    CHECK(ambit_learn(ours.model, sample, 1, nullptr, nullptr) == AMBIT_WRONG_SHAPE);
    CHECK(ambit_learn(ours.model, sample, 2, nullptr, nullptr) == AMBIT_BAD_SAMPLE);
    CHECK(ambit_teach(ours.model, sample, 2, "a") == AMBIT_NO_CLASSIFIERS);
    CHECK(ambit_restore(ours.model, sample, sizeof sample) == AMBIT_NOT_A_SNAPSHOT);
    CHECK(ambit_save(
              ours.model, [](const void*, std::size_t, void*) { return false; }, nullptr) == AMBIT_WRITE_FAILED);

    ambit_learn_block(ours.model, Stream(2).regimes({corners[0], corners[1]}, 300).values.data(), 600, 2, nullptr);
    ambit_learn_block(theirs.model, Stream(2).regimes({corners[1], corners[2]}, 300).values.data(), 600, 2, nullptr);
    REQUIRE(ambit_freeze(ours.model) == AMBIT_OK);
    CHECK(ambit_merge(ours.model, theirs.model) == AMBIT_FROZEN);
    ambit_resume(ours.model);
    REQUIRE(ambit_merge(ours.model, theirs.model) == AMBIT_OK);
    CHECK(finds_all(*load(ours.saved()), corners, 0.1F));

    const std::size_t size = ambit_required_bytes(&config);
    ambit_model* model = nullptr;
    CHECK(ambit_create(&config, ours.memory.data(), size - 1, &model) == AMBIT_BUFFER_TOO_SMALL);
    CHECK(ambit_create(&config, nullptr, size, &model) == AMBIT_BUFFER_TOO_SMALL);
    CHECK(ambit_create(&config, reinterpret_cast<char*>(ours.memory.data()) + 1, size, &model) ==
          AMBIT_BUFFER_MISALIGNED);
    config.channels = 0;
    CHECK((ambit_required_bytes(&config) == 0 && ambit_create(&config, nullptr, 0, &model) == AMBIT_BAD_CHANNELS));
    CHECK(ambit_windows_required_bytes({1, 0, 0, 0}, 1) == 0);
}

}  // namespace
}  // namespace ambit::test
