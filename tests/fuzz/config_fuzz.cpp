// Any config file gives settings with known keys, or one error.

#include <algorithm>
#include <cstdlib>

#include "service/config_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace ambit::service;
    const ambit::Names known{"contexts", "k", "feed", "half-life", "insecure", "scale"};
    try {
        for (const Setting& setting : parse_config({reinterpret_cast<const char*>(data), size}, "fuzz.toml", known)) {
            if (std::ranges::count(known, setting.key) != 1 || setting.line == 0) std::abort();
        }
    } catch (const std::runtime_error& error) {
        if (!std::string_view(error.what()).starts_with("fuzz.toml")) std::abort();
    }
    return 0;
}
