// The built-in classifiers in a sensor loop. One sample in twenty is inspected, and its label comes 100 samples later.

#include <ambit/ambit.hpp>
#include <cstdio>

#include "pump.hpp"

static std::string_view truth_at(std::uint64_t index) { return index % 3 == 0 ? "worn" : "sound"; }

int main() {
    auto model = ambit::Model::create({.channels = 4, .fusion = ambit::FusionConfig{.classes = 2}});
    auto backlog = ambit::Backlog::create({.channels = 4, .window = 256});
    if (!model || !backlog) return 1;

    constexpr std::uint64_t total = 40000;
    std::uint64_t right = 0;
    Pump pump;
    for (std::uint64_t index = 0; index < total; ++index) {
        Pump::Sample sample = pump.read();
        sample[3] += truth_at(index) == "worn" ? 0.08F : 0;
        if (const auto answer = model->fusion()->classify(sample)) right += answer->label == truth_at(index) ? 1 : 0;
        static_cast<void>(model->learn(sample));
        backlog->remember(0, index, ambit::Samples::packed(sample, sample.size()));

        if (index < 100 || index % 20 != 0) continue;
        const std::string_view label = truth_at(index - 100);
        if (const auto inspected = backlog->take(0, index - 100))
            model->fusion()->teach(inspected->labelled({&label, 1}));
    }
    std::printf("%d%% right\n", static_cast<int>(100 * right / total));
}
