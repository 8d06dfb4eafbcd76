#include <cstring>

#include "ambit/detail/method_memory.hpp"
#include "stream/engine.hpp"

namespace ambit::stream {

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

}  // namespace ambit::stream
