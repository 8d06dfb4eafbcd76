#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "client/utf8.hpp"

namespace ambit {

using Names = std::vector<std::string>;

/// Ends a command with one line that says what went wrong and where.
template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throw std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Text from outside, with its control characters spelled out, so that it cannot steer a terminal or forge a log line.
std::string printable(std::string_view text);
/// One line on standard error, from a command that goes on.
template <class... Arguments>
void warn(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::print(stderr, "ambit: {}\n", printable(fmt::format(format, std::forward<Arguments>(arguments)...)));
}

/// Printable and in quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);
/// The first few, quoted.
std::string listed(const Names& names);

/// x1, x2 and so on, for channels without names.
Names numbered_names(std::size_t count);

}  // namespace ambit
