#include "cli/table/columns.hpp"

#include <cmath>
#include <functional>

namespace ambit::cli {
namespace {

using Kind = Column::Kind;
using Words = std::initializer_list<std::string_view>;

/// Fewer rows may rise evenly by chance, so then the name must say so too.
constexpr std::size_t telling_rows = 12;

bool is_among(std::string_view word, Words words) { return std::ranges::count(words, word) != 0; }

/// Such as 45%, $3 or 12 V. It is a measurement, and to leave it out as text would be a silent loss.
bool is_decorated_number(std::string_view text) {
    const std::size_t first = text.find_first_of("0123456789");
    if (first == std::string_view::npos || std::isalpha(text[0] & 0xFF) != 0) return false;
    const std::string_view digits = text.substr(first, text.find_last_of("0123456789") + 1 - first);
    return text.size() - digits.size() <= 8 && is_number(digits);
}

/// The cells of one column, counted by what they could be.
struct Census {
    std::size_t numbers = 0, times = 0, texts = 0;
    /// Those that are numbers with only this mark.
    std::size_t by_point = 0, by_comma = 0;
    bool has_small_whole_number = false;
    const SurveyedLine* first_like_thousands = nullptr;

    void count(const SurveyedLine& line, const std::string& cell) {
        const std::optional<double> point = number_in(cell, Mark::point);
        const std::optional<double> comma = number_in(cell, Mark::comma);
        ++(point || comma ? numbers : looks_like_time(cell) ? times : is_decorated_number(cell) ? numbers : texts);
        by_point += point && !comma ? 1 : 0;
        by_comma += comma && !point ? 1 : 0;
        has_small_whole_number |= point && point == comma && std::abs(*point) < 1000;
        if (point && comma && point != comma && first_like_thousands == nullptr) first_like_thousands = &line;
    }

