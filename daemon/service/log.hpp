#pragma once

// The daemon's log, on standard error. Each place in the code may write a few lines at once and then one a minute, so
// that a fault which lasts for a year neither fills the disk nor hides another. Use it from one thread.

#include "common/text.hpp"

namespace ambit::service {

enum class Level : std::uint8_t { info, warning, error };

/// `place` tells the callers apart.
void write_log(Level level, fmt::string_view place, fmt::format_args arguments);

template <class... Arguments>
void log(Level level, fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
    write_log(level, format, fmt::make_format_args(arguments...));
}

}  // namespace ambit::service
