#include "cli/table_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>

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

bool is_utf8(const std::string& text) {
    const auto dump = [&](auto handler) { return nlohmann::json(text).dump(-1, ' ', false, handler); };
    return dump(nlohmann::json::error_handler_t::ignore) == dump(nlohmann::json::error_handler_t::replace);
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

std::optional<Samples> TableReader::next() {
    if (has_given_rows_) {
        values_.clear();
        weights_.clear();
    }
    while (values_.empty()) {
        if (file_.read(*this)) continue;
        if (!has_given_rows_) fail("{} has a header, but no rows", name());
        return std::nullopt;
    }
    has_given_rows_ = true;
    return Samples::packed(values_, row_.size()).weighted(weights_);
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
    values_.insert(values_.end(), row_.begin(), row_.end());
    if (!options_.weight.empty()) weights_.push_back(weight_);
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
    if (is_header(columns_)) return assign_roles(true);
    const Names cells = std::exchange(columns_, numbered_names(columns_.size()));
    assign_roles(false);
    for (const std::string& cell : cells) on_cell(cell);
    on_row_end();
}

void TableReader::assign_roles(bool has_header) {
    std::vector<bool> has_other_role(columns_.size());
    for (const std::string& name : options_.ignored) has_other_role[column_named(name)] = true;
    for (const std::string& name : {options_.label, options_.weight}) {
        if (!name.empty()) has_other_role[column_named(name)] = true;
    }

    const bool follows_model = has_header && model_ != nullptr && !model_->channels.empty() && options_.columns.empty();
    Names channels = follows_model ? model_->channels : options_.columns;
    for (std::size_t column = 0; !follows_model && options_.columns.empty() && column < columns_.size(); ++column) {
        if (has_other_role[column]) continue;
        if (columns_[column].empty())
            fail("{}: column {} has no name; name it, or choose the channels with --columns", file_.place(),
                 column + 1);
        channels.push_back(columns_[column]);
    }
    if (channels.empty() || channels.size() > channel_limit) fail("{}: {}", name(), describe(Status::bad_channels));
    if (model_ != nullptr && channels.size() != model_->model.config().channels) {
        fail("{} has {} channels, but the model has {}", name(), channels.size(), model_->model.config().channels);
    }

    std::vector<std::size_t> roles(columns_.size(), unused);
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
        const std::size_t column = column_named(channels[channel]);
        if (has_other_role[column] || roles[column] != unused)
            fail("{}: column {} is given two roles", name(), in_quotes(channels[channel]));
        roles[column] = channel;
    }
    if (!options_.weight.empty()) roles[column_named(options_.weight)] = weight_role;
    roles_ = std::move(roles);
    row_.resize(channels.size());
    if (has_header) channel_names_ = std::move(channels);
}

std::size_t TableReader::column_named(const std::string& wanted) const {
    const auto count = std::ranges::count(columns_, wanted);
    if (count == 0) fail("{} has no column {}; it has {}", name(), in_quotes(wanted), listed(columns_));
    if (count > 1) fail("{} has {} columns named {}", name(), count, in_quotes(wanted));
    return std::ranges::find(columns_, wanted) - columns_.begin();
}

void report_rejected(const std::string& table, std::uint64_t rejected, std::uint64_t total) {
    if (rejected == 0) return;
    const std::string message =
        fmt::format("{}: {} of {} rows were rejected, for having no values, a value beyond 1e15, or a bad weight",
                    table, rejected, total);
    if (rejected == total) fail("{}", message);
    fmt::print(stderr, "ambit: {}\n", printable(message));
}

}  // namespace ambit::cli
