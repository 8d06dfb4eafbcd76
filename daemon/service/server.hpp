#pragma once

#include "service/options.hpp"

namespace ambit::service {

/// Fails on what would keep the daemon from starting, as far as that shows without binding or writing anything.
void check(const Options& options);

/// Runs the daemon until SIGINT, SIGTERM or SIGHUP, then saves its state.
void serve(const Options& options);

}  // namespace ambit::service
