#include "cli/table_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <set>

#include "cli/recording.hpp"
#include "client/wire.hpp"

namespace ambit::cli {
namespace {

constexpr std::size_t column_limit = 16384;

/// NaN for a cell that is empty or says so.
std::optional<float> parse_cell(std::string_view text) {
    if (text.empty() || text == "NA") return std::nanf("");
    if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return std::abs(value) > std::numeric_limits<float>::max() ? std::numeric_limits<float>::infinity()
                                                               : static_cast<float>(value);
}

/// A column of whole numbers with a gap in it comes back from pandas as 1.0, 2.0 and so on.
std::string_view plain_label(std::string_view text) {
    const std::size_t point = text.find_first_not_of("-0123456789");
    const bool is_whole = point != 0 && point != std::string_view::npos && text.substr(point) == ".0";
    return is_whole ? text.substr(0, point) : text;
}

bool counts_from_zero(const Names& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i] != std::to_string(i)) return false;
    }
    return cells.size() > 1;
}

/// A header has names in it, or counts its columns as pandas does. Names may be whole numbers, but a row with fractions
/// and little text is a sample.
bool is_header(const Names& cells) {
    const auto is_name = [](const std::string& cell) { return !parse_cell(cell).has_value(); };
    const auto is_fraction = [&](const std::string& cell) {
        return !is_name(cell) && cell.find('.') != std::string::npos;
    };
    const auto names = std::ranges::count_if(cells, is_name);
    return counts_from_zero(cells) || (names != 0 && std::ranges::none_of(cells, is_fraction)) ||
           2 * names > std::ssize(cells);
}

}  // namespace

TableReader::TableReader(TableOptions options, const NamedModel* model)
    : options_(std::move(options)), model_(model), file_(options_.path) {
    while (roles_.empty()) {
        if (!file_.read(*this)) fail("{} is empty", name());
    }
}

std::optional<Samples> TableReader::next(std::size_t block) {
    const std::size_t least = std::max<std::size_t>(block, 1);
    if (rows() - given_ < least) {
        const auto drop_given = [&](auto& column, std::size_t width) {
            column.erase(column.begin(), column.begin() + std::min(column.size(), given_ * width));
        };
        drop_given(values_, channel_count_);
        drop_given(weights_, 1);
        drop_given(scores_, score_columns_.size());
        drop_given(labels_, 1);
        drop_given(gaps_, 1);
        given_ = 0;
        while (rows() < least && file_.read(*this)) {
        }
        label_views_.clear();
    }
    if (label_views_.empty()) label_views_.assign(labels_.begin(), labels_.end());
    if (rows() == 0 && !has_given_rows_) fail("{} has a header, but no rows", name());
    if (rows() == 0) return std::nullopt;
    has_given_rows_ = true;
    const std::size_t count = std::min(block != 0 ? block : SIZE_MAX, rows() - given_);
    const Samples all = Samples::packed(values_, channel_count_)
                            .weighted(weights_)
                            .labelled(label_views_)
                            .scored(score_columns_, scores_);
    if (is_recording_) last_gaps_ = std::span(gaps_).subspan(given_, count);
    return all.slice(std::exchange(given_, given_ + count), count);
}

void TableReader::report_unusable_labels() const {
    if (unusable_labels_ != 0)
        warn("{}: {} labels were left out, for having more than 63 bytes or not being UTF-8", name(), unusable_labels_);
}

void TableReader::take_label(std::string_view text) {
    const bool is_usable = text.size() <= name_limit && is_utf8(text);
    unusable_labels_ += is_usable ? 0 : 1;
    label_ = is_usable && text != "NA" && text != "NaN" && text != "nan" ? plain_label(text) : "";
}

void TableReader::take_origin(std::size_t column, std::string_view text) {
    if (column == recorded_source) {
        follows_gap_ = text != source_;
        source_ = text;
        return;
    }
    const std::uint64_t expected = index_ + 1;
    follows_gap_ |= std::from_chars(text.begin(), text.end(), index_).ec != std::errc() || index_ != expected;
}

