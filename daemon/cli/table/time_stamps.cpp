#include "cli/table/time_stamps.hpp"

#include <array>
#include <cmath>
#include <ctime>
#include <utility>

namespace ambit::cli {
namespace {

constexpr double day = 86400;

constexpr const char* dates[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d",  "%Y %m %d", "%d.%m.%Y",
                                 "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y",  "%m-%d-%Y", "%d-%b-%Y",
                                 "%d %b %Y", "%b %d %Y", "%b %d, %Y", "%Y-%m",    ""};
constexpr const char* clocks[] = {"T%H:%M:%S", " %H:%M:%S",    "T%H:%M",    " %H:%M", " %H.%M.%S",
                                  " %H.%M",    " %I:%M:%S %p", " %I:%M %p", " %M:%S", " %H %M %S",
                                  " %H %M",    " %H",          ""};

/// A fraction may follow the seconds, and a zone the time of day.
std::optional<double> parse(const std::string& text, const std::string& format) {
    std::tm time{};
    time.tm_year = 70;
    time.tm_mday = 1;
    const char* rest = ::strptime(text.c_str(), format.c_str(), &time);
    // %Y also takes the 04 of 2004.
    if (rest == nullptr || time.tm_year < 0) return std::nullopt;
    double fraction = 0;
    if ((*rest == '.' || *rest == ',') && format.ends_with("%S")) {
        for (double worth = 0.1; std::isdigit(*++rest & 0xFF) != 0; worth /= 10) fraction += worth * (*rest - '0');
    }
    if (*rest != '\0' && std::string_view(rest) != " UTC") {
        rest = format.find("%M") != std::string::npos ? ::strptime(rest, " %z", &time) : nullptr;
        if (rest == nullptr || *rest != '\0') return std::nullopt;
    }
    const std::tm given = time;
    const double seconds = static_cast<double>(::timegm(&time) - given.tm_gmtoff) + fraction;
    // It has made March of the 31st of February.
    return time.tm_mon == given.tm_mon || given.tm_sec == 60 ? std::optional(seconds) : std::nullopt;
}

struct Unit {
    const char* name;
    double seconds;
    std::array<std::string_view, 3> words;
};

constexpr Unit units[] = {{"nanoseconds", 1e-9, {"ns", "nsec"}},
                          {"microseconds", 1e-6, {"us", "usec", "micros"}},
                          {"milliseconds", 1e-3, {"ms", "msec", "millis"}},
                          {"seconds", 1, {"s", "sec", "secs"}},
                          {"minutes", 60, {"min", "mins", "minute"}},
                          {"hours", 3600, {"h", "hrs", "hour"}},
                          {"days", day, {"d", "day"}}};

/// By the last word of the column's name, or else by the size of a time since 1970.
const Unit& unit_of(const std::string& name, double first) {
    const Names words = words_of(name);
    // Not by that of "time of day".
    const bool may_tell = !words.empty() && std::ranges::count(words, "of") == 0;
    for (const Unit& unit : units) {
        if (may_tell && (words.back() == unit.name || std::ranges::count(unit.words, words.back()) != 0)) return unit;
    }
    // A spreadsheet counts days from 1900.
    if (std::ranges::count(words, "date") != 0 && first > 2e4 && first < 8e4) return units[6];
    return units[first > 1e17 ? 0 : first > 1e14 ? 1 : first > 1e11 ? 2 : 3];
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
            if (rival.empty() && !times.empty() && times.size() == best_times.size() && !best.starts_with(date))
                rival = date + clock;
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
    const std::size_t digits = examples[0].text.size();
    const char* packed = digits == 8 ? "%Y%m%d" : "%Y%m%d%H%M%S";
    if (!first) {
        format_ = format_of(examples, lines);
    } else if ((digits == 8 || digits == 14) && examples[0].text.starts_with("20") && parse(examples[0].text, packed)) {
        format_ = packed;
    } else {
        const Unit& unit = unit_of(columns[places[0]].name, *first);
        unit_ = unit.seconds;
        unit_name_ = unit.name;
    }
}

std::string TimeStamps::form() const {
    return format_.empty() ? fmt::format("in {}", unit_name_) : "like " + in_quotes(format_);
}

std::optional<double> TimeStamps::seconds_of(const std::string& text) {
    const std::optional<double> time = format_.empty() ? number_in(text, mark_) : parse(text, format_);
    if (!time || !std::isfinite(*time)) return std::nullopt;
    if (format_.empty()) return *time * unit_;
    // The end of summer time goes back by an hour at most.
    if (std::exchange(last_, *time) - *time > 3600 && *time < day) midnight_ += day;
    return midnight_ + *time;
}

}  // namespace ambit::cli
