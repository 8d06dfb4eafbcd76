#pragma once

#include "common/text.hpp"

namespace ambit::service {

inline constexpr std::size_t config_byte_limit = 64U << 10U;

/// A line of the config file, with its values as a command line would spell them.
struct Setting {
    std::string key;
    Names values;
    std::size_t line;
};

/// Reads TOML that has no tables. Fails with the file's name and the line on anything else, and on a key that is not
/// `known`, for which it suggests the nearest.
std::vector<Setting> parse_config(std::string_view text, const std::string& file, const Names& known);

}  // namespace ambit::service