void TableReader::on_cell(std::string_view text) {
    const std::size_t column = column_++;
    if (column >= column_limit) fail("{}: there are more than {} columns", file_.place(), column_limit);
    if (roles_.empty()) {
        if (text.size() > wire::channel_name_limit)
            fail("{}, column {}: a name has more than 256 bytes, or the separator is not a comma", file_.place(),
                 column + 1);
        columns_.emplace_back(text);
        return;
    }
    if (column >= roles_.size() || roles_[column] == unused) return;
    if (roles_[column] == label_role) return take_label(text);
    if (roles_[column] == origin_role) return take_origin(column, text);
    const std::optional<float> value = parse_cell(text);
    if (!value) {
        fail("{}, column {}: {} is not a number; --ignore leaves a column out", file_.place(),
             in_quotes(columns_[column]), in_quotes(text));
    }
    (roles_[column] == weight_role ? weight_ : row_[roles_[column]]) = *value;
}

void TableReader::on_row_end() {
    const std::size_t cells = std::exchange(column_, 0);
    if (roles_.empty()) return take_first_row();
    if (cells != roles_.size())
        fail("{}: there are {} cells, but {} in the first row", file_.place(), cells, roles_.size());
    values_.insert(values_.end(), row_.begin(), row_.begin() + channel_count_);
    scores_.insert(scores_.end(), row_.begin() + channel_count_, row_.end());
    if (!options_.label.empty()) labels_.push_back(label_);
    if (!options_.weight.empty()) weights_.push_back(weight_);
    if (is_recording_) gaps_.push_back(follows_gap_ ? 1 : 0);
}

void TableReader::take_first_row() {
    if (!std::ranges::all_of(columns_, is_utf8))
        fail("{}: the header is not UTF-8; save the file in UTF-8", file_.place());
    const bool is_one_cell = std::all_of(columns_.begin() + 1, columns_.end(), std::mem_fn(&std::string::empty));
    if (is_one_cell && columns_[0].find_first_of(";\t|") != std::string::npos) {
        fail("{}: the columns must be separated by commas", file_.place());
    }
    if (counts_from_zero(columns_) && columns_.size() == 2)
        fail("{}: 0,1 could be a header or a sample; give the columns names", file_.place());
    is_recording_ = columns_.size() > recording_columns.size() &&
                    std::equal(recording_columns.begin(), recording_columns.end(), columns_.begin());
    if (is_recording_) adopt_recording();
    if (is_header(columns_)) return assign_roles(true);
    const Names cells = std::exchange(columns_, numbered_names(columns_.size()));
    assign_roles(false);
    for (const std::string& cell : cells) on_cell(cell);
    on_row_end();
}

void TableReader::adopt_recording() {
    // A channel may have the name of one of the first columns, and then the name means the channel.
    const std::span<std::string> rest = std::span(columns_).subspan(recording_columns.size());
    for (std::string& name : std::span(columns_).first(recording_columns.size())) {
        if (std::ranges::count(rest, name) != 0) name.insert(0, "recorded_");
    }
    if (options_.weight.empty()) options_.weight = columns_[recorded_weight];
    if (!options_.experts.empty()) return;
    // The experts are at the end, each with a column for two classes or more.
    const auto expert_of = [](const std::string& title) { return title.substr(0, title.find(':') + 1); };
    for (auto title = rest.rbegin(); title + 1 != rest.rend(); ++title) {
        const std::string expert = expert_of(*title);
        const bool is_channel = model_ != nullptr && std::ranges::count(model_->inputs(), *title) != 0;
        if (expert.empty() || is_channel || std::ranges::count(rest, expert, expert_of) < 2) break;
        if (std::ranges::count(options_.columns, *title) + std::ranges::count(options_.ignored, *title) == 0)
            options_.experts.push_back(expert.substr(0, expert.size() - 1));
    }
}

Names TableReader::choose_channels(bool has_header, const std::vector<bool>& has_other_role) {
    if (!options_.columns.empty()) return options_.columns;
    if (has_header && model_ != nullptr) {
        const auto is_there = [&](const std::string& name) { return std::ranges::count(columns_, name) != 0; };
        has_features_ = model_->model.config().window().length != 0 && std::ranges::all_of(model_->inputs(), is_there);
        if (has_features_ || !model_->channels.empty()) return has_features_ ? model_->inputs() : model_->channels;
    }
    Names channels;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
        if (has_other_role[column]) continue;
        if (columns_[column].empty())
            fail("{}: column {} has no name; name it, or choose the channels with --columns", file_.place(),
                 column + 1);
        channels.push_back(columns_[column]);
    }
    return channels;
}

