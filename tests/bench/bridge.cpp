// Lets the benchmarks call the public API from Python, so that Ambit and its peers get the same arrays in one run.

#include <hwy/targets.h>

#include <algorithm>
#include <ambit/ambit.hpp>
#include <ambit/threads.hpp>
#include <chrono>
#include <string>

namespace {

struct Subject final : ambit::Listener {
    explicit Subject(ambit::Model created) : model(std::move(created)) { model.set_listener(this); }
    void on_event(const ambit::Event& /*event*/) override { ++events; }

    ambit::Samples samples(const float* values, std::size_t count) const {
        return {values, count, model.config().channels};
    }

    ambit::Model model;
    std::size_t events = 0;
};

}  // namespace

extern "C" {

/// Returns the name of the kernels in use. Highway is a shared library, so this holds for the Python package too.
const char* choose_kernels(bool without_avx512) {
    const std::int64_t unwanted = without_avx512 ? HWY_AVX2 - 1 : 0;
    const std::int64_t usable = hwy::SupportedTargets() & HWY_TARGETS & ~unwanted;
    // Last, because in Highway 1.0 asking for the targets makes it choose the best again, disabled or not.
    hwy::DisableTargets(unwanted);
    return hwy::TargetName(usable & -usable);
}

/// Unscaled, from the `centres` if there are any.
void fit(const float* values, std::size_t count, std::uint32_t channels, std::uint32_t contexts, const float* centres,
         std::uint32_t iterations, std::size_t thread_count) {
    ambit::Threads threads(thread_count);
    ambit::FitOptions options{.max_iterations = iterations, .workers = &threads};
    if (centres != nullptr) {
        options.start = ambit::FitOptions::Start::given;
        options.centres = {centres, std::size_t{contexts} * channels};
    }
    const ambit::Config config{.channels = channels, .contexts = contexts, .scaling = ambit::Scaling::none};
    if (!ambit::fit(config, {values, count, channels}, options)) std::abort();
}

Subject* create(std::uint32_t channels, std::uint32_t contexts, bool is_fuzzy, bool is_scaled, double half_life,
                std::uint64_t seed) {
    return new Subject(*ambit::Model::create({.channels = channels,
                                              .contexts = contexts,
                                              .algorithm = is_fuzzy ? ambit::fuzzy : ambit::kmeans,
                                              .scaling = is_scaled ? ambit::Scaling::standard : ambit::Scaling::none,
                                              .half_life = half_life,
                                              .seed = seed}));
}

void destroy(Subject* subject) { delete subject; }
void settle(Subject* subject) { subject->model.settle(); }
void merge(Subject* subject, const Subject* other) { subject->model.merge(other->model); }
std::size_t events(const Subject* subject) { return subject->events; }
std::size_t reorganisations(const Subject* subject) { return subject->model.reorganisations(); }
std::size_t bytes(const Subject* subject) { return ambit::required_bytes(subject->model.config()); }

/// In calls of `block` samples, each giving their outlier flags.
void learn(Subject* subject, const float* values, std::size_t count, std::size_t block, std::uint8_t* outliers) {
    for (std::size_t first = 0; first < count; first += block) {
        const std::size_t size = std::min(block, count - first);
        static_cast<void>(subject->model.learn(subject->samples(values, count).slice(first, size),
                                               {.outliers = {outliers + first, size}}));
    }
}

/// One sample a call. `nanoseconds` is null, or gets the time of each call.
void learn_singly(Subject* subject, const float* values, std::size_t count, float* nanoseconds) {
    using Clock = std::chrono::steady_clock;
    const std::size_t channels = subject->model.config().channels;
    for (std::size_t i = 0; i < count; ++i) {
        const Clock::time_point start = nanoseconds != nullptr ? Clock::now() : Clock::time_point();
        static_cast<void>(subject->model.learn(std::span(values + i * channels, channels)));
        if (nanoseconds != nullptr)
            nanoseconds[i] = std::chrono::duration<float, std::nano>(Clock::now() - start).count();
    }
}

void assign(const Subject* subject, const float* values, std::size_t count, ambit::ContextId* ids) {
    static_cast<void>(subject->model.assign(subject->samples(values, count), {.ids = {ids, count}}));
}

/// Predicts each block and then learns it, with a new model. Returns the model's size.
std::size_t classify_stream(const float* values, const std::uint32_t* numbers, std::size_t count,
                            std::uint32_t channels, std::size_t block) {
    const ambit::Config config{.channels = channels, .fusion = ambit::FusionConfig{}};
    ambit::Model model = *ambit::Model::create(config);
    std::vector<std::string> names(count);
    std::transform(numbers, numbers + count, names.begin(),
                   [](std::uint32_t number) { return std::to_string(number); });
    const std::vector<std::string_view> labels(names.begin(), names.end());
    std::vector<ambit::Class> answers(block);
    for (std::size_t first = 0; first < count; first += block) {
        const auto part =
            ambit::Samples{values, count, channels}.labelled(labels).slice(first, std::min(block, count - first));
        model.fusion()->classify(part, {std::span(answers).first(part.count)});
        static_cast<void>(model.learn(part));
    }
    return ambit::required_bytes(config);
}

/// Returns how many contexts there are.
std::size_t contexts(const Subject* subject, ambit::ContextId* ids, float* centroids) {
    for (const ambit::Context& context : subject->model.codebook().contexts()) {
        *ids++ = context.id;
        centroids = std::ranges::copy(context.centroid, centroids).out;
    }
    return subject->model.codebook().contexts().size();
}
}
