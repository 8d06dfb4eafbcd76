#include "service/config_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <numeric>

namespace ambit::service {
namespace {

/// Levenshtein's.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
        }
    }
    return row.back();
}

std::optional<std::string> spelled(const toml::node& node) {
    if (node.is_string()) return node.as_string()->get();
    if (node.is_integer()) return fmt::to_string(node.as_integer()->get());
    if (node.is_floating_point()) return fmt::to_string(node.as_floating_point()->get());
    if (node.is_boolean()) return fmt::to_string(node.as_boolean()->get());
    return std::nullopt;
}

toml::table parse_toml(std::string_view text, const std::string& file) {
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        fail("{}, line {}: {}; write key = 4, key = \"text\" or key = [\"a\", \"b\"]", file, error.source().begin.line,
             error.description());
    }
}

}  // namespace

std::vector<Setting> parse_config(std::string_view text, const std::string& file, const Names& known) {
    if (text.size() > config_byte_limit) fail("{} is larger than 64 KiB", file);
    std::vector<Setting> settings;
    for (const auto& [key, node] : parse_toml(text, file)) {
        Setting& setting = settings.emplace_back(Setting{std::string(key.str()), {}, key.source().begin.line});
        const std::string place = fmt::format("{}, line {}", file, setting.line);
        if (node.is_table()) fail("{}: there are no sections; put each key at the top", place);
        if (std::ranges::count(known, setting.key) == 0) {
            const auto distance = [&](const std::string& name) { return edit_distance(setting.key, name); };
            fail("{}: unknown key {}; did you mean '{}'?", place, in_quotes(setting.key),
                 std::ranges::min(known, {}, distance));
        }
        const auto add = [&](const toml::node& value) {
            const std::optional<std::string> spelling = spelled(value);
            if (!spelling) fail("{}: {} takes a number, text, true, false, or a list of those", place, setting.key);
            setting.values.push_back(*spelling);
        };
        if (node.is_array()) {
            for (const toml::node& value : *node.as_array()) add(value);
        } else {
            add(node);
        }
    }
    return settings;
}

}  // namespace ambit::service
