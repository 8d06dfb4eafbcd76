#include "cli/table/table_reader.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "cli/layout.hpp"
#include "cli/table/cells.hpp"

namespace ambit::cli {
namespace {

using Role = Roles::Role;

constexpr std::size_t source_limit = 1024;

Names names_in_use(const TableOptions& options, const NamedModel* model) {
    Names names = model != nullptr ? model->channels : Names();
    for (const Names& more : {options.columns, options.time, Names{options.label, options.weight}})
        std::ranges::copy_if(more, std::back_inserter(names), [](const std::string& name) { return !name.empty(); });
    return names;
}

}  // namespace

TableReader::TableReader(TableOptions options, const NamedModel* model)
    : options_(std::move(options)),
      missing_(options_.missing),
      lines_(options_.path),
      survey_(survey(lines_, options_, names_in_use(options_, model))),
      roles_(columns_of(survey_, options_), survey_.header.number != 0, options_, model, name()),
      channels_(channel_count()),
      time_parts_(options_.time.size()) {
    if (model != nullptr && channel_count() != model->model.config().source_channels() &&
        roles_.channels != model->inputs())
        fail("{} has {} channels, but the model has {}", name(), channel_count(),
             model->model.config().source_channels());
    for (const std::size_t column : roles_.columns_with(Role::channel)) {
        const SurveyedLine* doubtful = roles_.columns[column].doubtful;
        if (doubtful == nullptr) continue;
        line_ = doubtful->number;
        fail("{}: {} could have a decimal mark or one for thousands; say which with --decimal", place_of(column),
             in_quotes(doubtful->cells[column]));
    }
    if (!options_.time.empty())
        stamps_.emplace(survey_, roles_.columns, roles_.columns_with(Role::time), options_, lines_);
    for (const SurveyedLine& line : std::exchange(survey_.rows, {})) take({line.text, line.number});
}

std::optional<Block> TableReader::next(std::size_t block) {
    const std::size_t least = std::max<std::size_t>(block, 1);
    if (rows() - given_ < least) {
        const auto drop_given = [&](std::size_t width, auto&... columns) {
            (columns.erase(columns.begin(), columns.begin() + std::min(columns.size(), given_ * width)), ...);
        };
        drop_given(channel_count(), values_);
        drop_given(score_columns().size(), scores_);
        drop_given(1, weights_, times_, origins_, labels_, cells_);
        given_ = 0;
        while (rows() < least && read_chunk()) {
        }
        label_views_.clear();
    }
    if (label_views_.empty()) label_views_.assign(labels_.begin(), labels_.end());
    if (total_ == 0) fail("{} has a header, but no rows", name());
    if (rows() == 0) return std::nullopt;
    const std::size_t count = std::min(block != 0 ? block : SIZE_MAX, rows() - given_);
    const Samples all = Samples::packed(values_, channel_count())
                            .weighted(weights_)
                            .timed(times_)
                            .labelled(label_views_)
                            .scored(score_columns(), scores_);
    return Block{all, origins_, cells_}.slice(std::exchange(given_, given_ + count), count);
}

bool TableReader::read_chunk() {
    if (std::chrono::steady_clock::now() >= announce_at_) announce();
    if (options_.shows_progress && progress_.is_due()) {
        const std::optional<double> share = lines_.file().share_read();
        progress_.show(
            fmt::format("{}: {} rows{}", name(), total_, share ? fmt::format(", {:.0f}%", 100 * *share) : ""));
    }
    std::optional<Line> line = lines_.next();
    if (!line && !lines_.read_more()) {
        progress_.clear();
        return false;
    }
    for (line = line ? line : lines_.next(); line; line = lines_.next()) take(*line);
    return true;
}

inline float TableReader::value_of(double number) const {
    if (missing_.is_number(number)) return std::nanf("");
    return std::abs(number) > std::numeric_limits<float>::max() ? std::numeric_limits<float>::infinity()
                                                                : static_cast<float>(number);
}

void TableReader::take(const Line& line) {
    const std::size_t width = roles_.columns.size();
    // Logs that were joined repeat their header.
    if (is_blank(line.text) || is_comment(line.text, survey_.separator, width) || line.text == survey_.header.text)
        return;
    line_ = line.number;

    Cells cells(line.text, survey_.separator);
    std::size_t count = 0;
    for (; count < width && cells.has_more(); ++count) {
        const auto [role, place] = roles_.uses[count];
        if (role != Role::channel && role != Role::score && role != Role::weight) {
            take_text(cells.next(), count);
            continue;
        }
        double number = 0;
        const bool is_bare = cells.next_bare(number, roles_.columns[count].mark == Mark::comma ? ',' : '.');
        const float value = is_bare ? value_of(number) : number_from(cells.next(), count);
        if (role == Role::channel) channels_[place] = value;
        if (role != Role::channel) (role == Role::score ? scores_ : weights_).push_back(value);
    }
    for (std::size_t extra = 1; cells.has_more(); ++extra) count = is_blank(cells.next()) ? count : width + extra;
    if (cells.has_stray_quote()) fail("{}: a quote is misplaced", lines_.place(line_));
    if (count != width) fail("{}: there are {} cells, but the table has {} columns", lines_.place(line_), count, width);
    values_.insert(values_.end(), channels_.begin(), channels_.end());
    if (stamps_) take_time();
    if (options_.keeps_cells) keep_cells(line.text);
    ++total_;
}

float TableReader::number_from(std::string_view text, std::size_t column) const {
    const Column& own = roles_.columns[column];
    const bool has_only_other_mark = own.mark != Mark::unknown &&
                                     text.find(own.mark == Mark::comma ? '.' : ',') != std::string_view::npos &&
                                     text.find(own.mark == Mark::comma ? ',' : '.') == std::string_view::npos;
    const std::optional<double> number =
        has_only_other_mark && !own.has_groups ? std::nullopt : number_in(text, own.mark);
    if (number) return value_of(*number);
    if (missing_.is_word(text)) return std::nanf("");
    if (is_number(text))
        fail(
            "{}: {} could have a decimal mark or one for thousands, or has another than the rows above; say which with "
            "--decimal",
            place_of(column), in_quotes(text));
    fail("{}: {} is not a number; name it with --missing, or leave the column out with --ignore{}", place_of(column),
         in_quotes(text), header_advice());
}

void TableReader::take_text(std::string_view text, std::size_t column) {
    const auto [role, place] = roles_.uses[column];
    const Column::Kind kind = roles_.columns[column].kind;
    if (role == Role::label) take_label(text);
    if (role == Role::time) time_parts_[place] = text;
    if (role == Role::source) take_source(text);
    if (role == Role::index) {
        std::uint64_t index = 0;
        std::from_chars(text.begin(), text.end(), index);
        origins_.back().follows_gap = std::exchange(next_indices_[origins_.back().source], index + 1) != index;
    }
    if (role != Role::none) return;
    // Such as the "Total" below a table.
    const bool counts = kind == Column::Kind::time_stamps || kind == Column::Kind::counter;
    if (counts ? std::ranges::none_of(text, is_digit) && !missing_.is_word(text)
               : column == 0 && (text == "Total" || text == "Grand Total" || text == "Sum"))
        fail("{}: with {} the row looks like no sample; remove it, or name the column with --ignore{}",
             place_of(column), in_quotes(text), header_advice());
}

void TableReader::take_label(std::string_view text) {
    const bool is_usable = text.size() <= name_limit && is_utf8(text);
    // A class may well be called None or null.
    const bool is_missing = text == "NA" || text == "NaN" || text == "nan" || text == "#N/A" ||
                            std::ranges::count(options_.missing, plain_label(text)) != 0;
    unusable_labels_ += is_usable ? 0 : 1;
    labels_.emplace_back(is_usable && !is_missing ? plain_label(text) : "");
}

void TableReader::take_source(std::string_view text) {
    auto known = source_numbers_.find(text);
    if (known == source_numbers_.end()) {
        if (source_names_.size() == source_limit)
            fail("{}: there are more than {} sources", lines_.place(line_), source_limit);
        known = source_numbers_.emplace(text, source_names_.size()).first;
        source_names_.emplace_back(text);
        next_indices_.push_back(0);
    }
    origins_.push_back({known->second});
}

void TableReader::take_time() {
    const std::string text = fmt::to_string(fmt::join(time_parts_, " "));
    const std::optional<double> time = stamps_->seconds_of(text);
    if (!time)
        fail("{}: {} is not a time like those above", place_of(roles_.columns_with(Role::time)[0]), in_quotes(text));
    times_.push_back(*time);
}

void TableReader::keep_cells(std::string_view line) {
    std::string& kept = cells_.emplace_back();
    kept.reserve(line.size() + 1);
    Cells cells(line, survey_.separator);
    for (const Column& column : roles_.columns) {
        const std::string_view text = cells.next();
        // The results beside them have decimal points.
        if (column.mark == Mark::comma && number_in(text, Mark::comma)) {
            std::string number(text);
            std::erase(number, '.');
            std::ranges::replace(number, ',', '.');
            append_csv_cell(number, kept);
        } else {
            append_csv_cell(text, kept);
        }
        kept += ',';
    }
}

std::string TableReader::place_of(std::size_t column) const {
    return fmt::format("{}, column {}", lines_.place(line_), in_quotes(roles_.columns[column].name));
}

void TableReader::announce() {
    if (std::exchange(has_announced_, true)) return;
    progress_.clear();
    const std::size_t header = survey_.header.number;
    std::string text = header == 1 ? "" : header == 0 ? "no header; " : fmt::format("header on line {}; ", header);
    if (survey_.unit_lines != 0)
        text += fmt::format("skipped {} of units; ", survey_.unit_lines == 1 ? "a line" : "lines");
    warn("{}: {}{}{}", name(), text, roles_.summary(), stamps_ ? "; times are " + stamps_->form() : "");
}

void TableReader::report(std::uint64_t rejected) {
    const std::string message = fmt::format(
        "{}: {} of {} rows were rejected, for having no values, a value beyond 1e15 or unfit for the metric, or a bad "
        "weight",
        name(), rejected, total_);
    if (rejected == total_) fail("{}", message);
    announce();
    if (rejected != 0) warn("{}", message);
    if (unusable_labels_ != 0)
        warn("{}: {} labels were left out, for having more than 63 bytes or not being UTF-8", name(), unusable_labels_);
}

}  // namespace ambit::cli
