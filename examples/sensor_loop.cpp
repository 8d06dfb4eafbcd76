// Links the library into a sensor loop. The model is a static object, and finds the number of contexts itself.

#include <ambit/ambit.hpp>
#include <cstdio>
#include <set>

#include "pump.hpp"

constexpr ambit::Config config{.channels = 4, .max_contexts = 8};
alignas(ambit::buffer_alignment) static std::byte memory[ambit::required_bytes(config)];

int main() {
    auto model = ambit::Model::create(config, memory);
    if (!model) return std::puts(ambit::describe(model.error()));

    Pump pump;
    for (int i = 0; i < 20000; ++i) {
        const auto result = model->learn(pump.read());
        if (result && result->outlier) std::printf("sample %d is %.0f radii from any context\n", i, result->novelty);
    }

    std::set<ambit::ContextId> ids;
    for (const Pump::Sample& regime : Pump::regimes) ids.insert(model->assign(regime)->id);
    std::printf("%zu contexts, and %s\n", model->codebook().contexts().size(),
                ids.size() == Pump::regimes.size() ? "every regime has its own" : "some regimes share one");
}
