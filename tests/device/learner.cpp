// Firmware that learns 8 contexts in 6 channels. The build defines ALGORITHM, and may add one of the WITH_ parts.

#include <ambit/ambit.hpp>

#include "board.h"

#ifndef ALGORITHM
#define ALGORITHM kmeans
#endif

namespace {

constexpr ambit::Config config{
    .channels = board_channels,
    .contexts = 8,
    .algorithm = ambit::ALGORITHM,
    .sketch_points = 128,
#ifdef WITH_CLASSIFIERS
    .fusion = ambit::FusionConfig{.classes = 4, .prototypes = 16},
#endif
};
alignas(ambit::buffer_alignment) std::byte memory[ambit::required_bytes(config)];

#ifdef WITH_WINDOWS
/// Three channels give six features.
constexpr ambit::Windows::Config window{.channels = board_channels / 2, .window = {.length = 128, .hop = 64}};
alignas(ambit::buffer_alignment) std::byte window_memory[ambit::Windows::required_bytes(window)];
#endif

#ifdef WITH_SNAPSHOTS
struct Flash final : ambit::Sink {
    bool write(std::span<const std::byte> bytes) override {
        board_store(bytes.data(), bytes.size());
        return true;
    }
};
#endif

}  // namespace

int run() {
    auto model = ambit::Model::create(config, memory);
    if (!model) return 1;
#ifdef WITH_WINDOWS
    auto windows = ambit::Windows::create(window, window_memory);
#endif
#ifdef WITH_SNAPSHOTS
    std::size_t size = 0;
    const auto* stored = static_cast<const std::byte*>(board_stored(&size));
    if (size != 0 && ambit::restore(*model, {stored, size}) != ambit::Status::ok) return 2;
#endif

    for (float reading[board_channels]; board_read(reading);) {
        std::span<const float> sample = reading;
#ifdef WITH_WINDOWS
        const auto features = windows->push(sample.first(window.channels));
        sample = features ? *features : std::span<const float>();
#endif
        const auto result = model->learn(sample);
        int answer = -1;
#ifdef WITH_CLASSIFIERS
        if (const auto prediction = model->fusion()->classify(sample)) answer = static_cast<int>(prediction->index);
        model->fusion()->teach(sample, sample[0] > sample[1] ? "high" : "low");
#endif
        board_show(result ? result->id : ambit::no_context, answer);
    }

#ifdef WITH_SNAPSHOTS
    Flash flash;
    if (ambit::save(*model, flash) != ambit::Status::ok) return 3;
#endif
    return 0;
}
