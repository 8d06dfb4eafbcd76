// A Cortex-M4 program with classifiers. Its exit status is the number of the first check that fails.

#include <ambit/ambit.hpp>
#include <array>

namespace {

constexpr ambit::Config config{
    .channels = 2,
    .contexts = 2,
    .sketch_points = 64,
    .fusion =
        ambit::FusionConfig{.classes = 3, .experts = 2, .prototypes = 8, .error_trained = true, .training_delay = 500}};
alignas(ambit::buffer_alignment) std::byte memory[ambit::required_bytes(config)];

/// Written on a 64-bit host.
constexpr unsigned char host_snapshot[] = {
#include "version_2.inc"
};

}  // namespace

// Firmware never exits, and newlib's own atexit would link malloc.
extern "C" int atexit(void (* /*handler*/)()) { return 0; }

int main() {
    auto model = ambit::Model::create(config, memory);
    if (!model || ambit::restore(*model, std::as_bytes(std::span(host_snapshot))) != ambit::Status::ok) return 1;
    ambit::Fusion& fusion = *model->fusion();
    const auto label_at = [&](float x, float y) { return fusion.classify(std::array{x, y})->label; };
    if (label_at(-10, 1) != "good" || label_at(10, 1) != "bad") return 2;

    for (int i = 0; i < 100; ++i) {
        if (fusion.teach(std::array{10.0F, 5 + 0.01F * static_cast<float>(i)}, "cracked") != ambit::Status::ok)
            return 3;
    }
    return label_at(10, 5.5F) == "cracked" && label_at(10, 1) == "bad" && model->invariants_hold() ? 0 : 4;
}
