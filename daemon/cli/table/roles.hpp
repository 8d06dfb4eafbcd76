#pragma once

#include "ambit/samples.hpp"
#include "cli/table/columns.hpp"
#include "common/model_file.hpp"

namespace ambit::cli {

/// What each column of a table is used for.
class Roles {
public:
    enum class Role : std::uint8_t { none, channel, score, weight, label, time, source, index, ignored };

    struct Use {
        Role role = Role::none;
        /// Among the channels, the scores or the parts of the time.
        std::uint32_t place = 0;
    };

    /// With a `model`, the channels are the model's, matched by name where both have names.
    Roles(std::vector<Column> found, bool has_header, const TableOptions& options, const NamedModel* model,
          std::string table);
    Roles(const Roles&) = delete;
    Roles& operator=(const Roles&) = delete;

    /// The columns that have this role, in the order of their places.
    std::vector<std::size_t> columns_with(Role role) const;
    /// Which columns are used, which are not, and why.
    std::string summary() const;

    std::vector<Column> columns;
    std::vector<Use> uses;
    Names channels;
    /// They point into `columns`.
    std::vector<ScoreColumn> score_columns;
    bool is_recording = false;

private:
    std::size_t column_named(const std::string& wanted) const;
    void give(const std::string& name, Role role, std::size_t place = 0);
    /// Returns its experts.
    Names adopt_recording();
    void find_scores(const Names& named, Names known, const NamedModel* model);
    std::vector<std::size_t> find_measurements(std::size_t wanted_count) const;
    void find_channels(const TableOptions& options, const NamedModel* model);

    std::string table_;
    bool has_header_;
    /// Why measurements are left out.
    const char* reason_ = "";
};

/// A column of whole numbers with a gap in it comes back from pandas as 1.0, 2.0 and so on.
std::string_view plain_label(std::string_view text);

}  // namespace ambit::cli
