#pragma once

#include "common/address.hpp"
#include "common/model_options.hpp"

namespace ambit::service {

struct ServerOptions {
    GivenOptions model;
    Address address;
    std::size_t max_memory_mib = 32;
    double checkpoint_seconds = 60;
    std::optional<std::uint32_t> label_window;
    bool is_insecure_allowed = false;
};

/// Runs the daemon until SIGINT, SIGTERM or SIGHUP, then saves its state.
void serve(const ServerOptions& options);

}  // namespace ambit::service
