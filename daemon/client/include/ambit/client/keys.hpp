#pragma once

// CURVE keys, as 40 characters of Z85. Their files are those of `ambit keygen`, and of pyzmq and CZMQ. Each function
// throws `Error`.

#include <vector>

#include "ambit/client/endpoints.hpp"

namespace ambit::client {

/// Refuses a file that every user can read.
std::string read_secret_key(const std::filesystem::path& path);
/// One or more, so that key files can be joined into a list.
std::vector<std::string> read_public_keys(const std::filesystem::path& path);
std::string public_key_of(const std::string& secret_key);

/// What a client needs, from its own NAME.key_secret and the daemon's NAME.key.
Keys read_keys(const std::filesystem::path& own_secret, const std::filesystem::path& daemon_public);

}  // namespace ambit::client
