#pragma once

#include <map>

#include "cli/progress.hpp"
#include "cli/table/block.hpp"
#include "cli/table/roles.hpp"
#include "cli/table/time_stamps.hpp"

namespace ambit::cli {

/// Reads a table as blocks of samples, in constant memory. What it cannot read for certain, it fails on, with the line
/// and the column.
class TableReader {
public:
    /// Surveys the first lines. With a `model`, the channels are the model's, matched by name where both have names.
    explicit TableReader(TableOptions options, const NamedModel* model = nullptr);

    const std::string& name() const { return lines_.file().name(); }
    std::uint32_t channel_count() const { return static_cast<std::uint32_t>(roles_.channels.size()); }
    /// Empty if the table has no header.
    Names channel_names() const { return survey_.header.number != 0 ? roles_.channels : Names(); }
    std::span<const Column> columns() const { return roles_.columns; }
    std::span<const ScoreColumn> score_columns() const { return roles_.score_columns; }
    bool has_times() const { return stamps_.has_value(); }
    /// Of a recording, by their numbers.
    const Names& sources() const { return source_names_; }

    /// The next rows, valid until the next call: a `block` of so many while they last, or else those that have come.
    /// Fails at the end of a table that had none.
    std::optional<Block> next(std::size_t block = 0);
    /// Tells the user, once, which columns are used. Long work does so by itself, after a second.
    void announce();
    /// For a second pass.
    void keep_quiet() { has_announced_ = true; }
    /// Also tells of labels that were left out, and of `rejected` rows. Fails if that was all of them.
    void report(std::uint64_t rejected);

private:
    /// Returns false after the last line.
    bool read_chunk();
    void take(const Line& line);
    float value_of(double number) const;
    float number_from(std::string_view text, std::size_t column) const;
    /// For a column that is not one of numbers.
    void take_text(std::string_view text, std::size_t column);
    void take_label(std::string_view text);
    void take_source(std::string_view text);
    void take_time();
    void keep_cells(std::string_view line);
    std::string place_of(std::size_t column) const;
    const char* header_advice() const { return total_ == 0 ? "; if the header is on another line, say --header" : ""; }
    std::size_t rows() const { return values_.size() / channel_count(); }

    TableOptions options_;
    Missing missing_;
    Lines lines_;
    Survey survey_;
    Roles roles_;
    std::optional<TimeStamps> stamps_;
    Progress progress_;
    std::chrono::steady_clock::time_point announce_at_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    bool has_announced_ = false;

    // Of the row in hand.
    std::size_t line_ = 0;
    std::vector<float> channels_;
    Names time_parts_;

    Names source_names_;
    std::map<std::string, std::uint32_t, std::less<>> source_numbers_;
    std::vector<std::uint64_t> next_indices_;
    std::uint64_t unusable_labels_ = 0;
    std::uint64_t total_ = 0;

    // The rows that have been read, of which the first `given_` were handed out.
    std::vector<float> values_, weights_, scores_;
    std::vector<double> times_;
    std::vector<Provenance> origins_;
    Names labels_, cells_;
    std::vector<std::string_view> label_views_;
    std::size_t given_ = 0;
};

}  // namespace ambit::cli
