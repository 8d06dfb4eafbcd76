#include <fmt/compile.h>

#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "cli/study.hpp"

namespace ambit::cli {
namespace {

/// The results for a block, as CSV.
class ResultRows {
public:
    ResultRows(const Model& model, const std::string& name, const Assign& options, bool has_indices)
        : model_(model),
          has_indices_(has_indices),
          codebook_(model.codebook()),
          fusion_(model.fusion() != nullptr && model.fusion()->class_count() != 0 ? model.fusion() : nullptr),
          membership_columns_(codebook_.contexts().first(options.wants_memberships ? codebook_.contexts().size() : 0)) {
        if (options.wants_probabilities && fusion_ == nullptr)
            fail("{} has no classifiers: it has learned no labels", name);
        for (Class index = 0; fusion_ != nullptr && index < fusion_->class_count(); ++index)
            labels_.push_back(csv_cell(fusion_->label_of(index)));
        class_columns_ = options.wants_probabilities ? labels_.size() : 0;
    }

    /// A result that has the name of one of the `kept` columns is renamed.
    void print_header(std::span<const Column> kept) const {
        Names names{"context", "distance", "novelty", "outlier", "alarm"};
        if (has_indices_) names.emplace_back("index");
        for (const Context& context : membership_columns_) names.push_back(fmt::format("membership_{}", context.id));
        if (fusion_ != nullptr) names.insert(names.end(), {"label", "probability"});
        for (Class index = 0; index < class_columns_; ++index)
            names.push_back(fmt::format("probability_{}", fusion_->label_of(index)));
        for (std::string& name : names) {
            while (std::ranges::count(kept, name, &Column::name) != 0) name.insert(0, "ambit_");
            name = csv_cell(name);
        }
        for (const Column& column : kept) fmt::print("{},", csv_cell(column.name));
        fmt::print("{}\n", fmt::join(names, ","));
    }

    const Followers& followers() const { return followers_; }

    /// For rows of one source. Returns how many were rejected.
    std::uint64_t print(const Block& run) {
        const Samples& samples = run.samples;
        auto& [alarm, dwell] = followers_.of(run, model_.config());
        alarms_.resize(samples.count);
        alarm.judge(model_, samples, alarms_);
        ids_.resize(samples.count);
        distances_.resize(samples.count);
        novelties_.resize(samples.count);
        outliers_.resize(samples.count);
        memberships_.resize(membership_columns_.empty() ? 0 : samples.count * codebook_.capacity());
        const Tally tally = *codebook_.assign(samples, {ids_, {}, distances_, novelties_, outliers_, memberships_});
        if (fusion_ != nullptr) {
            classes_.resize(samples.count);
            probabilities_.resize(samples.count);
            class_probabilities_.resize(samples.count * class_columns_);
            const Status status = fusion_->classify(samples, {classes_, probabilities_, class_probabilities_});
            if (status != Status::ok) fail("{}", describe(status));
        }
        text_.clear();
        for (std::size_t i = 0; i < samples.count; ++i) {
            if (!run.cells.empty()) text_.append(run.cells[i]);
            ids_[i] = dwell.follow(ids_[i], outliers_[i] != 0);
            write_assignment(i, has_indices_ ? fmt::format(",{}", run.indices[i]) : "");
            if (fusion_ != nullptr) write_prediction(i);
            text_.push_back('\n');
        }
        fmt::print("{}", fmt::string_view(text_.data(), text_.size()));
        return tally.rejected;
    }

private:
    void write_assignment(std::size_t i, const std::string& index) {
        // Empty cells, so that the other rows stay beside their samples.
        if (ids_[i] == no_context) return text_.append(",,,," + index + std::string(membership_columns_.size(), ','));
        const fmt::appender out(text_);
        fmt::format_to(out, FMT_COMPILE("{},{},{},{},{}{}"), ids_[i], distances_[i], novelties_[i], outliers_[i],
                       alarms_[i], index);
        for (const Context& context : membership_columns_) {
            fmt::format_to(out, FMT_COMPILE(",{}"), memberships_[i * codebook_.capacity() + context.slot]);
        }
    }

    void write_prediction(std::size_t i) {
        if (classes_[i] == no_class) return text_.append(std::string(2 + class_columns_, ','));
        const fmt::appender out(text_);
        fmt::format_to(out, FMT_COMPILE(",{},{}"), labels_[classes_[i]], probabilities_[i]);
        for (const float probability : std::span(class_probabilities_).subspan(i * class_columns_, class_columns_))
            fmt::format_to(out, FMT_COMPILE(",{}"), std::min(probability, 1.0F));
    }

    const Model& model_;
    Followers followers_;
    bool has_indices_;
    Codebook codebook_;
    const Fusion* fusion_;
    std::span<const Context> membership_columns_;
    /// As cells, by class.
    Names labels_;
    std::size_t class_columns_ = 0;

    std::vector<ContextId> ids_;
    std::vector<float> distances_, novelties_, memberships_, probabilities_, class_probabilities_;
    std::vector<std::uint8_t> outliers_, alarms_;
    std::vector<Class> classes_;
    fmt::memory_buffer text_;
};

void print_assignments(NamedModel named, const std::string& name, const Assign& options) {
    constexpr std::size_t block = 1024;
    if (named.model.codebook().contexts().empty()) fail("{}: {}", name, describe(Status::not_ready));
    named = options.settings.agreeing(std::move(named), name);
    TableOptions table = options.table;
    table.shows_progress = ::isatty(STDOUT_FILENO) == 0;
    TableReader reader(table, &named);
    compare_experts(named.model, reader);
    // Experts that the model has not met have a say too, as they would in the daemon.
    if (!options.table.experts.empty()) make_room_or_fail(named.model, reader);
    RowReader rows(reader, named.model.config().window());
    ResultRows results(named.model, name, options, rows.has_windows());
    results.print_header(reader.columns().first(table.keeps_cells ? reader.columns().size() : 0));
    std::uint64_t rejected = 0;
    while (const std::optional<Block> some = rows.next()) {
        some->for_each_run(block, [&](const Block& run) { rejected += results.print(run); });
        std::fflush(stdout);
    }
    rows.report(rejected);
    if (named.model.config().signal->dwell != 0)
        warn("{} switches, a rate of {}", results.followers().switches(), percent(results.followers().switch_rate()));
}

}  // namespace

void Assign::run() const { print_assignments(read_model(model), model, *this); }

void Assign::run(const Peer& daemon) const {
    const std::string name = "the daemon's model";
    print_assignments(model_from(std::as_bytes(std::span(ask(daemon, v1::Request::MODEL).snapshot())), name), name,
                      *this);
}

}  // namespace ambit::cli
