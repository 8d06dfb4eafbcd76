#pragma once

#include "cli/commands.hpp"
#include "cli/followers.hpp"
#include "cli/table/row_reader.hpp"

namespace ambit::cli {

/// Tells the user of rejected labels, if there are any.
void report_rejected_labels(const std::string& table, std::uint64_t count);

/// Readies a model for a table's labels and experts.
void make_room_or_fail(Model& model, const TableReader& reader);

/// Fails if the algorithm needs labels, and the table has none.
void require_labels(const Config& config, const TableOptions& table);

/// Warns of the model's score columns that a table lacks, and fails if it has others in their place.
void compare_experts(const Model& model, const TableReader& reader);

/// A table and the model that is made of it. `learn` and `eval` both go through this, so that they agree.
class Study {
public:
    /// Checks the options, and surveys the table. Keeps a reference to `options`.
    explicit Study(const StudyOptions& options);

    const std::string& table_name() const { return reader_.name(); }
    Model& model() { return named_->model; }
    const NamedModel& named() const { return *named_; }
    NamedModel take_model() && { return *std::move(named_); }

    /// Fails unless the model can have classifiers. Otherwise a table that is too wide for them only gets a warning.
    void require_classifiers() { make_room_or_fail(model(), reader_); }

    /// As `RowReader::next`. The model has room for the labels that it returns.
    std::optional<Block> next(std::size_t block = 0);
    void learn(const Block& block);
    /// Fails unless the model has learned something, and reports the rows that it rejected.
    void check() const;
    /// Settles the model and reports the labels that were left out. Freezes and saves it if that was asked for.
    void finish();
    /// Of the contexts as they were assigned while learning.
    double switch_rate() const { return followers_.switch_rate(); }

private:
    static std::optional<NamedModel> resumed(const StudyOptions& options);
    /// Makes the model, unless one is resumed, and checks that it counts time as the table does.
    void complete_model();

    const StudyOptions& options_;
    std::optional<NamedModel> named_;
    TableReader reader_;
    RowReader rows_;
    Followers followers_;
    std::vector<ContextId> ids_;
    std::vector<std::uint8_t> outliers_;
    std::uint64_t rejected_ = 0;
    std::uint64_t labels_rejected_before_ = 0;
    /// Why the model can have no classifiers.
    std::string objection_;
    bool has_had_labels_ = false;
};

}  // namespace ambit::cli
