#pragma once

#include "cli/table/table_reader.hpp"
#include "common/window_rows.hpp"

namespace ambit::cli {

/// Reads a table as the rows that a model takes: its samples, or the features of each source's windows.
class RowReader {
public:
    /// Keeps a reference to `table`. A table that has the features already is passed on as it is.
    RowReader(TableReader& table, const WindowConfig& window);

    /// As `TableReader::next`. At the end, it fails if there was no whole window.
    std::optional<Block> next(std::size_t block = 0);

    bool has_windows() const { return window_.length != 0; }
    /// Before any window. The names are empty if the table has none.
    std::uint32_t source_channels() const { return source_channels_; }
    const Names& source_names() const { return source_names_; }

    /// As `TableReader::report`. `rejected` are the rows that the model did not take.
    void report(std::uint64_t rejected) const { table_.report(rejected_ + rejected); }

private:
    /// Returns false at the end of the table.
    bool fill(std::size_t most);
    Windows& windows_of(Provenance origin);

    TableReader& table_;
    WindowConfig window_;
    std::uint32_t source_channels_;
    Names source_names_;
    /// By source.
    std::vector<Windows> windows_;
    WindowRows rows_;
    std::vector<Provenance> origins_;
    Names cells_;
    /// Of the table's last block, what the windows have not had yet.
    Block pending_;
    std::uint64_t samples_ = 0;
    std::uint64_t rejected_ = 0;
    bool has_given_rows_ = false;
};

}  // namespace ambit::cli
