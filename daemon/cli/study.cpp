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

const Config& Study::complete_model() {
    if (!named_) named_ = {options_.model.create_model(reader_.channel_count()), reader_.channel_names()};
    return model().config();
}

Study::Study(const StudyOptions& options)
    : options_(options),
      named_(resumed(options)),
      reader_(options.table, named_ ? &*named_ : nullptr),
      rows_(reader_, complete_model().window()),
      alarm_(*Alarm::create(model().config().channels)),
      dwell_(model().config().signal->dwell) {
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

std::optional<Samples> Study::next(std::size_t block) {
    std::optional<Samples> samples = rows_.next(block);
    if (!samples) return samples;
    const bool is_labelled = has_labels(*samples);
    has_had_labels_ |= is_labelled;
    if (is_labelled && objection_.empty()) objection_ = make_room(model(), {});
    if (!is_labelled || !objection_.empty()) samples->labels = {};
    return samples;
}

void Study::learn(const Samples& samples) {
    ids_.resize(samples.count);
    outliers_.resize(samples.count);
    rejected_ += alarm_.learn(model(), samples, {.ids = ids_, .outliers = outliers_})->rejected;
    for (std::size_t i = 0; i < samples.count; ++i) dwell_.follow(ids_[i], outliers_[i] != 0);
}

double Study::switch_rate() const { return cli::switch_rate(dwell_.switches(), dwell_.samples()); }

void Study::check() const {
    rows_.report(rejected_);
    if (named_->model.codebook().contexts().empty()) fail("{}: every row has the weight 0", reader_.name());
}

void Study::finish() {
    model().settle();
    if (options_.model.freezes) model().freeze();
    reader_.report_unusable_labels();
    if (!has_had_labels_ && !options_.table.label.empty())
        warn("{}: no row has a label in column {}", reader_.name(), in_quotes(options_.table.label));
    if (options_.table.label.empty() && options_.model.values.contains("error-trained"))
        warn("--error-trained does nothing until there are labels; --label names their column");
    if (!objection_.empty()) warn("{}: the labels were left out: {}", reader_.name(), objection_);
    report_rejected_labels(reader_.name(), rejected_labels(named_->model) - labels_rejected_before_);
    if (!options_.output.path.empty()) write_model(options_.output.path, *named_);
}

}  // namespace ambit::cli
