// Registers that the compiler cannot see through, so that it drops none of the firmware.

#include <cstdint>

#include "board.h"

namespace {

volatile float sensor;
volatile std::uint32_t output;
const void* volatile flash;

}  // namespace

// Firmware never exits, and newlib's own atexit would link malloc.
extern "C" int atexit(void (* /*handler*/)()) { return 0; }

bool board_read(float* sample) {
    for (int c = 0; c < board_channels; ++c) sample[c] = sensor;
    return output != 0;
}

void board_show(std::uint64_t id, int answer) { output = static_cast<std::uint32_t>(id) + answer; }

const void* board_stored(std::size_t* size) {
    *size = output;
    return flash;
}

void board_store(const void* bytes, std::size_t size) {
    flash = bytes;
    output = static_cast<std::uint32_t>(size);
}

int main() { return run(); }
