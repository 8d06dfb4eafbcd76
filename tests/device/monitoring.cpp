// A Cortex-M4 program with windows, a dwell and an alarm. Its exit status is the number of the first check that fails.

#include <ambit/ambit.hpp>
#include <array>

namespace {

constexpr ambit::Windows::Config window{.channels = 1, .window = {.length = 32, .features = ambit::feature::all}};
constexpr ambit::Config config{.channels = window.window.width(1),
                               .contexts = 2,
                               .sketch_points = 64,
                               .signal = ambit::SignalConfig{window.window}};
alignas(ambit::buffer_alignment) std::byte model_memory[ambit::required_bytes(config)];
alignas(ambit::buffer_alignment) std::byte window_memory[ambit::Windows::required_bytes(window)];
alignas(ambit::buffer_alignment) std::byte alarm_memory[ambit::Alarm::required_bytes(config.channels)];

}  // namespace

// Firmware never exits, and newlib's own atexit would link malloc.
extern "C" int atexit(void (* /*handler*/)()) { return 0; }

int main() {
    auto model = ambit::Model::create(config, model_memory);
    auto windows = ambit::Windows::create(window, window_memory);
    auto alarm = ambit::Alarm::create(config.channels, alarm_memory);
    if (!model || !windows || !alarm) return 1;
    ambit::Dwell dwell(3);
    std::uint32_t random = 1;
    const auto vibrate = [&](float amplitude) {
        for (int i = 0; i < 3000; ++i) {
            random = random * 1664525 + 1013904223;
            const auto features = windows->push(std::array{amplitude * (static_cast<float>(random) / 0x1p31F - 1)});
            ambit::ContextId id = ambit::no_context;
            if (!features->empty() &&
                alarm->learn(*model, ambit::Samples::packed(*features, config.channels), {.ids = {&id, 1}}))
                dwell.follow(id);
        }
        return dwell.context();
    };
    for (const float amplitude : {1.0F, 5.0F, 1.0F, 5.0F}) vibrate(amplitude);
    if (model->baseline()->commission() != ambit::Status::ok || vibrate(1) == vibrate(5) || alarm->is_on()) return 2;
    vibrate(40);
    return alarm->is_on() && model->invariants_hold() ? 0 : 3;
}
