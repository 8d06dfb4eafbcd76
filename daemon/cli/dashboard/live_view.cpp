#include "cli/dashboard/views.hpp"
#include "cli/printing.hpp"

namespace ambit::cli {
namespace {

constexpr std::size_t most_rows = 100;
constexpr std::size_t most_columns = 40;

/// Made only of other markup and of escaped text.
using Markup = std::string;

Markup element(std::string_view tag, const Markup& content, std::string_view attributes = "") {
    return fmt::format("<{0} {1}>{2}</{0}>", tag, attributes, content);
}

std::vector<Markup> cells_of(const Names& texts) {
    std::vector<Markup> cells;
    for (const std::string& text : texts) cells.push_back(escaped(text));
    return cells;
}

Markup section(std::string_view id, std::string_view title, const Markup& content) {
    return element("section", element("h2", escaped(title)) + content, fmt::format(R"(id="{}")", id));
}

/// The first row is its header. `all_rows` may be more than it has.
Markup table(const std::vector<std::vector<Markup>>& rows, std::size_t all_rows) {
    if (all_rows == 0) return "<p>None.</p>";
    Markup body;
    for (const std::vector<Markup>& row : rows) {
        Markup cells;
        for (const Markup& cell : std::span(row).first(std::min(row.size(), most_columns)))
            cells += element(body.empty() ? "th" : "td", cell);
        body += element("tr", cells);
    }
    const bool is_whole = all_rows < rows.size() && rows[0].size() <= most_columns;
    return element("table", body) + (is_whole ? "" : "<p>There is more: <code>ambit status</code> has it all.</p>");
}

Markup swatch(ContextId id) {
    Svg svg(12, 12, "");
    svg.rectangle({0, 0, 12, 12}, colour_of(id));
    return std::move(svg).finish();
}

Markup sparkline(const std::deque<double>& values) {
    constexpr double width = 90;
    constexpr double height = 18;
    const double top = std::max(1.0, std::ranges::max(values));
    const std::size_t stride = 1 + values.size() / 45;
    std::string data;
    for (std::size_t i = (values.size() - 1) % stride; i < values.size(); i += stride)
        extend(data, width * static_cast<double>(i + 1) / static_cast<double>(values.size()),
               height - 1 - (height - 2) * values[i] / top);
    Svg svg(width, height, "drift over the last minutes");
    svg.line(data, "#222", 1.2);
    return std::move(svg).finish();
}

Markup contexts_of(const History& history) {
    const v1::Codebook& model = history.status().model();
    const auto& accuracies = history.status().accuracies();
    const std::vector<Names> texts = context_table(model);
    std::vector<std::vector<Markup>> rows{cells_of(texts[0])};
    rows[0].insert(rows[0].begin() + 2, {"drift, in radii", "accuracy"});
    for (std::size_t i = 1; i < std::min(texts.size(), most_rows + 1); ++i) {
        const ContextId id = model.contexts(static_cast<int>(i) - 1).id();
        const auto marks = std::ranges::find(accuracies, id, &v1::Accuracy::context);
        std::vector<Markup>& row = rows.emplace_back(cells_of(texts[i]));
        row[0] = swatch(id) + row[0];
        row.insert(row.begin() + 2,
                   {sparkline(history.drift_of(id)) + fmt::format("{:.2f}", history.drift_of(id).back()),
                    marks != accuracies.end() ? percent(marks->accuracy()) : "-"});
    }
    return table(rows, texts.size() - 1);
}

Markup sources_of(const History& history) {
    std::vector<std::vector<Markup>> rows{
        cells_of({"source", "samples a second", "received", "rejected", "lost", "idle"})};
    for (const auto& [name, source] : history.sources()) {
        if (rows.size() > most_rows) break;
        rows.push_back(
            cells_of({name, history.is_alive() ? fmt::format("{:.0f}", source.rate) : "-",
                      fmt::to_string(source.received), fmt::to_string(source.rejected),
                      !source.is_loss_unknown ? fmt::to_string(source.lost)
                      : source.lost != 0      ? fmt::format("{} or more", source.lost)
                                              : "unknown",
                      source.heard_at != 0 ? fmt::format("{} s", std::time(nullptr) - source.heard_at) : "-"}));
    }
    return table(rows, history.sources().size());
}

Markup timeline_of(const History& history) {
    const std::vector<Moment> moments = history.moments();
    const Box box{0, 0, 1000, timeline_height(moments)};
    Svg svg(box.width, box.height, "Contexts, novelty and alarms over the last minutes");
    draw_timeline(svg, box, moments, {"seconds from now", Axis::Ticks::whole, std::min(-30.0, moments[0].start), 0});
    return std::move(svg).finish();
}

template <class Items, class TextOf>
Markup list(const Items& items, TextOf text_of) {
    Markup entries;
    for (const auto& item : items) entries += element("li", escaped(text_of(item)));
    return entries.empty() ? "<p>None.</p>" : element("ul", entries);
}

Markup state_of(const History& history) {
    const v1::Reply& status = history.status();
    const v1::Counts& totals = status.totals();
    Names troubles;
    if (!history.is_alive()) troubles.emplace_back("The daemon is silent. This is what it said last.");
    if (!status.health().checkpoint_error().empty())
        troubles.push_back("Its state is not saved: " + status.health().checkpoint_error());
    for (const std::string& endpoint : status.health().unconnected())
        troubles.push_back("It is not connected to " + endpoint);
    Markup markup;
    for (const std::string& trouble : troubles) markup += element("p", escaped(trouble), R"(class="trouble")");
    return markup +
           element("p",
                   fmt::format("{} samples received, {} rejected, {}{} lost; {} malformed messages. The model is {}{}.",
                               totals.received(), totals.rejected(), totals.lost(),
                               totals.is_loss_unknown() ? " or more" : "", status.malformed(),
                               status.model().is_frozen() ? "frozen" : "learning",
                               status.model().is_commissioned() ? " and commissioned" : ""));
}

}  // namespace

std::string live_view(const History& history) {
    return element("div", state_of(history), R"(id="state")") +
           section("alarms", "Alarms",
                   list(history.status().alarms(), [](const v1::AlarmEvent& alarm) { return as_text(alarm); })) +
           section("contexts", "Contexts", contexts_of(history)) +
           section("timeline", "Timeline", timeline_of(history)) + section("sources", "Sources", sources_of(history)) +
           section("events", "Events", list(history.events(), std::identity()));
}

}  // namespace ambit::cli
