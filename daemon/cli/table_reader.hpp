#pragma once

#include <optional>

#include "ambit/samples.hpp"
#include "cli/csv_file.hpp"
#include "cli/table_options.hpp"
#include "common/model_file.hpp"

namespace ambit::cli {

/// Reads a table as blocks of samples, in constant memory. What it cannot read for certain, it fails on, with the line
/// and the column.
class TableReader final : private CsvFile::Handler {
public:
    /// Reads the first row. With a `model`, the channels are the model's, matched by name where both have names.
    explicit TableReader(TableOptions options, const NamedModel* model = nullptr);

    const std::string& name() const { return file_.name(); }
    std::uint32_t channel_count() const { return channel_count_; }
    /// Empty if the table has no header.
    const Names& channel_names() const { return channel_names_; }
    /// Whether the channels are the features of the model's windows, as in a recording.
    bool has_features() const { return has_features_; }
    std::span<const ScoreColumn> score_columns() const { return score_columns_; }

    /// The next samples, valid until the next call: a `block` of so many while they last, or else those that have come.
    /// Fails at the end of a table that had none.
    std::optional<Samples> next(std::size_t block = 0);
    /// For each of those samples, 1 if it does not follow the one before. Only a recording can tell; else it is empty.
    std::span<const std::uint8_t> gaps() const { return last_gaps_; }
    /// Tells the user of labels that were left out, if any.
    void report_unusable_labels() const;

private:
    static constexpr std::size_t unused = SIZE_MAX;
    static constexpr std::size_t weight_role = SIZE_MAX - 1;
    static constexpr std::size_t label_role = SIZE_MAX - 2;
    static constexpr std::size_t origin_role = SIZE_MAX - 3;

    void on_cell(std::string_view text) override;
    void on_row_end() override;
    void take_first_row();
    void take_label(std::string_view text);
    void take_origin(std::size_t column, std::string_view text);
    /// Gives a recording's own columns their roles.
    void adopt_recording();
    Names choose_channels(bool has_header, const std::vector<bool>& has_other_role);
    void assign_roles(bool has_header);
    std::vector<std::size_t> find_score_columns(std::vector<bool>& has_other_role);
    std::size_t rows() const { return values_.size() / channel_count_; }
    std::size_t column_named(const std::string& wanted) const;

    TableOptions options_;
    const NamedModel* model_;
    CsvFile file_;
    Names columns_;
    std::uint32_t channel_count_ = 0;
    Names channel_names_;
    bool has_features_ = false;
    bool is_recording_ = false;
    /// They point into `columns_`.
    std::vector<ScoreColumn> score_columns_;
    /// For each column its place in `row_`, or one of the constants. Empty until the first row is complete.
    std::vector<std::size_t> roles_;

    std::size_t column_ = 0;
    /// The channels, then the scores.
    std::vector<float> row_;
    float weight_ = 1;
    std::string label_;
    std::uint64_t unusable_labels_ = 0;
    // Of a recording.
    std::string source_;
    std::uint64_t index_ = 0;
    bool follows_gap_ = false;

    // The rows that have been read, of which the first `given_` were handed out.
    std::vector<float> values_, weights_, scores_;
    std::vector<std::uint8_t> gaps_;
    std::span<const std::uint8_t> last_gaps_;
    Names labels_;
    std::vector<std::string_view> label_views_;
    std::size_t given_ = 0;
    bool has_given_rows_ = false;
};

/// Tells the user how many samples were left out, if any, and fails if that was all of them.
void report_rejected(const std::string& table, std::uint64_t rejected, std::uint64_t total);

}  // namespace ambit::cli
