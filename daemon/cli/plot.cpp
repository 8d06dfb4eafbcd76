#include "ambit/indices.hpp"
#include "cli/fitting.hpp"
#include "cli/plot/scatter.hpp"
#include "cli/plot/summaries.hpp"
#include "cli/study.hpp"
#include "common/codebook_message.hpp"
#include "common/files.hpp"

namespace ambit::cli {
namespace {

constexpr double page_width = 1000;
constexpr double margin = 16;
constexpr double title_height = 44;
constexpr double panel_height = 420;

/// Parts of a picture, one below the other.
class Page {
public:
    void add(double height, std::function<void(Svg&, const Box&)> draw) {
        parts_.emplace_back(height, std::move(draw));
    }

    std::string draw(const std::string& title) const {
        double height = title_height;
        for (const auto& part : parts_) height += part.first;
        Svg svg(page_width, height + margin / 2, title);
        svg.text(margin, 22, shortened(title, 100), Svg::Anchor::start, R"(font-size="16" font-weight="bold")");
        Box box{margin, title_height, page_width - 2 * margin, 0};
        for (const auto& [part_height, draw_part] : parts_) {
            box = {box.x, box.bottom(), box.width, part_height};
            draw_part(svg, box);
        }
        return std::move(svg).finish();
    }

private:
    std::vector<std::pair<double, std::function<void(Svg&, const Box&)>>> parts_;
};

std::string name_of_file(const std::string& path) {
    return path == "-" ? "standard input" : std::filesystem::path(path).filename().string();
}

NamedModel learn_with_trails(const StudyOptions& options, Trails& trails) {
    Study study(options);
    while (const std::optional<Block> rows = study.next()) {
        // A model that gets classifiers is another, without the listener.
        study.model().set_listener(&trails);
        study.learn(*rows);
    }
    study.check();
    study.finish();
    study.model().set_listener(nullptr);
    return std::move(study).take_model();
}

/// From the table that `fit --path` writes. Each centre is of the context in which it ends.
Trails read_trails(const std::string& path, const Model& model, const Names& channels) {
    TableOptions options;
    options.path = path;
    options.columns = channels;
    options.label = "centre";
    TableReader reader(options);
    const Samples rows = reader.next(SIZE_MAX)->samples;
    std::map<std::string_view, std::vector<Spot>> by_centre;
    for (std::size_t i = 0; i < rows.count; ++i)
        by_centre[rows.labels[i]].emplace_back(rows.slice(i, 1).values, rows.slice(i, 1).values + rows.channels);
    Trails trails;
    for (auto& [centre, trail] : by_centre) {
        if (const Result<Assignment> end = model.assign(trail.back())) trails.by_context[end->id] = std::move(trail);
    }
    return trails;
}

std::vector<Projection> projections_for(const Names& axes, const v1::Codebook& model, const Scene& scene) {
    const Names names = channel_names(model);
    std::vector<Projection> projections;
    for (const std::string& name : axes.empty() && names.size() <= 2 ? names : axes)
        projections.push_back(onto_channel(model, std::ranges::find(names, name) - names.begin()));
    if (projections.empty()) std::ranges::move(principal_components(model, scene), std::back_inserter(projections));
    return projections;
}

std::string draw_index(const Plot& options) {
    GivenOptions given = options.model;
    given.values.try_emplace("contexts", "2..12");
    const std::vector<GivenOptions> counts = each_count(given);
    if (counts.size() == 1) fail("--kind index needs a range, such as -k 2..12");
    TableReader reader(options.table);
    RowReader rows(reader, counts[0].window());
    const Fits fits =
        fit_each(counts, rows.next(SIZE_MAX)->samples.timed({}), {}, reader.name(), rows.source_channels());
    rows.report(fits.best.fitted.model.tally().rejected);
    Page page;
    page.add(560, [&](Svg& svg, const Box& box) { draw_indices(svg, box, fits.comparison); });
    return page.draw(name_of_file(options.table.path) + ": how many contexts?");
}

std::string draw_model(const Plot& options, const NamedModel& named, const v1::Codebook& model,
                       const std::string& title) {
    Page page;
    std::vector<float> heights;
    if (options.kind == "map") {
        if (model.grid_columns() == 0) fail("--kind map needs a model of --algorithm som");
        const std::span<const float> any_sample = named.model.codebook().contexts()[0].centroid;
        const Result<Indices> indices = indices_of(named.model, Samples::packed(any_sample, any_sample.size()));
        if (!indices) fail("{}", describe(indices.error()));
        heights = indices->u_matrix;
        page.add(640, [&](Svg& svg, const Box& box) { draw_map(svg, box, model, heights); });
    } else {
        page.add(legend_height(model), [&](Svg& svg, const Box& box) { draw_legend(svg, box, model); });
        page.add(panel_height, [&](Svg& svg, const Box& box) { draw_profiles(svg, box, model); });
    }
    return page.draw(title);
}

std::string draw_table(const Plot& options, const NamedModel& named, const v1::Codebook& model, const Trails& trails,
                       const std::string& title) {
    for (const std::string& name : options.axes) {
        if (std::ranges::count(channel_names(model), name) == 0)
            fail("--axes: the model has no channel {}; it has {}", in_quotes(name), listed(channel_names(model)));
    }
    TableReader reader(options.table, &named);
    RowReader rows(reader, named.model.config().window());
    Scene scene(named.model, options.kind == "memberships");
    std::uint64_t rejected = 0;
    // Else it was reported on when it was learned.
    const bool is_first_pass = !options.model_path.empty();
    if (!is_first_pass) reader.keep_quiet();
    while (const std::optional<Block> some = rows.next()) rejected += scene.take(*some);
    if (is_first_pass) rows.report(rejected);

    const std::pair<std::vector<Moment>, Axis> time = scene.timeline();
    const auto samples = [&](Svg& svg, const Box& box) {
        draw_samples(svg, box, model, scene, trails, projections_for(options.axes, model, scene));
    };
    Page page;
    page.add(legend_height(model), [&](Svg& svg, const Box& box) { draw_legend(svg, box, model); });
    if (options.kind == "samples") page.add(640, samples);
    if (options.kind == "overview") {
        page.add(panel_height, [&](Svg& svg, const Box& box) {
            samples(svg, box.without(0, 0, box.width / 2, 0));
            draw_profiles(svg, box.without(box.width / 2 + margin, 0, 0, 0), model);
        });
    }
    if (options.kind == "overview" || options.kind == "time")
        page.add(timeline_height(time.first),
                 [&](Svg& svg, const Box& box) { draw_timeline(svg, box, time.first, time.second); });
    if (options.kind == "memberships")
        page.add(panel_height, [&](Svg& svg, const Box& box) { draw_memberships(svg, box, time.first, time.second); });
    return page.draw(title);
}

std::string draw(const Plot& options) {
    const bool has_table = !options.table.path.empty();
    const bool needs_table = options.kind != "profiles" && options.kind != "map";
    if (!has_table && needs_table && options.kind != "overview") fail("--kind {} needs a table", options.kind);
    if (options.kind == "index") {
        if (!options.model_path.empty()) fail("--kind index fits models of its own, so give it the table alone");
        return draw_index(options);
    }
    if (options.model_path.empty() && needs_table &&
        (options.table.path == "-" || std::filesystem::is_other(options.table.path)))
        fail(
            "to learn a table and draw it takes two passes, which a pipe does not allow; give a file, or a model "
            "first");

    Trails trails;
    const NamedModel named = options.model_path.empty() ? learn_with_trails(options, trails)
                                                        : options.model.read_agreeing(options.model_path);
    const v1::Codebook model = codebook_message(named);
    if (model.contexts().empty()) fail("{}: {}", options.model_path, describe(Status::not_ready));
    if (!options.path_file.empty()) trails = read_trails(options.path_file, named.model, channel_names(model));
    const std::string title =
        fmt::format("{}: {} context{}", name_of_file(has_table ? options.table.path : options.model_path),
                    model.contexts_size(), model.contexts_size() == 1 ? "" : "s");
    return has_table && needs_table ? draw_table(options, named, model, trails, title)
                                    : draw_model(options, named, model, title);
}

}  // namespace

void Plot::run() {
    if (table.path.empty() && !is_model_file(model_path)) std::swap(table.path, model_path);
    if (axes.size() > 2) fail("--axes takes one channel or two");
    const bool prints = picture.empty() || picture == "-";
    if (prints && ::isatty(STDOUT_FILENO) != 0) fail("name a file for the picture, such as -o contexts.svg");
    const std::filesystem::path extension = std::filesystem::path(picture).extension();
    if (extension == ".png" || extension == ".pdf" || extension == ".jpg") fail("the picture is SVG, so name it *.svg");
    if (!prints) check_replaceable(picture, Svg::start, "a picture");
    const std::string svg = draw(*this);
    prints ? fmt::print("{}", svg) : replace_file(picture, std::as_bytes(std::span(svg)));
}

}  // namespace ambit::cli
