#pragma once

#include "cli/table_reader.hpp"
#include "common/window_rows.hpp"

namespace ambit::cli {

/// Reads a table as the rows that a model takes: its samples, or the features of their windows.
class RowReader {
public:
    /// Keeps a reference to `table`. A table that has the features already is passed on as it is.
    RowReader(TableReader& table, const WindowConfig& window);

    /// As `TableReader::next`. At the end, it fails if there was no whole window.
    std::optional<Samples> next(std::size_t block = 0);

    bool has_windows() const { return windows_.has_value(); }
    /// For each of the last windows, the row of the table that ended it, counted from 0.
    std::span<const std::uint64_t> indices() const { return rows_.indices(); }

    /// Tells the user of rejected rows, and fails if all were. `rejected` are those that the model did not take.
    void report(std::uint64_t rejected) const;

private:
    /// Returns false at the end of the table.
    bool fill(std::size_t most);

    TableReader& table_;
    std::uint32_t window_length_;
    std::optional<Windows> windows_;
    WindowRows rows_;
    /// Of the table's last block, what the windows have not had yet.
    Samples pending_;
    std::span<const std::uint8_t> pending_gaps_;
    std::uint64_t samples_ = 0;
    std::uint64_t rejected_ = 0;
    bool has_given_rows_ = false;
};

}  // namespace ambit::cli
