#include <charconv>
#include <fstream>
#include <iomanip>

#include "cli/fit_report.hpp"
#include "cli/printing.hpp"
#include "cli/study.hpp"
#include "common/codebook_message.hpp"
#include "common/files.hpp"

namespace ambit::cli {
namespace {

using Start = FitOptions::Start;

/// The options once for each number of contexts in a range such as 2..20, and else as they are.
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

/// Its columns are those of the table, by name where both have names.
std::vector<float> read_centres(const std::string& path, const Names& names, std::uint32_t channels) {
    if (!std::filesystem::exists(path))
        fail("--init takes swap, kmeans++, random or a table of centres, and there is no file {}", in_quotes(path));
    TableOptions options;
    options.path = path;
    if (!TableReader(options).channel_names().empty()) options.columns = names;
    TableReader reader(options);
    if (reader.channel_count() != channels)
        fail("{} has {} channels, but the table has {}", path, reader.channel_count(), channels);
    const Samples centres = reader.next(SIZE_MAX)->samples;
    return {centres.values, centres.values + centres.count * centres.channels};
}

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

/// Fails unless the file is new, or is a path already.
void check_path_file(const std::string& path) {
    check_replaceable(path);
    std::string start;
    if (std::filesystem::is_regular_file(path) && std::ifstream(path) >> std::setw(17) >> start &&
        start != "iteration,centre,")
        fail("{} is another kind of file, and --path will not overwrite it", path);
}

/// Of results that are right by the method's own measure, and seldom what was meant.
void warn_of_surprises(const Model& model, std::size_t rows) {
    const Config& config = model.config();
    const std::span<const Context> contexts = model.codebook().contexts();
    if (config.vigilance != 0 && contexts.size() == config.max_contexts)
        warn("all {} contexts are in use, so some rows may fit no box; raise --max-contexts", contexts.size());
    double total = 0;
    for (const Context& context : contexts) total += context.weight;
    const auto strays = std::ranges::count_if(contexts, [&](const Context& context) {
        return context.weight > 0 && context.weight < 1.5 * total / static_cast<double>(rows);
    });
    if (strays != 0 && rows >= 100 * contexts.size() && config.algorithm != art)
        warn("{} of the contexts hold a single row; 'ambit learn' and --algorithm noise leave glitches out", strays);
}

struct Candidate {
    Fitted fitted;
    Json figures;
};

Candidate fit_once(const GivenOptions& given, const Samples& table, const FitOptions& options, const std::string& name,
                   std::uint32_t channels) {
    Settings settings = given.settings_for(channels);
    if (options.start == Start::given && settings.config.contexts == 0)
        settings.config.contexts = static_cast<std::uint32_t>(options.centres.size() / table.channels);
    const Samples usable = add_classifiers(settings, table, name);
    Result<Fitted> fitted = fit(settings.config, usable, options);
    if (fitted.error() == Status::not_ready)
        fail("{}: no row has weight and values that suit the metric; hamming and jaccard take only 0 and 1", name);
    if (!fitted) fail("{}", describe(fitted.error()));
    const Json figures = figures_of(*fitted, *indices_of(fitted->model, table));
    return {*std::move(fitted), figures};
}

void print_result(const Fit& options, const NamedModel& named, const Candidate& best, const Json& comparison) {
    const v1::Codebook message = codebook_message(named);
    Json json = model_json(message);
    json.update(best.figures);
    if (options.wants_memberships)
        json["memberships"] = memberships_json(best.fitted.memberships, named.model.codebook());
    if (comparison.size() > 1) json["comparison"] = comparison;
    if (options.output.wants_json) return fmt::print("{}\n", one_line(json));
    if (comparison.size() > 1) fmt::print("{}\n\nThe highest silhouette:\n", comparison_text(comparison));
    fmt::print("{}\n{}\n", as_text(message), figures_text(best.figures, message.grid_columns()));
}

}  // namespace

void Fit::run() const {
    const std::vector<GivenOptions> counts = each_count(model);
    for (const GivenOptions& given : counts) given.check();
    if (!output.path.empty()) check_model_path(output.path);
    if (!path_file.empty()) check_path_file(path_file);
    TableReader reader(table);
    RowReader rows(reader, counts[0].window());
    const Settings settings = counts[0].settings_for(rows.source_channels());
    require_labels(settings.config, table);
    Names names = reader.channel_names();
    if (rows.has_windows())
        names = feature_names(names.empty() ? numbered_names(reader.channel_count()) : names, settings.signal.window);
    FitOptions options{.restarts = restarts,
                       .max_iterations = max_iterations,
                       .keeps_path = !path_file.empty(),
                       .keeps_memberships = wants_memberships};
    options.start = start == "swap"       ? Start::swap_search
                    : start == "kmeans++" ? Start::plus_plus
                    : start == "random"   ? Start::random_samples
                                          : Start::given;
    const std::vector<float> centres =
        options.start == Start::given ? read_centres(start, names, settings.config.channels) : std::vector<float>();
    options.centres = centres;
    const Samples all = rows.next(SIZE_MAX)->samples.timed({});

    std::optional<Candidate> best;
    Json comparison;
    for (Progress progress; const GivenOptions& given : counts) {
        if (progress.is_due()) progress.show(fmt::format("fit {} of {}", comparison.size() + 1, counts.size()));
        Candidate candidate = fit_once(given, all, options, reader.name(), rows.source_channels());
        comparison.push_back({{"k", candidate.fitted.model.config().contexts},
                              {"objective", candidate.figures["objective"]},
                              {"indices", candidate.figures["indices"]}});
        const auto silhouette = [](const Candidate& each) { return each.figures["indices"].value("silhouette", -1.0); };
        if (!best || silhouette(candidate) > silhouette(*best)) best = std::move(candidate);
    }
    rows.report(best->fitted.model.tally().rejected);
    warn_of_surprises(best->fitted.model, all.count);
    if (!path_file.empty()) {
        const std::string text = path_csv(best->fitted, names.empty() ? numbered_names(all.channels) : names);
        replace_file(path_file, std::as_bytes(std::span(text)));
    }
    if (model.freezes) best->fitted.model.freeze();
    const NamedModel named{std::move(best->fitted.model), rows.source_names(), settings.is_timed};
    report_rejected_labels(reader.name(), rejected_labels(named.model));
    if (!output.path.empty()) write_model(output.path, named);

    print_result(*this, named, *best, comparison);
}

}  // namespace ambit::cli
