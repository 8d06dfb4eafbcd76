#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

namespace ambit::client {

/// What the client library throws. Its message is one line that a user can act on.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// `$XDG_STATE_HOME/ambit/default`, or `~/.local/state/ambit/default`.
std::filesystem::path default_directory();

/// For a daemon that has `--key`. Both are in Z85; keys.hpp reads them from files.
struct Keys {
    std::string own_secret;
    std::string daemon_public;
};

/// The ZeroMQ endpoints of a daemon's three sockets.
struct Endpoints {
    std::string feed;
    std::string publish;
    std::string control;
    /// Used on all endpoints but ipc files, whose permissions decide.
    std::optional<Keys> keys = {};

    /// Those of a daemon with this `--dir`.
    static Endpoints in(const std::filesystem::path& directory = default_directory());
};

}  // namespace ambit::client
