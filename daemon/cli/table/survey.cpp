#include "cli/table/survey.hpp"

#include <map>

#include "cli/table/cells.hpp"
#include "cli/table/header.hpp"

namespace ambit::cli {
namespace {

constexpr std::size_t most_lines = 1000;
constexpr std::size_t least_lines = 4;
constexpr std::size_t enough_bytes = 256U << 10U;
/// On a pipe from a slow sensor, the lines above would take too long.
constexpr std::chrono::seconds patience(1);

/// Whether it has a number that is not part of a word.
bool may_be_sample(std::string_view text) {
    const auto is_word_before = [&](std::size_t i) {
        return i != 0 && (std::isalnum(text[i - 1] & 0xFF) != 0 || text[i - 1] == '_');
    };
    for (std::size_t i = 0; i < text.size() && !text.starts_with('#'); ++i) {
        if (is_digit(text[i]) && !is_word_before(i)) return true;
    }
    return false;
}

std::vector<SurveyedLine> first_lines(Lines& lines) {
    std::vector<SurveyedLine> read;
    std::size_t bytes = 0;
    std::optional<std::chrono::steady_clock::time_point> deadline;
    while (read.size() < most_lines && (bytes < enough_bytes || read.size() < least_lines)) {
        if (const std::optional<Line> line = lines.next()) {
            if (is_blank(line->text)) continue;
            read.push_back({std::string(line->text), line->number});
            bytes += line->text.size();
            if (!deadline && may_be_sample(line->text)) deadline = std::chrono::steady_clock::now() + patience;
        } else if ((deadline && !lines.file().is_ready_by(*deadline)) || !lines.read_more()) {
            break;
        }
    }
    return read;
}

void split(SurveyedLine& line, std::string_view text, char separator) {
    line.cells.clear();
    for (Cells cells(text, separator); cells.has_more() && line.cells.size() <= column_limit;)
        line.cells.emplace_back(cells.next());
    line.width = line.cells.size();
    while (!line.cells.empty() && is_blank(line.cells.back())) line.cells.pop_back();
}

struct Reading {
    char separator = no_separator;
    /// The cells in a row of numbers.
    std::size_t width = 1;
    /// The bytes of the numbers in the rows of that width.
    std::size_t score = 0;
    /// Whether it leaves numbers side by side in one cell, or, for tabs, no spaces in any.
    bool may_be_blanks = false;
};

/// As 5 2, which a comma cuts from 1,5 2,5.
bool has_joined_numbers(const std::string& cell) {
    if (cell.find("\" \"") != std::string::npos) return true;
    const std::size_t space = cell.find_last_of(" \t");
    return space != std::string::npos && is_number(cell.substr(space + 1)) && std::ranges::none_of(cell, [](char each) {
               return std::isalpha(each & 0xFF) != 0 && each != 'T' && each != 'e';
           });
}

Reading reading_by(char separator, std::span<SurveyedLine> lines) {
    std::map<std::size_t, std::size_t> scores;
    for (SurveyedLine& line : lines) {
        split(line, line.text, separator);
        if (line.text.starts_with("# ")) continue;
        for (const std::string& cell : line.cells) scores[line.width] += is_number(cell) ? cell.size() : 0;
    }
    Reading best{separator};
    for (const auto& [width, score] : scores) {
        if (score > best.score) best = {separator, width, score};
    }
    const auto any_cell = [&](auto is_so) {
        return std::ranges::any_of(lines, [&](const SurveyedLine& line) {
            return line.width == best.width && std::ranges::any_of(line.cells, is_so);
        });
    };
    const auto has_space = [](const std::string& cell) { return cell.find(' ') != std::string::npos; };
    best.may_be_blanks = any_cell(has_joined_numbers) || (separator == '\t' && !any_cell(has_space));
    return best;
}

/// The right separator leaves the most numbers whole: a comma cuts 1,5;2,5 into 1, 5;2 and 5.
Reading best_reading(std::span<SurveyedLine> lines, const TableOptions& options) {
    if (options.separator) return reading_by(*options.separator, lines);
    Reading best;
    for (const char separator : {';', '\t', ',', '|', blanks}) {
        // Dates and names have spaces and numbers too.
        if (separator == blanks && best.score != 0 && !best.may_be_blanks) break;
        const Reading reading = separator != options.decimal_mark ? reading_by(separator, lines) : Reading();
        if (reading.width > 1 && reading.score > best.score) best = reading;
    }
    if (best.score != 0 || reading_by(no_separator, lines).score != 0) return best;
    // Without a number to go by, it still matters for the message.
    for (const char separator : {';', '\t', ','}) {
        if (lines.back().text.find(separator) != std::string::npos) return {separator, 0};
    }
    return best;
}

}  // namespace

bool is_comment(std::string_view line, char separator, std::size_t width) {
    if (!line.starts_with('#') && !line.starts_with("//")) return false;
    std::size_t count = 0;
    for (Cells cells(line, separator); cells.has_more(); cells.next()) ++count;
    // A spreadsheet writes #N/A, and ##### where a column is too narrow.
    const std::size_t text = std::min(line.find_first_not_of("#/"), line.size());
    return count != width || line.substr(text).starts_with(' ') ||
           (width == 1 && text < line.size() && std::islower(line[text] & 0xFF) != 0);
}

bool looks_like_time(std::string_view text) {
    if (text.empty() || is_number(text)) return false;
    for (std::size_t i = 1; i + 1 < text.size(); ++i) {
        if (text[i] == ':' && is_digit(text[i - 1]) && is_digit(text[i + 1])) return true;
    }
    return is_digit(text[0]) &&
           std::ranges::any_of(std::string_view("-/."), [&](char mark) { return std::ranges::count(text, mark) == 2; });
}

Survey survey(Lines& lines, const TableOptions& options, const Names& wanted) {
    std::vector<SurveyedLine> read = first_lines(lines);
    if (read.empty()) fail("{} is empty", lines.file().name());
    const Reading reading = best_reading(read, options);
    for (SurveyedLine& line : read) {
        // NumPy writes its header as a comment.
        split(line, std::string_view(line.text).substr(line.text.starts_with("# ") ? 2 : 0), reading.separator);
        if (line.width > column_limit)
            fail("{}: there are more than {} columns", lines.place(line.number), column_limit);
    }
    std::erase_if(read, [](const SurveyedLine& line) { return line.cells.empty(); });
    if (read.empty()) fail("{} is empty", lines.file().name());

    Survey found{reading.separator, {}, {"", 0}, 0, std::move(read)};
    separate_header(found, reading.width, options, wanted, lines);
    std::erase_if(found.rows, [&](const SurveyedLine& line) {
        return line.text == found.header.text || is_comment(line.text, found.separator, found.names.size());
    });
    return found;
}

}  // namespace ambit::cli
