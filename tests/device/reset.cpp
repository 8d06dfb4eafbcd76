// The least that a Cortex-M4 needs before newlib's start-up code: a vector table, and its FPU switched on.

#include <cstdint>

extern "C" void _start();

namespace {

void reset() {
    constexpr std::uintptr_t coprocessor_access = 0xE000ED88;
    auto* access = reinterpret_cast<volatile std::uint32_t*>(coprocessor_access);
    *access = *access | 0xFU << 20U;
    asm volatile("dsb; isb");
    _start();
}

struct Vectors {
    std::uintptr_t stack_top;
    void (*on_reset)();
};

}  // namespace

extern "C" [[gnu::section(".vectors")]] const Vectors vectors{0x20010000, reset};
