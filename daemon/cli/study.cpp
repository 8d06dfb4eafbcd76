#include "cli/study.hpp"

#include "cli/printing.hpp"
#include "common/method_names.hpp"

namespace ambit::cli {
void report_rejected_labels(const std::string& table, std::uint64_t count) {
    if (count != 0)
        warn("{}: {} labels were left out, for being of a rejected row or of a class after the {}th", table, count,
             class_limit);
}

void make_room_or_fail(Model& model, const TableReader& reader) {
    if (const std::string objection = make_room(model, reader.score_columns()); !objection.empty())
        fail("{}: {}", reader.name(), objection);
}

void require_labels(const Config& config, const TableOptions& table) {
    if (config.algorithm.needs_labels() && table.label.empty())
        fail("--algorithm {} needs --label", name_of(config.algorithm));
}

void compare_experts(const Model& model, const TableReader& reader) {
    if (model.fusion() == nullptr) return;
    const std::span<const ScoreColumn> known = model.fusion()->score_columns();
    const auto title_of = [](const ScoreColumn& column) { return fmt::format("{}:{}", column.expert, column.label); };
    Names lacking;
    for (const ScoreColumn& column : known) {
        if (std::ranges::count(reader.score_columns(), column) != 0) continue;
        lacking.push_back(title_of(column));
        for (const ScoreColumn& given : reader.score_columns()) {
            if (given.expert != column.expert || std::ranges::binary_search(known, given)) continue;
            fail("{} has the column {}, but the model's expert has {}; rename it, or reset the expert", reader.name(),
                 in_quotes(title_of(given)), in_quotes(lacking.back()));
        }
    }
    if (!lacking.empty())
        warn("{} lacks the model's score columns {}, so they count as missing", reader.name(), listed(lacking));
}

std::optional<NamedModel> Study::resumed(const StudyOptions& options) {
    options.model.check();
    if (!options.output.path.empty()) check_model_path(options.output.path);
    if (options.model.resume.empty()) return std::nullopt;
    NamedModel named = options.model.read_agreeing(options.model.resume);
    named.daemon_state.clear();
    return named;
}

void Study::complete_model() {
    const bool is_new = !named_;
    if (is_new) named_ = options_.model.create_model(rows_.source_channels(), rows_.source_names());
    const bool ages = model().config().half_life != 0 || model().config().expiry != 0;
    if (is_new && ages && reader_.has_times()) named_->is_timed = true;
    if (!ages || model().is_frozen() || named_->is_timed == reader_.has_times()) return;
    fail("{}", named_->is_timed
                   ? "the half-life and the expiry are durations, so --time must name the column of time stamps"
                   : "the model's half-life and expiry count samples, so it takes no --time");
}

Study::Study(const StudyOptions& options)
    : options_(options),
      named_(resumed(options)),
      reader_(options.table, named_ ? &*named_ : nullptr),
      rows_(reader_, named_ ? named_->model.config().window() : options.model.window()) {
    complete_model();
    if (model().is_frozen() && !options.model.freezes)
        warn("{} is frozen, so only its classifiers learn", options.model.resume);
    if (model().config().needs_table())
        warn("the method of {} is for tables, so its contexts stay as they are", options.model.resume);
    if (options.model.resume.empty()) require_labels(model().config(), options.table);
    for (const std::string& expert : options.reset_experts) {
        if (model().fusion() == nullptr || model().fusion()->reset_expert(expert) != Status::ok)
            fail("{}: {}", in_quotes(expert), describe(Status::unknown_expert));
    }
    compare_experts(model(), reader_);
    if (!reader_.score_columns().empty()) require_classifiers();
    labels_rejected_before_ = rejected_labels(model());
}

std::optional<Block> Study::next(std::size_t block) {
    std::optional<Block> rows = rows_.next(block);
    if (!rows) return rows;
    const bool is_labelled = has_labels(rows->samples);
    has_had_labels_ |= is_labelled;
    if (is_labelled && objection_.empty()) objection_ = make_room(model(), {});
    if (!is_labelled || !objection_.empty()) rows->samples.labels = {};
    return rows;
}

void Study::learn(const Block& block) {
    block.for_each_run(SIZE_MAX, [&](const Block& run) {
        auto& [alarm, dwell] = followers_.of(run, model().config());
        ids_.resize(run.count());
        outliers_.resize(run.count());
        rejected_ += alarm.learn(model(), run.samples, {.ids = ids_, .outliers = outliers_})->rejected;
        for (std::size_t i = 0; i < run.count(); ++i) dwell.follow(ids_[i], outliers_[i] != 0);
    });
}

void Study::check() const {
    if (named_->model.codebook().contexts().empty() && named_->model.tally().accepted != 0)
        fail("{}: every row has the weight 0", reader_.name());
    rows_.report(rejected_);
}

void Study::finish() {
    model().settle();
    if (options_.model.freezes) model().freeze();
    if (!has_had_labels_ && !options_.table.label.empty())
        warn("{}: no row has a label in column {}", reader_.name(), in_quotes(options_.table.label));
    if (options_.table.label.empty() && options_.model.values.contains("error-trained"))
        warn("--error-trained does nothing until there are labels; --label names their column");
    if (!objection_.empty()) warn("{}: the labels were left out: {}", reader_.name(), objection_);
    report_rejected_labels(reader_.name(), rejected_labels(named_->model) - labels_rejected_before_);
    if (!options_.output.path.empty()) write_model(options_.output.path, *named_);
}

}  // namespace ambit::cli
