#include "cli/table/columns.hpp"

#include <cmath>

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
    const std::size_t space = text.find(' ');
    return (text.size() - digits.size() <= 8 && is_number(digits)) ||
           (space == text.rfind(' ') && is_number(text.substr(0, space)));
}

/// The cells of one column, counted by what they could be.
struct Census {
    std::size_t numbers = 0, times = 0, texts = 0;
    /// Those that are numbers with only this mark.
    std::size_t by_point = 0, by_comma = 0;
    double greatest = 0;
    bool has_small_whole_number = false;
    /// As 1.234,5 has.
    bool has_both_marks = false;
    const SurveyedLine* first_like_thousands = nullptr;

    void count(const SurveyedLine& line, const std::string& cell) {
        const std::optional<double> point = number_in(cell, Mark::point);
        const std::optional<double> comma = number_in(cell, Mark::comma);
        ++(point || comma ? numbers : looks_like_time(cell) ? times : is_decorated_number(cell) ? numbers : texts);
        greatest = std::max(greatest, point.value_or(0));
        has_both_marks |=
            (point || comma) && cell.find('.') != std::string::npos && cell.find(',') != std::string::npos;
        by_point += point && !comma ? 1 : 0;
        by_comma += comma && !point ? 1 : 0;
        has_small_whole_number |= point && point == comma && std::abs(*point) < 1000;
        if (point && comma && point != comma && first_like_thousands == nullptr) first_like_thousands = &line;
    }

    Mark mark() const { return by_comma > by_point ? Mark::comma : by_point != 0 ? Mark::point : Mark::unknown; }
};

/// How a column goes from row to row.
struct Course {
    explicit Course(std::span<const double> values) {
        const auto steps = static_cast<double>(values.size() - 1);
        step = (values.back() - values[0]) / steps;
        double rises = 0;
        double falls = 0;
        for (std::size_t i = 1; i < values.size(); ++i) {
            rises += values[i] > values[i - 1] ? 1 : 0;
            falls += values[i] < values[i - 1] ? 1 : 0;
            unevenness = std::max(unevenness, std::abs((values[i] - values[i - 1]) / step - 1));
            is_whole &= values[i] == std::round(values[i]);
        }
        // A restart or a late row does not spoil it, and the newest may come first.
        is_ordered = std::max(rises, falls) > 0 &&
                     std::min(rises, falls) <= std::max(std::max(rises, falls) / 10, rises >= 2 ? 1.0 : 0.0);
        moves_on = is_ordered && rises + falls >= 0.75 * steps;
    }

    double step = 0;
    /// The most that a step differs from the mean one, as a share of that.
    double unevenness = 0;
    bool is_whole = true;
    bool is_ordered = false;
    /// It is ordered, and seldom repeats a value.
    bool moves_on = false;
};

/// Tells time stamps and counters from measurements.
Kind kind_of_numbers(const std::string& name, std::span<const double> values, bool is_first) {
    const Names words = words_of(name);
    const auto has_word = [&](Words some) {
        return std::ranges::any_of(words, [&](const auto& word) { return is_among(word, some); });
    };
    if (has_word({"timestamp", "datetime"}) || (words.size() == 1 && has_word({"time", "date", "epoch"})))
        return Kind::time_stamps;
    if (name == "Unnamed: 0") return Kind::row_names;
    if (values.size() < 2) return Kind::measurements;

    const Course course(values);
    // Seconds from 2001 to 2096, or their thousandths, millionths or billionths.
    const bool is_since_1970 = values[0] >= 1e9 && std::fmod(std::log10(values[0]), 3) < 0.6;
    if (course.is_ordered && (is_since_1970 || has_word({"time", "date", "epoch", "elapsed", "uptime", "millis",
                                                         "micros", "seconds", "ticks"})))
        return Kind::time_stamps;
    if (!course.moves_on) return Kind::measurements;
    if (name.starts_with('t') ? is_among(words[0], {"t", "ts"}) : words.size() == 1 && has_word({"ms", "sec", "secs"}))
        return Kind::time_stamps;
    const bool is_telling = values.size() >= telling_rows;
    const bool is_named_counter =
        name == "#" || (words.size() <= 2 && has_word({"id", "index", "idx", "no", "nr", "row", "sample", "seq"}));
    if (course.is_whole && (is_named_counter || (is_telling && course.unevenness == 0 && course.step == 1)))
        return Kind::counter;
    return is_first && is_telling && course.step > 0 && course.unevenness <= 0.25 ? Kind::time_stamps
                                                                                  : Kind::measurements;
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
        if (value && std::isfinite(*value)) values.push_back(*value);
    }
    return kind_of_numbers(name, values, place == 0);
}

void mark_date_parts(std::span<Column> columns, std::span<const Census> censuses) {
    constexpr std::pair<std::string_view, double> parts[] = {{"year", 3000}, {"yr", 3000},  {"month", 12},
                                                             {"day", 366},   {"hour", 24},  {"hr", 24},
                                                             {"minute", 60}, {"second", 61}};
    std::vector<Column*> found;
    for (std::size_t c = 0; c < columns.size(); ++c) {
        for (const auto& [word, greatest] : parts) {
            if (words_of(columns[c].name) == Names{std::string(word)} && censuses[c].greatest <= greatest)
                found.push_back(&columns[c]);
        }
    }
    // One alone may be anything.
    for (Column* column : std::span(found).first(found.size() > 1 ? found.size() : 0)) column->kind = Kind::date_part;
}

}  // namespace

Names words_of(std::string_view name) {
    Names words;
    for (std::size_t i = 0; i < name.size(); ++i) {
        const bool is_micro = name.substr(i).starts_with("\u00B5") || name.substr(i).starts_with("\u03BC");
        const int letter = is_micro ? 'u' : name[i] & 0xFF;
        const int before = i != 0 ? name[i - 1] & 0xFF : ' ';
        if (std::isalnum(letter) == 0) continue;
        if (std::isalnum(before) == 0 || (std::islower(before) != 0 && std::isupper(letter) != 0)) words.emplace_back();
        words.back() += static_cast<char>(std::tolower(letter));
        if (is_micro && name.substr(i + 2).starts_with('s')) words.back() += name[i += 2];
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
        column.has_groups = options.decimal_mark || census.has_both_marks ||
                            (census.first_like_thousands != nullptr &&
                             (census.has_small_whole_number || census.mark() != Mark::unknown));
        column.kind = kind_of(survey, columns.size(), census, column.mark);
        column.has_numbers = census.numbers > census.times + census.texts;
        columns.push_back(std::move(column));
    }
    mark_date_parts(columns, censuses);
    return columns;
}

const char* describe(Kind kind) {
    constexpr const char* texts[] = {"measurements",  "text",      "time stamps", "part of a date",
                                     "a row counter", "row names", "empty"};
    return texts[static_cast<std::size_t>(kind)];
}

}  // namespace ambit::cli
