#pragma once

#include "cli/dashboard/history.hpp"

namespace ambit::cli {

/// The part of the page that changes, as HTML.
std::string live_view(const History& history);

/// In the text format of Prometheus.
std::string metrics_view(const History& history);

}  // namespace ambit::cli