void TableReader::assign_roles(bool has_header) {
    std::vector<bool> has_other_role(columns_.size());
    std::fill_n(has_other_role.begin(), is_recording_ ? recording_columns.size() : 0, true);
    for (const std::string& name : options_.ignored) has_other_role[column_named(name)] = true;
    for (const std::string& name : {options_.label, options_.weight}) {
        if (!name.empty()) has_other_role[column_named(name)] = true;
    }

    const std::vector<std::size_t> score_places = find_score_columns(has_other_role);

    Names channels = choose_channels(has_header, has_other_role);
    if (channels.empty() || channels.size() > channel_limit) fail("{}: {}", name(), describe(Status::bad_channels));
    if (model_ != nullptr && !has_features_ && channels.size() != model_->model.config().source_channels()) {
        fail("{} has {} channels, but the model has {}", name(), channels.size(),
             model_->model.config().source_channels());
    }

    std::vector<std::size_t> roles(columns_.size(), unused);
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
        const std::size_t column = column_named(channels[channel]);
        if (has_other_role[column] || roles[column] != unused)
            fail("{}: column {} is given two roles", name(), in_quotes(channels[channel]));
        roles[column] = channel;
    }
    if (is_recording_) roles[recorded_source] = roles[recorded_index] = origin_role;
    if (!options_.weight.empty()) roles[column_named(options_.weight)] = weight_role;
    if (!options_.label.empty() && options_.label != options_.weight) roles[column_named(options_.label)] = label_role;
    for (std::size_t i = 0; i < score_places.size(); ++i) roles[score_places[i]] = channels.size() + i;
    roles_ = std::move(roles);
    channel_count_ = static_cast<std::uint32_t>(channels.size());
    row_.resize(channels.size() + score_places.size());
    if (has_header) channel_names_ = std::move(channels);
}

/// Those of the experts that the options name, and of the model's.
std::vector<std::size_t> TableReader::find_score_columns(std::vector<bool>& has_other_role) {
    std::set<std::string_view> experts(options_.experts.begin(), options_.experts.end());
    if (model_ != nullptr && model_->model.fusion() != nullptr) {
        for (const ScoreColumn& known : model_->model.fusion()->score_columns()) experts.insert(known.expert);
    }
    std::vector<std::size_t> places;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
        const std::string_view title = columns_[column];
        const auto owner = std::ranges::find_if(experts, [&](std::string_view expert) {
            return title.starts_with(expert) && title.substr(expert.size()).starts_with(':');
        });
        if (has_other_role[column] || owner == experts.end()) continue;
        score_columns_.push_back({title.substr(0, owner->size()), plain_label(title.substr(owner->size() + 1))});
        has_other_role[column] = true;
        places.push_back(column);
    }
    for (const std::string& expert : options_.experts) {
        if (std::ranges::count(score_columns_, expert, &ScoreColumn::expert) < 2)
            fail("{}: the expert {} needs a column such as {} for each of two or more classes", name(),
                 in_quotes(expert), in_quotes(expert + ":LABEL"));
    }
    return places;
}

std::size_t TableReader::column_named(const std::string& wanted) const {
    const auto count = std::ranges::count(columns_, wanted);
    if (count == 0) fail("{} has no column {}; it has {}", name(), in_quotes(wanted), listed(columns_));
    if (count > 1) fail("{} has {} columns named {}", name(), count, in_quotes(wanted));
    return std::ranges::find(columns_, wanted) - columns_.begin();
}

void report_rejected(const std::string& table, std::uint64_t rejected, std::uint64_t total) {
    if (rejected == 0) return;
    const std::string message = fmt::format(
        "{}: {} of {} rows were rejected, for having no values, a value beyond 1e15 or unfit for the metric, or a bad "
        "weight",
        table, rejected, total);
    if (rejected == total) fail("{}", message);
    warn("{}", message);
}

}  // namespace ambit::cli
