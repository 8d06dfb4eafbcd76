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
    std::uint32_t channel_count() const { return static_cast<std::uint32_t>(row_.size()); }
    /// Empty if the table has no header.
    const Names& channel_names() const { return channel_names_; }

    /// The next samples, valid until the next call. Fails at the end of a table that had none.
    std::optional<Samples> next();

private:
    static constexpr std::size_t unused = SIZE_MAX;
    static constexpr std::size_t weight_role = SIZE_MAX - 1;

    void on_cell(std::string_view text) override;
    void on_row_end() override;
    void take_first_row();
    void assign_roles(bool has_header);
    std::size_t column_named(const std::string& wanted) const;

    TableOptions options_;
    const NamedModel* model_;
    CsvFile file_;
    Names columns_;
    Names channel_names_;
    /// For each column its channel, or one of the two constants. Empty until the first row is complete.
    std::vector<std::size_t> roles_;

    std::size_t column_ = 0;
    std::vector<float> row_;
    float weight_ = 1;
    std::vector<float> values_;
    std::vector<float> weights_;
    bool has_given_rows_ = false;
};

/// Tells the user how many samples were left out, if any, and fails if that was all of them.
void report_rejected(const std::string& table, std::uint64_t rejected, std::uint64_t total);

}  // namespace ambit::cli
