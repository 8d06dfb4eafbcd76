// A Cortex-M4 program with a static model. Its exit status is the number of the first check that fails.

#include <algorithm>
#include <ambit/ambit.hpp>
#include <array>

namespace {

constexpr ambit::Config config{.channels = 6, .contexts = 8};
alignas(ambit::buffer_alignment) std::byte memory[ambit::required_bytes(config)];

/// Written on a 64-bit host.
constexpr unsigned char host_snapshot[] = {
#include "version_1.inc"
};

struct Comparer final : ambit::Sink {
    std::span<const std::byte> expected;

    bool write(std::span<const std::byte> bytes) override {
        if (!std::ranges::equal(bytes, expected.first(std::min(bytes.size(), expected.size())))) return false;
        expected = expected.subspan(bytes.size());
        return true;
    }
};

std::array<float, 6> sample_near(float level) {
    static std::uint32_t noise = 1;
    std::array<float, 6> sample{};
    for (float& value : sample) {
        noise = noise * 1664525 + 1013904223;
        value = level + static_cast<float>(noise >> 24U) / 128 - 1;
    }
    return sample;
}

}  // namespace

// Firmware never exits, and newlib's own atexit would link malloc.
extern "C" int atexit(void (* /*handler*/)()) { return 0; }

int main() {
    auto model = ambit::Model::create(config, memory);
    if (!model) return 1;

    const auto snapshot = std::as_bytes(std::span(host_snapshot));
    if (ambit::restore(*model, snapshot) != ambit::Status::ok) return 2;
    Comparer comparer;
    comparer.expected = snapshot;
    if (ambit::save(*model, comparer, ambit::inspect(snapshot)->notes) != ambit::Status::ok) return 3;

    for (int i = 0; i < 2000; ++i) {
        if (!model->learn(sample_near(i < 1000 ? 40 : -10))) return 4;
    }
    model->settle();
    std::array<ambit::ContextId, 5> ids{};
    std::ranges::transform(std::array<float, 5>{-10, 0, 10, 20, 40}, ids.begin(),
                           [&](float level) { return model->assign(sample_near(level))->id; });
    std::ranges::sort(ids);
    return std::ranges::adjacent_find(ids) == ids.end() && model->invariants_hold() ? 0 : 5;
}
