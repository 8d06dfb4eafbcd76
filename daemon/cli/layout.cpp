#include "cli/layout.hpp"

#include <fmt/format.h>

#include <charconv>

namespace ambit::cli {
namespace {

std::size_t width_of(const std::string& text) {
    return std::ranges::count_if(text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; });
}

}  // namespace

Json number(float value) { return std::strtod(fmt::to_string(value).c_str(), nullptr); }

std::string one_line(const Json& json) {
    return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

std::string csv_cell(std::string_view text) {
    double number = 0;
    const bool is_number = std::from_chars(text.begin(), text.end(), number).ptr == text.end();
    std::string cell = !is_number && text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
    for (const char character : text) cell.append(character == '"' ? 2 : 1, character);
    const bool needs_quotes =
        cell.find_first_of(",;\"\t\r\n") != std::string::npos || cell.starts_with(' ') || cell.ends_with(' ');
    return needs_quotes ? '"' + cell + '"' : cell;
}

std::string percent(double share) { return std::isnan(share) ? "-" : fmt::format("{:.1f}%", 100 * share); }

std::string aligned(const std::vector<Names>& rows) {
    std::vector<std::size_t> widths(rows.front().size());
    for (const Names& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
    }
    std::string text;
    for (const Names& row : rows) {
        text += '\n';
        for (std::size_t i = 0; i < row.size(); ++i)
            text += std::string(widths[i] - width_of(row[i]) + (i == 0 ? 0 : 2), ' ') + row[i];
    }
    return text;
}

}  // namespace ambit::cli
