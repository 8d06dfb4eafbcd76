#include "common/text.hpp"

#include <algorithm>

namespace ambit {

std::string printable(std::string_view text) {
    const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0xFFU; };
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        // Only meaningful where a character of three bytes starts.
        const unsigned code = 0x2000U | (byte(i + 1) & 0x3FU) << 6U | (byte(i + 2) & 0x3FU);
        const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
        if (byte(i) == 0xE2 && breaks_or_reorders) {
            result += fmt::format("\\u{:04x}", code);
            i += 2;
        } else if (byte(i) == 0xC2 && byte(i + 1) < 0xA0) {
            result += fmt::format("\\u{:04x}", byte(++i));
        } else if (byte(i) < 0x20 || byte(i) == 0x7F) {
            result += fmt::format("\\x{:02x}", byte(i));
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

Names numbered_names(std::size_t count) {
    Names names;
    for (std::size_t i = 1; i <= count; ++i) names.push_back(fmt::format("x{}", i));
    return names;
}

}  // namespace ambit
