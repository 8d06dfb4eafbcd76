// Reads samples.bin and any stored.ambit from the host, and writes results.bin and saved.ambit. It prints the stack
// that the firmware took, and the instructions from each read to its show, which `-icount shift=5` makes 32 ns each.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "board.h"

namespace {

struct Timer {
    std::uint32_t control, value, reload;
};

constexpr double instructions_per_tick = 40.0 / 32;
constexpr std::size_t painted_words = 4096;
constexpr std::uint32_t paint = 0xA5C3A5C3;

volatile Timer& timer() { return *reinterpret_cast<volatile Timer*>(0x40000000); }

template <class Value>
std::vector<Value> read_all(const char* path) {
    std::vector<Value> values;
    std::FILE* file = std::fopen(path, "rb");
    for (Value value; file != nullptr && std::fread(&value, sizeof value, 1, file) == 1;) values.push_back(value);
    return values;
}

template <class Value>
void write_all(const char* path, const std::vector<Value>& values) {
    std::FILE* file = std::fopen(path, "wb");
    std::fwrite(values.data(), sizeof(Value), values.size(), file);
    std::fclose(file);
}

std::vector<float> samples;
std::vector<char> stored, saved;
std::vector<std::int32_t> results;
std::uint32_t started_at, worst_ticks;
std::uint64_t total_ticks;

}  // namespace

bool board_read(float* sample) {
    const std::size_t first = results.size() / 2 * board_channels;
    if (first == samples.size()) return false;
    std::copy_n(&samples[first], board_channels, sample);
    started_at = timer().value;
    return true;
}

void board_show(std::uint64_t id, int answer) {
    const std::uint32_t ticks = started_at - timer().value;
    total_ticks += ticks;
    worst_ticks = std::max(worst_ticks, ticks);
    results.push_back(static_cast<std::int32_t>(id));
    results.push_back(answer);
}

const void* board_stored(std::size_t* size) {
    *size = stored.size();
    return stored.data();
}

void board_store(const void* bytes, std::size_t size) {
    std::copy_n(static_cast<const char*>(bytes), size, std::back_inserter(saved));
}

int main() {
    samples = read_all<float>("samples.bin");
    stored = read_all<char>("stored.ambit");
    results.reserve(samples.size() / board_channels * 2);
    saved.reserve(1U << 16U);
    timer().reload = UINT32_MAX;
    timer().control = 1;

    volatile std::uint32_t* top = nullptr;
    asm volatile("mov %0, sp" : "=r"(top));
    for (volatile std::uint32_t* word = top - painted_words; word != top; ++word) *word = paint;
    // Through a pointer, or its frame would become part of this one.
    int (*volatile firmware)() = run;
    const int status = firmware();
    volatile std::uint32_t* deepest = top - painted_words;
    while (*deepest == paint) ++deepest;

    write_all("results.bin", results);
    write_all("saved.ambit", saved);
    std::printf("{\"stack\": %d, \"mean\": %.0f, \"worst\": %.0f}\n", static_cast<int>(4 * (top - deepest)),
                instructions_per_tick * static_cast<double>(total_ticks) / static_cast<double>(results.size()) * 2,
                instructions_per_tick * worst_ticks);
    return status;
}
