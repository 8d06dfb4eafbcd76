#include "cli/table/header.hpp"

#include <cmath>
#include <set>
#include <utility>

#include "client/wire.hpp"

namespace ambit::cli {
namespace {

using Row = std::vector<SurveyedLine>::const_iterator;

bool has_number(const SurveyedLine& line) { return std::ranges::any_of(line.cells, is_number); }

bool is_unit(std::string_view text) {
    static const std::set<std::string_view> units{"s",  "ms",  "sec", "min", "h",   "Hz",  "rpm", "V",    "mV",   "A",
                                                  "mA", "W",   "kW",  "Pa",  "hPa", "kPa", "MPa", "bar",  "mbar", "psi",
                                                  "K",  "C",   "F",   "g",   "kg",  "m",   "mm",  "degC", "deg",  "N",
                                                  "Nm", "ppm", "lux", "dB",  "TS",  "RN",  "Avg", "Smp"};
    const bool has_symbol = text.find_first_of("/%^") != std::string_view::npos || text.starts_with("°");
    return units.contains(text) || text.starts_with('[') || text.starts_with('(') || (has_symbol && text.size() <= 8) ||
           text.find_first_not_of("-=+") == std::string_view::npos;
}

bool has_units(const SurveyedLine& line) {
    return !has_number(line) && 2 * std::ranges::count_if(line.cells, is_unit) > std::ssize(line.cells);
}

/// As pandas names columns that have no names, perhaps after that of its index.
bool counts_from_zero(std::span<const std::string> cells) {
    const bool has_several = cells.size() > 1;
    if (cells[0].empty()) cells = cells.subspan(1);
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i] != std::to_string(i)) return false;
    }
    return has_several;
}

/// What a row of samples is like, from the later ones, which are below any title.
class Body {
public:
    Body(const Survey& survey, std::size_t width, const Missing& missing) : missing_(missing) {
        std::vector<const SurveyedLine*> rows;
        for (const SurveyedLine& line : survey.rows) {
            if (line.width == width && has_number(line) && !line.text.starts_with("# ")) rows.push_back(&line);
        }
        for (const SurveyedLine* line : std::span(rows).subspan(rows.size() / 2)) {
            text_leads_.resize(std::max(text_leads_.size(), line->cells.size()));
            for (std::size_t c = 0; c < line->cells.size(); ++c)
                text_leads_[c] += is_text(line->cells[c]) ? 1 : missing.is_word(line->cells[c]) ? 0 : -1;
        }
    }

    /// Without the blank cells at the end.
    std::size_t width() const { return text_leads_.size(); }

    /// Names may be whole numbers, but a row with fractions and little text is a sample.
    bool is_names(const SurveyedLine& line) const {
        const auto is_fraction = [](const std::string& cell) {
            return is_number(cell) && cell.find_first_of(".,") != std::string::npos;
        };
        const std::ptrdiff_t names = texts_in(line);
        const bool has_names = (names > usual_texts() || (names != 0 && !has_number(line) && !may_be_row(line))) &&
                               (std::ranges::none_of(line.cells, is_fraction) || 2 * names > std::ssize(line.cells)) &&
                               std::ranges::none_of(line.cells, looks_like_time);
        return line.cells.size() + 1 >= width() && (has_names || counts_from_zero(line.cells));
    }

    /// For a line right below the header. In a narrow table, unknown words are more likely a damaged row.
    bool is_units(const SurveyedLine& line) const {
        const auto is_missing = [&](const std::string& cell) { return missing_.is_word(cell); };
        if (std::ranges::all_of(line.cells, is_missing) || std::ranges::any_of(line.cells, looks_like_time))
            return false;
        return has_units(line) || (width() >= 3 && !may_be_row(line));
    }

    bool may_be_row(const SurveyedLine& line) const {
        const auto is_value = [&](const std::string& cell) {
            return is_number(cell) || (!cell.empty() && missing_.is_word(cell));
        };
        return line.width >= width() && !line.text.starts_with("# ") && std::ranges::any_of(line.cells, is_value);
    }

    /// A setting above the header, such as `Rate,100,,,`, is not.
    bool is_surely_row(const SurveyedLine& line) const {
        return may_be_row(line) && !is_names(line) && texts_in(line) <= usual_texts() &&
               2 * line.cells.size() > width();
    }

private:
    bool is_text(const std::string& cell) const {
        return !missing_.is_word(cell) && !is_number(cell) && !looks_like_time(cell);
    }

    std::ptrdiff_t texts_in(const SurveyedLine& line) const {
        return std::ranges::count_if(line.cells, [&](const std::string& cell) { return is_text(cell); });
    }
    std::ptrdiff_t usual_texts() const {
        return std::ranges::count_if(text_leads_, [](int lead) { return lead > 0; });
    }

    const Missing& missing_;
    /// For each column, how many more of its cells are text than are numbers or times.
    std::vector<int> text_leads_;
};

