// Counts every call to the C allocator, which new and every library end in.

#include <cerrno>
#include <cstdlib>

#include "support/lessons.hpp"
#include "support/methods.hpp"
#include "support/testing.hpp"

namespace {

bool is_counting = false;
std::size_t calls = 0;
std::size_t bytes = 0;

void count(std::size_t size) {
    calls += is_counting ? 1 : 0;
    bytes += is_counting ? size : 0;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) noexcept { return count(size), __libc_malloc(size); }
void* calloc(std::size_t items, std::size_t size) noexcept { return count(items * size), __libc_calloc(items, size); }
void* realloc(void* old, std::size_t size) noexcept { return count(size), __libc_realloc(old, size); }
void* memalign(std::size_t alignment, std::size_t size) noexcept {
    return count(size), __libc_memalign(alignment, size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept { return memalign(alignment, size); }
int posix_memalign(void** to, std::size_t alignment, std::size_t size) noexcept {
    return (*to = memalign(alignment, size)) != nullptr ? 0 : ENOMEM;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace ambit::test {
namespace {

template <class Work>
std::size_t allocations_in(Work work) {
    calls = bytes = 0;
    is_counting = true;
    work();
    is_counting = false;
    return calls;
}

struct BufferSink final : Sink {
    std::vector<std::byte> buffer = std::vector<std::byte>(std::size_t{1} << 20U);
    std::size_t size = 0;
    bool write(std::span<const std::byte> piece) override {
        std::ranges::copy(piece, &buffer.at(size));
        size += piece.size();
        return true;
    }
};

TEST_CASE("set-up makes one allocation of required_bytes, or none in a buffer") {
    const Config config{.channels = 16, .contexts = 32, .algorithm = EACH_ALGORITHM};
    CHECK(allocations_in([&] { make(config); }) == 1);
    // The C++ runtime rounds an aligned request up to its alignment.
    CHECK(bytes - required_bytes(config) < 64);
    std::vector<std::byte> buffer(required_bytes(config));
    CHECK(allocations_in([&] { static_cast<void>(Model::create(config, buffer)); }) == 0);
}

TEST_CASE("windows, alarms and freezing allocate nothing after set-up") {
    const WindowConfig window{.length = 16, .hop = 3, .features = feature::all};
    const Stream stream = Stream(2).regimes(scattered(4, 2, 50, 5), 1000);
    Model model = make({.channels = window.width(2), .signal = SignalConfig{window}});
    Windows windows = *Windows::create({2, window});
    Alarm alarm = *Alarm::create(window.width(2));
    CHECK(allocations_in([&] {
              for (std::size_t i = 0; i < stream.size(); ++i) {
                  const std::span<const float> features = *windows.push(stream[i]);
                  if (!features.empty())
                      static_cast<void>(alarm.learn(model, Samples::packed(features, features.size())));
                  if (i == 2900) model.baseline()->commission();
              }
              model.baseline()->accept(model.codebook().contexts()[0].id);
              model.freeze();
              model.codebook().fingerprint();
          }) == 0);
    CHECK(alarm.is_on());
}

TEST_CASE("after set-up nothing is allocated") {
    const Config config{
        .channels = 5, .contexts = GENERATE(0U, 12U), .algorithm = EACH_ALGORITHM, .half_life = 3000, .expiry = 6000};
    const Stream stream =
        Stream(5).regimes(scattered(20, 5, 50, 5), 500).exactly({1, missing, 1, 1, 1}).exactly({1e9F, 1, 1, 1, 1});
    Model model = make(config);
    Model other = make(config);
    Point memberships(stream.size() * config.capacity());
    const Samples scattered_channels{stream.values.data(), stream.size(), 5, 1, stream.size()};
    BufferSink sink;
    bool succeeded = true;
    CHECK(allocations_in([&] {
              succeeded &= bool(model.learn(stream.samples(), {.memberships = memberships}));
              for (std::size_t i = 0; i < stream.size(); ++i)
                  succeeded &= other.learn(stream[i]) && other.assign(stream[i]);
              succeeded &=
                  model.assign(stream.samples(), {.memberships = memberships}) && other.learn(scattered_channels);
              model.settle();
              succeeded &= model.merge(other) == Status::ok && save(model, sink) == Status::ok;
              succeeded &= restore(other, sink.buffer) == Status::ok;
          }) == 0);
    CHECK(succeeded);
}

TEST_CASE("neither do classifiers, experts, error training, late labels and routing") {
    const Config config{
        .channels = 2, .contexts = 4, .fusion = FusionConfig{.classes = 4, .experts = 2, .error_trained = true}};
    Lessons lessons = with_regional_experts(crossed(3000));
    lessons.stream.values[101] = missing;
    const Samples samples = lessons.samples();
    CHECK(allocations_in([&] { make(config); }) == 1);
    Model model = make(config);
    Model other = make(config);
    Backlog backlog = *Backlog::create({.channels = 2, .window = 100});
    std::vector<Class> classes(samples.count);
    BufferSink sink;
    bool succeeded = true;
    CHECK(allocations_in([&] {
              succeeded &= model.learn(samples) && other.learn(samples) && model.merge(other) == Status::ok;
              succeeded &= model.fusion()->classify(samples, {classes}) == Status::ok &&
                           model.fusion()->fit(samples) == Status::ok;
              succeeded &= backlog.remember(1, 0, samples) == Status::ok && backlog.take(1, 2999);
              succeeded &= model.fusion()->reset_expert("west") == Status::ok && save(model, sink) == Status::ok;
              succeeded &= restore(other, std::span(sink.buffer).first(sink.size)) == Status::ok;
          }) == 0);

    std::size_t routed = 0;
    Router router({.fallback = {[&](const Router::Delivery& /*delivery*/) { ++routed; }}});
    router.attach(model);
    CHECK(allocations_in([&] { succeeded &= router.route(samples) && router.route(lessons.stream[0]); }) == 0);
    CHECK(routed == samples.count + 1);
    CHECK(succeeded);
}

TEST_CASE("nor does any method on the stream path") {
    const Config config = GENERATE(from_range(every_method()));
    INFO(name_of(config));
    const Lessons lessons = groups_for(config, 150);
    const Samples samples = samples_for(config, lessons);
    Model model = config.needs_table() ? std::move(fit(config, samples)->model) : make(config);
    Point memberships(samples.count * config.capacity());
    BufferSink sink;
    bool succeeded = true;
    CHECK(allocations_in([&] {
              succeeded &= model.learn(samples, {.memberships = memberships}) && model.learn(lessons.stream[0]);
              model.settle();
              succeeded &= model.assign(samples, {.memberships = memberships}) && save(model, sink) == Status::ok;
              succeeded &= restore(model, std::span(sink.buffer).first(sink.size)) == Status::ok;
          }) == 0);
    CHECK(succeeded);
}

}  // namespace
}  // namespace ambit::test
