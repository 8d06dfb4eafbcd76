#pragma once

#include <cstddef>
#include <cstdint>

namespace ambit::batch {

/// Every bit of the result depends on every bit of the number.
constexpr std::uint64_t scrambled(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    return (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
}

/// SplitMix64. The standard library's distributions differ between platforms, and its good engines are large.
struct Random {
    std::uint64_t state;

    /// Its high bits are the best.
    std::uint64_t next() { return scrambled(state += 0x9E3779B97F4A7C15); }
    std::size_t below(std::size_t limit) { return static_cast<std::size_t>((next() >> 11) % limit); }
    /// In [0, 1).
    float uniform() { return static_cast<float>(static_cast<std::int32_t>(next() >> 40)) * 0x1p-24F; }
};

}  // namespace ambit::batch
