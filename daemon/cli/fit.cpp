#include "ambit/threads.hpp"
#include "cli/fit_report.hpp"
#include "cli/fitting.hpp"
#include "cli/printing.hpp"
#include "cli/study.hpp"
#include "common/codebook_message.hpp"
#include "common/files.hpp"

namespace ambit::cli {
namespace {

using Start = FitOptions::Start;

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
    if (!path_file.empty()) check_replaceable(path_file, "iteration,centre,", "a path of centres");
    TableReader reader(table);
    RowReader rows(reader, counts[0].window());
    const Settings settings = counts[0].settings_for(rows.source_channels());
    require_labels(settings.config, table);
    Names names = reader.channel_names();
    if (rows.has_windows())
        names = feature_names(names.empty() ? numbered_names(reader.channel_count()) : names, settings.signal.window);
    Threads workers(threads);
    FitOptions options{.restarts = restarts,
                       .max_iterations = max_iterations,
                       .keeps_path = !path_file.empty(),
                       .keeps_memberships = wants_memberships,
                       .workers = &workers};
    options.start = start == "swap"       ? Start::swap_search
                    : start == "kmeans++" ? Start::plus_plus
                    : start == "random"   ? Start::random_samples
                                          : Start::given;
    const std::vector<float> centres =
        options.start == Start::given ? read_centres(start, names, settings.config.channels) : std::vector<float>();
    options.centres = centres;
    const Samples all = rows.next(SIZE_MAX)->samples.timed({});

    auto [best, comparison] = fit_each(counts, all, options, reader.name(), rows.source_channels());
    rows.report(best.fitted.model.tally().rejected);
    warn_of_surprises(best.fitted.model, all.count);
    if (!path_file.empty()) {
        const std::string text = path_csv(best.fitted, names.empty() ? numbered_names(all.channels) : names);
        replace_file(path_file, std::as_bytes(std::span(text)));
    }
    if (model.freezes) best.fitted.model.freeze();
    const NamedModel named{std::move(best.fitted.model), rows.source_names(), settings.is_timed};
    report_rejected_labels(reader.name(), rejected_labels(named.model));
    if (!output.path.empty()) write_model(output.path, named);

    print_result(*this, named, best, comparison);
}

}  // namespace ambit::cli
