#include "ambit/client/endpoints.hpp"

#include <cstdlib>

namespace ambit::client {

std::filesystem::path default_directory() {
    const char* state = std::getenv("XDG_STATE_HOME");
    if (state != nullptr && *state == '/') return std::filesystem::path(state) / "ambit/default";
    const char* home = std::getenv("HOME");
    if (home != nullptr && *home == '/') return std::filesystem::path(home) / ".local/state/ambit/default";
    throw Error("neither XDG_STATE_HOME nor HOME is set; name a directory with --dir");
}

Endpoints Endpoints::in(const std::filesystem::path& directory) {
    const auto socket = [&](const char* name) { return "ipc://" + (directory / name).string(); };
    return {socket("feed"), socket("publish"), socket("control")};
}

}  // namespace ambit::client
