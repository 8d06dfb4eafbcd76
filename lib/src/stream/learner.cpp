#include <cstring>

#include "ambit/detail/method_memory.hpp"
#include "stream/engine.hpp"

namespace ambit::stream {
namespace {

template <class Call>
auto with_own_type(Learner& learner, Call call) {
    return learner.config().is_plain() ? call(static_cast<Engine&>(learner)) : call(static_cast<Layer&>(learner));
}

}  // namespace

Learner* Learner::assemble(const Config& config, std::byte* buffer, const Recipe* recipe) {
    detail::Arena arena(buffer);
    const detail::ModelMemory memory(arena, config);
    // The scales go first and are spared, because they may be in this buffer already.
    Config own = config;
    own.scales = memory.given_scales.first(config.scales.size());
    if (!own.scales.empty()) std::memmove(memory.given_scales.data(), config.scales.data(), own.scales.size_bytes());
    std::fill(buffer, std::as_writable_bytes(memory.given_scales).data(), std::byte{});

    if (!own.needs_table()) recipe = own.algorithm.recipe;
    if (recipe == nullptr) recipe = own.algorithm.is_fuzzy() ? own.metric.fuzzy_recipe : own.metric.kmeans_recipe;
    Learner* learner = own.is_plain()
                           ? Engine::create(own, buffer)
                           : recipe->create(own, buffer, recipe->method != nullptr ? &recipe->method() : nullptr);
    if (own.fusion) learner->audience().follower = own.fusion->factory->create(*learner, memory.fusion);
    if (own.signal) learner->audience().sentry = own.signal->factory->create(*learner, memory.baseline);
    return learner;
}

void Learner::learn(const Samples& samples, const Assignments& results, std::size_t start) {
    with_own_type(*this, [&](auto& own) { own.learn(samples, results, start); });
}

void Learner::settle() {
    with_own_type(*this, [](auto& own) { own.settle(); });
}

void Learner::skip_past(ContextId id, std::uint64_t version) {
    with_own_type(*this, [&](auto& own) { own.skip_past(id, version); });
}

void Learner::merge(const Learner& other, std::span<const std::uint16_t> classes, std::span<ContextId> new_ids) {
    with_own_type(*this, [&](auto& own) { own.merge(other, classes, new_ids); });
}

void Learner::transfer(Section section, Archive& archive) {
    with_own_type(*this, [&](auto& own) { own.transfer(section, archive); });
}

bool Learner::finish_loading() {
    return with_own_type(*this, [](auto& own) { return own.finish_loading(); });
}

bool Learner::is_sound() {
    return with_own_type(*this, [](auto& own) { return own.is_sound(); });
}

}  // namespace ambit::stream
