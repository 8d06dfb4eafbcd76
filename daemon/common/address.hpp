#pragma once

#include "ambit/client/keys.hpp"

namespace ambit {

/// Where a daemon is, as the command line gave it. What is empty takes its default.
struct Address {
    std::string given_directory;
    client::Endpoints given_endpoints;
    std::string key_file;
    std::string daemon_key_file;

    std::filesystem::path directory() const {
        return given_directory.empty() ? client::default_directory() : std::filesystem::path(given_directory);
    }

    client::Endpoints endpoints() const {
        client::Endpoints chosen = client::Endpoints::in(directory());
        for (const auto socket : {&client::Endpoints::feed, &client::Endpoints::publish, &client::Endpoints::control}) {
            if (!(given_endpoints.*socket).empty()) chosen.*socket = given_endpoints.*socket;
        }
        if (!key_file.empty()) chosen.keys = client::read_keys(key_file, daemon_key_file);
        return chosen;
    }
};

}  // namespace ambit
