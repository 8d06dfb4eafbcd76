#include "cli/table/roles.hpp"

#include <fmt/format.h>

#include "cli/table/recording.hpp"

namespace ambit::cli {
namespace {

constexpr std::size_t most_listed = 40;

std::string joined(const Names& items) {
    const std::string first =
        fmt::to_string(fmt::join(std::span(items).first(std::min(items.size(), most_listed)), ", "));
    return items.size() > most_listed ? fmt::format("{} and {} more", first, items.size() - most_listed) : first;
}

}  // namespace

std::string_view plain_label(std::string_view text) {
    const std::size_t point = text.find_first_not_of("-0123456789");
    const bool is_whole =
        point != 0 && point != std::string_view::npos && (text.substr(point) == ".0" || text.substr(point) == ",0");
    return is_whole ? text.substr(0, point) : text;
}

Roles::Roles(std::vector<Column> found, bool has_header, const TableOptions& options, const NamedModel* model,
             std::string table)
    : columns(std::move(found)), uses(columns.size()), table_(std::move(table)), has_header_(has_header) {
    const Names recorded_experts = adopt_recording();
    for (const std::string& name : options.ignored) uses[column_named(name)].role = Role::ignored;
    if (!options.weight.empty()) {
        for (const std::size_t column : columns_with(Role::weight)) uses[column].role = Role::ignored;
        give(options.weight, Role::weight);
    }
    if (!options.label.empty() && options.label != options.weight) give(options.label, Role::label);
    for (std::size_t part = 0; part < options.time.size(); ++part) give(options.time[part], Role::time, part);
    find_scores(options.experts, options.experts.empty() ? recorded_experts : Names(), model);
    find_channels(options, model);
}

std::size_t Roles::column_named(const std::string& wanted) const {
    const auto count = std::ranges::count(columns, wanted, &Column::name);
    if (count > 1) fail("{} has {} columns named {}", table_, count, in_quotes(wanted));
    if (count == 1) return std::ranges::find(columns, wanted, &Column::name) - columns.begin();
    Names names;
    for (const Column& column : columns) names.push_back(column.name);
    fail("{} has no column {}; it has {}", table_, in_quotes(wanted), listed(names));
}

void Roles::give(const std::string& name, Role role, std::size_t place) {
    Use& use = uses[column_named(name)];
    if (use.role != Role::none && (use.role != Role::ignored || role == Role::channel))
        fail("{}: column {} is given two roles", table_, in_quotes(name));
    use = {role, static_cast<std::uint32_t>(place)};
}

Names Roles::adopt_recording() {
    const std::size_t fixed = recording_columns.size();
    if (columns.size() < fixed ||
        !std::ranges::equal(std::span(columns).first(fixed), recording_columns, {}, &Column::name))
        return {};
    const auto weight = std::ranges::find(columns, recorded_weight, &Column::name);
    if (weight == columns.end()) return {};
    is_recording = true;
    Names experts;
    for (auto column = columns.begin(); column != columns.end(); ++column) {
        const auto place = static_cast<std::size_t>(column - columns.begin());
        column->kind = place != 0 ? Column::Kind::measurements : Column::Kind::time_stamps;
        if (place < fixed) uses[place].role = Role::ignored;
        if (place >= fixed && column < weight) experts.push_back(column->name.substr(0, column->name.find(':')));
        // A channel may have the name of one of the first columns, and then the name means the channel.
        if (column <= weight && std::ranges::count(weight + 1, columns.end(), column->name, &Column::name) != 0)
            column->name.insert(0, "recorded_");
    }
    uses[recorded_source].role = Role::source;
    uses[recorded_index].role = Role::index;
    uses[weight - columns.begin()].role = Role::weight;
    return experts;
}

void Roles::find_scores(const Names& named, Names known, const NamedModel* model) {
    known.insert(known.end(), named.begin(), named.end());
    if (model != nullptr && model->model.fusion() != nullptr) {
        for (const ScoreColumn& column : model->model.fusion()->score_columns()) known.emplace_back(column.expert);
    }
    for (std::size_t column = 0; column < columns.size(); ++column) {
        const std::string_view title = columns[column].name;
        const auto owner = std::ranges::find_if(known, [&](std::string_view expert) {
            return title.starts_with(expert) && title.substr(expert.size()).starts_with(':');
        });
        if (uses[column].role != Role::none || owner == known.end()) continue;
        uses[column] = {Role::score, static_cast<std::uint32_t>(score_columns.size())};
        score_columns.push_back({title.substr(0, owner->size()), plain_label(title.substr(owner->size() + 1))});
    }
    for (const std::string& expert : named) {
        if (std::ranges::count(score_columns, expert, &ScoreColumn::expert) < 2)
            fail("{}: the expert {} needs a column such as {} for each of two or more classes", table_,
                 in_quotes(expert), in_quotes(expert + ":LABEL"));
    }
}

/// Numbers that look like a counter or a time are taken too if there are no others, or if that gives the wanted count.
std::vector<std::size_t> Roles::find_measurements(std::size_t wanted_count) const {
    std::vector<std::size_t> sure;
    std::vector<std::size_t> possible;
    for (const std::size_t column : columns_with(Role::none)) {
        const bool is_sure = columns[column].kind == Column::Kind::measurements;
        if (is_sure) sure.push_back(column);
        if (is_sure || (columns[column].has_numbers && !columns[column].name.empty())) possible.push_back(column);
    }
    return (sure.empty() && possible.size() == 1) || possible.size() == wanted_count ? possible : sure;
}

void Roles::find_channels(const TableOptions& options, const NamedModel* model) {
    channels = options.columns;
    reason_ = channels.empty() ? "not in the model" : "not in --columns";
    if (channels.empty() && has_header_ && model != nullptr) {
        const auto is_there = [&](const std::string& name) {
            return std::ranges::count(columns, name, &Column::name) != 0;
        };
        channels = std::ranges::all_of(model->inputs(), is_there) ? model->inputs() : model->channels;
    }
    if (channels.empty()) {
        for (const std::size_t column :
             find_measurements(model != nullptr ? model->model.config().source_channels() : 0)) {
            if (columns[column].name.empty())
                fail("{}: column {} has no name; name it, or choose the channels with --columns", table_, column + 1);
            channels.push_back(columns[column].name);
        }
    }
    if (channels.empty()) fail("{} has no column of measurements: {}", table_, summary());
    if (channels.size() > channel_limit) fail("{}: {}", table_, describe(Status::bad_channels));
    for (std::size_t place = 0; place < channels.size(); ++place) give(channels[place], Role::channel, place);
}

std::vector<std::size_t> Roles::columns_with(Role role) const {
    std::vector<std::size_t> found;
    for (std::size_t column = 0; column < uses.size(); ++column) {
        if (uses[column].role == role) found.push_back(column);
    }
    std::ranges::stable_sort(found, {}, [&](std::size_t column) { return uses[column].place; });
    return found;
}

std::string Roles::summary() const {
    Names used;
    Names left_out;
    const auto name_of = [&](std::size_t place) {
        return has_header_ && !columns[place].name.empty() ? in_quotes(columns[place].name)
                                                           : fmt::format("column {}", place + 1);
    };
    for (const std::size_t place : columns_with(Role::channel)) used.push_back(name_of(place));
    for (std::size_t place = 0; place < columns.size(); ++place) {
        const Column& column = columns[place];
        const std::string name = name_of(place);
        const Role role = uses[place].role;
        if (role == Role::label || role == Role::weight || role == Role::time)
            used.push_back(name + (role == Role::label ? " (label)" : role == Role::time ? " (time)" : " (weight)"));
        if (role == Role::ignored) left_out.push_back(name + (is_recording ? " (recorded)" : " (--ignore)"));
        if (role == Role::none)
            left_out.push_back(fmt::format(
                "{} ({})", name, column.kind == Column::Kind::measurements ? reason_ : describe(column.kind)));
    }
    if (!score_columns.empty()) used.push_back(fmt::format("{} columns of scores", score_columns.size()));
    return fmt::format("used {}; left out {}", used.empty() ? "none" : joined(used),
                       left_out.empty() ? "none" : joined(left_out));
}

}  // namespace ambit::cli
