#include "common/text.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace ambit {

std::string printable(std::string_view text) {
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto byte = static_cast<unsigned char>(text[i]);
        const bool starts_c1_control =
            byte == 0xC2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xA0;
        if (starts_c1_control) {
            result += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
        } else if (byte < 0x20 || byte == 0x7F) {
            result += fmt::format("\\x{:02x}", byte);
        } else {
            result += text[i];
        }
    }
    return result;
}

std::string in_quotes(std::string_view text) {
    constexpr std::size_t longest = 60;
    std::size_t end = std::min(text.size(), longest);
    while (end != 0 && end < text.size() && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) --end;
    return fmt::format("'{}{}'", printable(text.substr(0, end)), end < text.size() ? "..." : "");
}

std::string listed(const Names& names) {
    constexpr std::size_t most = 12;
    std::string result;
    for (std::size_t i = 0; i < std::min(names.size(), most); ++i) result += (i == 0 ? "" : ", ") + in_quotes(names[i]);
    return names.size() > most ? fmt::format("{} and {} more", result, names.size() - most) : result;
}

bool is_utf8(std::string_view text) {
    const auto dump = [&](auto handler) { return nlohmann::json(text).dump(-1, ' ', false, handler); };
    return std::ranges::all_of(text, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; }) ||
           dump(nlohmann::json::error_handler_t::ignore) == dump(nlohmann::json::error_handler_t::replace);
}

Names numbered_names(std::size_t count) {
    Names names;
    for (std::size_t i = 1; i <= count; ++i) names.push_back(fmt::format("x{}", i));
    return names;
}

}  // namespace ambit
