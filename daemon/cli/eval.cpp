#include "cli/scorecard.hpp"
#include "cli/study.hpp"

namespace ambit::cli {
namespace {

/// Before the first context the calls may fail, and leave every row without an answer.
void score(const Model& model, const Samples& block, Scorecard& scorecard) {
    std::vector<ContextId> ids(block.count, no_context);
    std::vector<Class> local(block.count, no_class);
    std::vector<Class> global(block.count, no_class);
    static_cast<void>(model.assign(block, {.ids = ids}));
    const Fusion& fusion = *model.fusion();
    fusion.classify(block, {.classes = local});
    fusion.classify(block, {.classes = global}, Fusion::Scope::global);
    for (std::size_t i = 0; i < block.count; ++i) {
        if (block.labels[i].empty()) continue;
        scorecard.count(block.labels[i], ids[i], fusion.label_of(local[i]), fusion.label_of(global[i]));
        scorecard.count_experts(block.labels[i], block.score_columns, block.slice(i, 1).scores);
    }
}

}  // namespace

void Eval::run() const {
    Scorecard scorecard;
    Study study(*this);
    study.require_classifiers();
    study.model().set_listener(&scorecard);
    while (const std::optional<Block> rows = study.next(block)) {
        if (!rows->samples.labels.empty()) score(study.model(), rows->samples, scorecard);
        study.learn(*rows);
    }
    if (scorecard.rows() == 0) fail("{}: no row has a label in column {}", study.table_name(), in_quotes(table.label));
    study.check();
    if (scorecard.rows() <= block)
        warn("all {} labelled rows may have been in the first block, before any was learned; try a smaller --block",
             scorecard.rows());
    study.finish();
    fmt::print("{}\n", output.wants_json ? one_line(scorecard.as_json()) : scorecard.as_text());
}

}  // namespace ambit::cli
