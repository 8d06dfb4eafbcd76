#include "cli/fitting.hpp"

#include <charconv>

#include "cli/fit_report.hpp"
#include "cli/progress.hpp"

namespace ambit::cli {
namespace {

/// Gives the config classifiers if the table calls for them. Returns the table as they can take it.
Samples add_classifiers(Settings& settings, const Samples& table, const std::string& name) {
    if (!has_labels(table) && table.score_columns.empty()) return table.labelled({});
    Config wider = settings.config;
    wider.fusion = with_room(settings.fusion, {}, table.score_columns);
    const std::string objection = objection_to_config(wider, SIZE_MAX);
    if (objection.empty()) settings.config = wider;
    if (!objection.empty() && !table.score_columns.empty()) fail("{}: {}", name, objection);
    if (!objection.empty()) warn("{}: no classifiers were taught: {}", name, objection);
    return objection.empty() ? table : table.labelled({});
}

Candidate fit_once(const GivenOptions& given, const Samples& table, const FitOptions& options, const std::string& name,
                   std::uint32_t channels) {
    Settings settings = given.settings_for(channels);
    if (options.start == FitOptions::Start::given && settings.config.contexts == 0)
        settings.config.contexts = static_cast<std::uint32_t>(options.centres.size() / table.channels);
    const Samples usable = add_classifiers(settings, table, name);
    Result<Fitted> fitted = fit(settings.config, usable, options);
    if (fitted.error() == Status::not_ready)
        fail("{}: no row has weight and values that suit the metric; hamming and jaccard take only 0 and 1", name);
    if (!fitted) fail("{}", describe(fitted.error()));
    const Json figures = figures_of(*fitted, *indices_of(fitted->model, table));
    return {*std::move(fitted), figures};
}

}  // namespace

std::vector<GivenOptions> each_count(const GivenOptions& given) {
    const std::string range = given.values.contains("contexts") ? given.values.at("contexts") : "";
    const std::size_t dots = range.find("..");
    if (dots == std::string::npos) return {given};
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    const char* end = range.data() + range.size();
    const bool is_range = std::from_chars(range.data(), end, first).ptr == &range[dots] &&
                          std::from_chars(&range[dots + 2], end, last).ptr == end;
    if (!is_range || first == 0 || first > last || last > context_limit)
        fail("-k takes a rising range within 1..4096, not {}", in_quotes(range));
    std::vector<GivenOptions> all(last - first + 1, given);
    for (GivenOptions& options : all) options.values["contexts"] = std::to_string(first++);
    return all;
}

Fits fit_each(std::span<const GivenOptions> counts, const Samples& table, const FitOptions& options,
              const std::string& name, std::uint32_t channels) {
    std::optional<Candidate> best;
    Json comparison;
    for (Progress progress; const GivenOptions& given : counts) {
        progress.show(fmt::format("fitting {} rows, {} of {}", table.count, comparison.size() + 1, counts.size()));
        Candidate candidate = fit_once(given, table, options, name, channels);
        comparison.push_back({{"k", candidate.fitted.model.config().contexts},
                              {"objective", candidate.figures["objective"]},
                              {"indices", candidate.figures["indices"]}});
        const auto silhouette = [](const Candidate& each) { return each.figures["indices"].value("silhouette", -1.0); };
        if (!best || silhouette(candidate) > silhouette(*best)) best = std::move(candidate);
    }
    return {*std::move(best), comparison};
}

}  // namespace ambit::cli
