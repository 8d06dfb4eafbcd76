#include "cli/layout.hpp"

#include <fmt/format.h>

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
