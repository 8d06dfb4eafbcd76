#include "ambit/windows.hpp"
#include "c/translation.hpp"

using namespace ambit;
using namespace ambit::c;

struct ambit_windows {
    Windows own;
};

std::uint32_t ambit_window_width(ambit_window window, std::uint32_t channels) {
    return config_of(window).width(channels);
}

std::size_t ambit_windows_required_bytes(ambit_window window, std::uint32_t channels) {
    const std::size_t size = Windows::required_bytes({channels, config_of(window)});
    return size != 0 ? head_bytes<ambit_windows> + size : 0;
}

ambit_status ambit_windows_create(ambit_window window, std::uint32_t channels, void* buffer, std::size_t size,
                                  ambit_windows** windows) {
    return create_in<Windows>(Windows::Config{channels, config_of(window)}, buffer, size, windows);
}

ambit_status ambit_windows_push(ambit_windows* windows, const float* sample, std::size_t channels,
                                const float** features) {
    const Result<std::span<const float>> found = windows->own.push({sample, channels});
    if (features != nullptr) *features = found && !found->empty() ? found->data() : nullptr;
    return code_of(found.error());
}

void ambit_windows_restart(ambit_windows* windows) { windows->own.restart(); }
