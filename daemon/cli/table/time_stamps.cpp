#include "cli/table/time_stamps.hpp"

#include <cmath>
#include <ctime>
#include <utility>

namespace ambit::cli {
namespace {

constexpr double day = 86400;

constexpr const char* dates[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y %m %d", "%d.%m.%Y", "%d/%m/%Y",  "%m/%d/%Y",
                                 "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d %b %Y", "%b %d %Y", "%b %d, %Y", ""};
constexpr const char* clocks[] = {"T%H:%M:%S", " %H:%M:%S", "T%H:%M", " %H:%M", " %H.%M.%S", " %I:%M:%S %p",
                                  " %I:%M %p", " %H %M %S", " %H %M", " %H",    ""};

/// A fraction of a second and a time zone may follow the format.
std::optional<double> parse(const std::string& text, const std::string& format) {
    std::tm time{};
    time.tm_year = 70;
    time.tm_mday = 1;
    const char* rest = ::strptime(text.c_str(), format.c_str(), &time);
    // %Y also takes the 04 of 2004.
    if (rest == nullptr || time.tm_year < 0) return std::nullopt;
    double fraction = 0;
    if (*rest == '.' || *rest == ',') {
        for (double worth = 0.1; std::isdigit(*++rest & 0xFF) != 0; worth /= 10) fraction += worth * (*rest - '0');
    }
    if (*rest != '\0' && std::string_view(rest) != " UTC") {
        rest = ::strptime(rest, " %z", &time);
        if (rest == nullptr || *rest != '\0') return std::nullopt;
    }
    const auto zone = static_cast<double>(time.tm_gmtoff);
    return static_cast<double>(::timegm(&time)) - zone + fraction;
}

/// In seconds, by the column's name or else by the size of a time since 1970.
double unit_of(const std::string& name, double first) {
    const std::pair<std::string_view, double> units[] = {
        {"ns", 1e-9},    {"us", 1e-6}, {"micros", 1e-6}, {"ms", 1e-3},    {"millis", 1e-3}, {"milliseconds", 1e-3},
        {"s", 1},        {"min", 60},  {"minute", 60},   {"minutes", 60}, {"h", 3600},      {"hour", 3600},
        {"hours", 3600}, {"day", day}, {"days", day}};
    const Names words = words_of(name);
    for (const auto& [word, seconds] : units) {
        if (std::ranges::count(words, word) != 0) return seconds;
    }
    // A spreadsheet counts days from 1900.
    if (std::ranges::count(words, "date") != 0 && first > 2e4 && first < 8e4) return day;
    return first > 1e17 ? 1e-9 : first > 1e14 ? 1e-6 : first > 1e11 ? 1e-3 : 1;
}

struct Example {
    std::string text;
    std::size_t line;
};

/// The one that reads the most examples from the first on.
std::string format_of(std::span<const Example> examples, const Lines& lines) {
    std::string best;
    std::vector<double> best_times;
    std::string rival;
    for (const std::string date : dates) {
        for (const char* clock : clocks) {
            std::vector<double> times;
            for (std::optional<double> time;
                 times.size() < examples.size() && (time = parse(examples[times.size()].text, date + clock));)
                times.push_back(*time);
            // With the same times so far, 01/01 could still be either.
            if (!times.empty() && times.size() == best_times.size() && !best.starts_with(date)) rival = date + clock;
            if (times.size() <= best_times.size()) continue;
            best = date + clock;
            best_times = std::move(times);
            rival.clear();
        }
    }
    const std::string place = lines.place(examples[0].line);
    if (best.empty())
        fail("{}: {} is not a time in a known form; give one with --time-format", place, in_quotes(examples[0].text));
    if (!rival.empty())
        fail("{}: the time {} could be read in two ways; say --time-format '{}' or '{}'", place,
             in_quotes(examples[0].text), best, rival);
    return best;
}

}  // namespace

TimeStamps::TimeStamps(const Survey& survey, std::span<const Column> columns, std::span<const std::size_t> places,
                       const TableOptions& options, const Lines& lines)
    : format_(options.time_format), mark_(columns[places[0]].mark) {
    std::vector<Example> examples;
    for (const SurveyedLine& line : survey.rows) {
        std::string text;
        for (const std::size_t place : places) {
            if (place < line.cells.size()) text += (text.empty() ? "" : " ") + line.cells[place];
        }
        if (!text.empty()) examples.push_back({text, line.number});
    }
    if (!format_.empty() || examples.empty()) return;
    const std::optional<double> first = places.size() == 1 ? number_in(examples[0].text, mark_) : std::nullopt;
    if (first) unit_ = unit_of(columns[places[0]].name, *first);
    if (!first) format_ = format_of(examples, lines);
}

std::optional<double> TimeStamps::seconds_of(const std::string& text) {
    const std::optional<double> time = format_.empty() ? number_in(text, mark_) : parse(text, format_);
    if (!time || !std::isfinite(*time)) return std::nullopt;
    if (format_.empty()) return *time * unit_;
    if (std::exchange(last_, *time) - *time > day / 2 && *time < day) midnight_ += day;
    return midnight_ + *time;
}

}  // namespace ambit::cli