    Mark mark() const { return by_comma > by_point ? Mark::comma : by_point != 0 ? Mark::point : Mark::unknown; }
};

/// Tells time stamps and counters from measurements. `values` has NaN for a cell that is no number.
Kind kind_of_numbers(const std::string& name, std::span<const double> values, bool is_first) {
    const Names words = words_of(name);
    const auto has_word = [&](Words some) {
        return std::ranges::any_of(words, [&](const auto& word) { return is_among(word, some); });
    };
    if (has_word({"timestamp", "datetime"}) || (words.size() == 1 && has_word({"time", "date", "epoch"})))
        return Kind::time_stamps;
    if (values.size() < 2) return Kind::measurements;

    bool rises = true;
    bool never_falls = true;
    bool is_even = true;
    const double step = (values.back() - values[0]) / static_cast<double>(values.size() - 1);
    for (std::size_t i = 1; i < values.size(); ++i) {
        rises &= values[i] > values[i - 1];
        never_falls &= values[i] >= values[i - 1];
        is_even &= std::abs(values[i] - values[i - 1] - step) <= 1e-3 * step;
    }
    const bool is_telling = values.size() >= telling_rows;
    // Seconds from 2001 to 2096, or their thousandths, millionths or billionths.
    const bool is_since_1970 = values[0] >= 1e9 && std::fmod(std::log10(values[0]), 3) < 0.6;
    const bool is_named_time =
        has_word({"time", "date", "epoch", "elapsed", "uptime", "millis", "micros", "seconds", "ticks"});
    if (never_falls && step > 0 && (is_since_1970 || is_named_time)) return Kind::time_stamps;
    if (!rises) return Kind::measurements;
    if (name.starts_with('t') ? is_among(words[0], {"t", "ts"}) : words.size() == 1 && has_word({"ms", "sec", "secs"}))
        return Kind::time_stamps;
    const bool is_named_counter =
        name == "#" ||
        (words.size() <= 2 && has_word({"id", "index", "idx", "no", "nr", "row", "sample", "seq", "unnamed"}));
    if (values[0] == std::round(values[0]) && step >= 1 && (is_named_counter || (is_telling && is_even && step == 1)))
        return Kind::counter;
    return is_first && is_telling && is_even ? Kind::time_stamps : Kind::measurements;
}

Kind kind_of(const Survey& survey, std::size_t place, const Census& census, Mark mark) {
    const std::string& name = survey.names[place];
    if (name.empty() && census.numbers + census.times + census.texts == 0 && survey.header.number != 0)
        return Kind::empty;
    if (name.empty() && place == 0 && survey.header.number != 0) return Kind::row_names;
    // A few words among numbers are glitches, and get an error of their own.
    if (census.times + census.texts > 4 * census.numbers)
        return census.times > census.texts ? Kind::time_stamps : Kind::text;
    std::vector<double> values;
    for (const SurveyedLine& line : survey.rows) {
        const std::optional<double> value =
            place < line.cells.size() ? number_in(line.cells[place], mark) : std::nullopt;
        values.push_back(value.value_or(std::nan("")));
    }
    return kind_of_numbers(name, values, place == 0);
}

void mark_date_parts(std::span<Column> columns) {
    const auto is_part = [](const Column& column) {
        const Names words = words_of(column.name);
        return words.size() == 1 &&
               is_among(words[0], {"year", "yr", "month", "day", "hour", "hr", "minute", "second"});
    };
    // One alone may be anything, such as a heart rate.
    if (std::ranges::count_if(columns, is_part) < 2) return;
    for (Column& column : columns) column.kind = is_part(column) ? Kind::date_part : column.kind;
}

}  // namespace

Names words_of(std::string_view name) {
    Names words;
    for (std::size_t i = 0; i < name.size(); ++i) {
        const int letter = name[i] & 0xFF;
        const int before = i != 0 ? name[i - 1] & 0xFF : ' ';
        if (std::isalnum(letter) == 0) continue;
        if (std::isalnum(before) == 0 || (std::islower(before) != 0 && std::isupper(letter) != 0)) words.emplace_back();
        words.back() += static_cast<char>(std::tolower(letter));
    }
    return words;
}

std::vector<Column> columns_of(const Survey& survey, const TableOptions& options) {
    const Missing missing(options.missing);
    std::vector<Census> censuses(survey.names.size());
    for (const SurveyedLine& line : survey.rows) {
        for (std::size_t c = 0; c < std::min(line.cells.size(), censuses.size()); ++c) {
            if (!missing.is_word(line.cells[c])) censuses[c].count(line, line.cells[c]);
        }
    }
    const auto has_mark = [&](Mark mark) { return std::ranges::count(censuses, mark, &Census::mark) != 0; };
    const Mark usual = has_mark(Mark::point) == has_mark(Mark::comma) ? Mark::unknown
                       : has_mark(Mark::point)                        ? Mark::point
                                                                      : Mark::comma;

    const Names names = survey.header.number != 0 ? survey.names : numbered_names(survey.names.size());
    std::vector<Column> columns;
    for (const Census& census : censuses) {
        Column column{names[columns.size()]};
        column.mark = options.decimal_mark             ? (options.decimal_mark == ',' ? Mark::comma : Mark::point)
                      : census.mark() != Mark::unknown ? census.mark()
                                                       : usual;
        // Where semicolons are at home, 1,234 has a decimal comma. Only 987 beside it, or beside 1.234, suggests
        // thousands.
        const SurveyedLine* unclear =
            column.mark == Mark::unknown && survey.separator == ';' ? census.first_like_thousands : nullptr;
        if (unclear != nullptr && unclear->cells[columns.size()].find(',') != std::string::npos)
            column.mark = Mark::comma;
        column.doubtful = census.has_small_whole_number ? unclear : nullptr;
        column.kind = kind_of(survey, columns.size(), census, column.mark);
        column.has_numbers = census.numbers > census.times + census.texts;
        columns.push_back(std::move(column));
    }
    mark_date_parts(columns);
    return columns;
}

const char* describe(Kind kind) {
    constexpr const char* texts[] = {"measurements",  "text",      "time stamps", "part of a date",
                                     "a row counter", "row names", "empty"};
    return texts[static_cast<std::size_t>(kind)];
}

}  // namespace ambit::cli