/// The end of the rows if there is none.
Row find_header(const Survey& survey, const Body& body, const Names& wanted) {
    const auto has_wanted = [&](const SurveyedLine& line) {
        return std::ranges::any_of(wanted, [&](const std::string& name) {
            return !is_number(name) && std::ranges::count(line.cells, name) != 0;
        });
    };
    const auto merit = [&](const SurveyedLine& line) {
        const bool names_each = std::set(line.cells.begin(), line.cells.end()).size() == line.cells.size();
        return std::tuple(has_wanted(line), !line.text.starts_with("# "), names_each, !has_units(line),
                          !has_number(line), line.cells.size() == body.width());
    };
    auto best = survey.rows.end();
    for (auto line = survey.rows.begin(); line != survey.rows.end(); ++line) {
        if (!has_wanted(*line) && body.is_surely_row(*line)) break;
        if (!has_wanted(*line) && !body.is_names(*line)) continue;
        // Of two alike the later is nearer to the table, unless it could be a damaged row or the earlier one's units.
        const bool wins_tie = best != survey.rows.end() && !has_number(*line) &&
                              !(line->number == best->number + (line - best) && body.is_units(*line));
        if (best == survey.rows.end() || merit(*line) > merit(*best) || (merit(*line) == merit(*best) && wins_tie))
            best = line;
    }
    return best;
}

/// Else a log that gains a column would lose all rows before that, as titles.
void check_skipped(std::span<const SurveyedLine> skipped, std::size_t width, const Lines& lines) {
    for (const SurveyedLine& line : skipped) {
        const auto is_value = [](const std::string& cell) { return is_number(cell) || looks_like_time(cell); };
        if (line.cells.size() > 1 && has_number(line) && std::ranges::all_of(line.cells, is_value) &&
            !line.text.starts_with('#'))
            fail(
                "{}: it looks like a sample, but has {} cells where later rows have {}; mend the table, or say "
                "--header",
                lines.place(line.number), line.cells.size(), width);
    }
}

/// R leaves out the name of their column.
bool has_row_names(const SurveyedLine& header, std::span<const SurveyedLine> rows) {
    std::set<std::string_view> names;
    double last = -1;
    for (const SurveyedLine& line : rows) {
        if (line.text.starts_with('#')) continue;
        const std::optional<double> number =
            line.text.starts_with('"') ? std::nullopt : number_in(line.cells[0], Mark::unknown);
        const bool is_measured = number && (*number != std::round(*number) || std::exchange(last, *number) >= *number);
        if (line.width <= header.width || is_measured || !names.insert(line.cells[0]).second) return false;
    }
    return names.size() > 1;
}

void check_header(const Survey& survey, const Lines& lines) {
    const std::string place = lines.place(survey.header.number);
    for (std::size_t c = 0; c < survey.names.size(); ++c) {
        if (!is_utf8(survey.names[c]))
            fail("{}, column {}: the name is not UTF-8; save the file in UTF-8", place, c + 1);
        if (survey.names[c].size() > wire::channel_name_limit)
            fail("{}, column {}: the name has more than 256 bytes", place, c + 1);
    }
}

/// Fails where the guesses could go either way.
void check_guesses(const Survey& survey, const TableOptions& options, const Lines& lines) {
    const SurveyedLine& header = survey.header;
    if (!options.header_line && header.cells == Names{"0", "1"})
        fail("{}: 0,1 could be a header or a sample; say --header {} or --header 0", lines.place(header.number),
             header.number);
    const auto could_be_one_number = [](const SurveyedLine& line) {
        return number_in(line.text, Mark::comma).has_value();
    };
    if (!options.separator && !options.decimal_mark && survey.separator == ',' && header.width == 1 &&
        !survey.rows.empty() && std::ranges::all_of(survey.rows, could_be_one_number)) {
        fail("{}: {} could be one number or two; say --decimal , or --separator ,", lines.place(survey.rows[0].number),
             in_quotes(survey.rows[0].text));
    }
}

}  // namespace

void separate_header(Survey& survey, std::size_t width, const TableOptions& options, const Names& wanted,
                     const Lines& lines) {
    const Missing missing(options.missing);
    const Body body(survey, width, missing);
    const std::vector<SurveyedLine>& rows = survey.rows;
    const auto header = options.header_line ? std::ranges::find(rows, *options.header_line, &SurveyedLine::number)
                        : body.width() == 0 ? rows.begin()
                                            : find_header(survey, body, wanted);
    if (header == rows.end() && options.header_line.value_or(0) != 0)
        fail("{}: --header names a line that is empty, or not among the first 1,000",
             lines.place(*options.header_line));

    auto first = std::ranges::find_if(rows, [&](const SurveyedLine& line) { return body.may_be_row(line); });
    if (!options.header_line) check_skipped({rows.begin(), header != rows.end() ? header : first}, body.width(), lines);
    if (header != rows.end()) {
        survey.header = *header;
        first = std::find_if_not(header + 1, rows.end(), [&](const SurveyedLine& line) { return body.is_units(line); });
        survey.unit_lines = first - (header + 1);
    }
    survey.rows.erase(rows.begin(), first);
    check_guesses(survey, options, lines);

    survey.names = survey.header.cells;
    if (survey.header.number != 0 && survey.names.size() + 1 == body.width() && survey.header.width < body.width()) {
        if (has_row_names(survey.header, rows)) survey.names.emplace(survey.names.begin());
        // It was a title.
        else if (survey.names.size() == 1)
            survey.header = {"", 0};
    }
    if (survey.header.number == 0) survey.names.clear();
    std::size_t columns = survey.names.size();
    for (const SurveyedLine& line : rows) {
        if (line.width == width && (survey.header.number == 0 || line.width <= survey.header.width))
            columns = std::max(columns, line.cells.size());
    }
    survey.names.resize(columns);
    check_header(survey, lines);
}

}  // namespace ambit::cli
