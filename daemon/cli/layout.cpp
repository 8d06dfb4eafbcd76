#include "cli/layout.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace ambit::cli {
namespace {

std::vector<std::size_t> widths_of(const std::vector<Names>& rows) {
    std::vector<std::size_t> widths(rows.front().size());
    for (const Names& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
    }
    return widths;
}

}  // namespace

Json number(float value) { return std::strtod(fmt::to_string(value).c_str(), nullptr); }

std::string one_line(const Json& json) {
    return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

std::string csv_cell(std::string_view text) {
    std::string cell;
    append_csv_cell(text, cell);
    return cell;
}

void append_csv_cell(std::string_view text, std::string& line) {
    if (text.empty()) return;
    const auto is_one_of = [](char each, auto... marks) { return ((each == marks) || ...); };
    double number = 0;
    const bool is_formula = is_one_of(text.front(), '=', '+', '-', '@', '\t', '\r') &&
                            fast_float::from_chars(text.begin(), text.end(), number).ptr != text.end();
    const bool needs_quotes = text.front() == ' ' || text.back() == ' ' || std::ranges::any_of(text, [&](char each) {
                                  return is_one_of(each, ',', ';', '"', '\t', '\r', '\n');
                              });
    if (needs_quotes) line += '"';
    if (is_formula) line += '\'';
    if (!needs_quotes) return static_cast<void>(line += text);
    for (const char character : text) line.append(character == '"' ? 2 : 1, character);
    line += '"';
}

std::string percent(double share) { return std::isnan(share) ? "-" : fmt::format("{:.1f}%", 100 * share); }

std::size_t width_of(std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; });
}

std::string aligned(const std::vector<Names>& rows, std::size_t to_the_left) {
    const std::vector<std::size_t> widths = widths_of(rows);
    std::string text;
    for (const Names& row : rows) {
        text += '\n';
        for (std::size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths[i] - width_of(row[i]), ' ');
            (text += i == 0 ? "" : "  ") += i == to_the_left ? row[i] + padding : padding + row[i];
        }
        text.erase(text.find_last_not_of(' ') + 1);
    }
    return text;
}

TerminalSize terminal_size() {
    winsize size{};
    ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return {size.ws_row != 0 ? size.ws_row : SIZE_MAX, size.ws_col != 0 ? size.ws_col : SIZE_MAX};
}

std::string wrapped(const std::vector<Names>& rows, std::size_t to_the_left) {
    const std::size_t room = terminal_size().columns;
    const std::vector<std::size_t> widths = widths_of(rows);
    std::string text;
    for (std::size_t first = 1, end = 1; first < widths.size(); first = end) {
        for (std::size_t used = widths[0]; end < widths.size() && (end == first || used + 2 + widths[end] <= room);)
            used += 2 + widths[end++];
        std::vector<Names> part;
        for (const Names& row : rows) {
            part.push_back({row[0]});
            part.back().insert(part.back().end(), row.begin() + first, row.begin() + end);
        }
        text += std::string(first == 1 ? 0 : 1, '\n') +
                aligned(part, to_the_left >= first ? to_the_left - first + 1 : SIZE_MAX);
    }
    return text;
}

}  // namespace ambit::cli
