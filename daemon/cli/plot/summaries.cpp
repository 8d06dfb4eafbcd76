#include "cli/plot/summaries.hpp"

#include <cmath>
#include <numeric>

#include "cli/contrast.hpp"
#include "cli/printing.hpp"

namespace ambit::cli {
namespace {

constexpr std::size_t most_contexts = 32;
constexpr std::size_t most_channels = 14;
constexpr double legend_row = 21;

/// The places of the `most` highest scores, in their own order.
std::vector<int> highest(const std::vector<double>& scores, std::size_t most) {
    std::vector<int> places(scores.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, {}, [&](int place) { return -scores[place]; });
    places.resize(std::min(places.size(), most));
    std::ranges::sort(places);
    return places;
}

/// The heaviest, by id.
std::vector<int> shown_contexts(const v1::Codebook& model) {
    std::vector<int> shown = highest(shares_of(model), most_contexts);
    std::ranges::sort(shown, {}, [&](int i) { return model.contexts(i).id(); });
    return shown;
}

std::string grey(double darkness) { return fmt::format("#{0:02x}{0:02x}{0:02x}", std::lround(245 - 205 * darkness)); }

}  // namespace

double legend_height(const v1::Codebook& model) {
    return legend_row * std::ceil(static_cast<double>(shown_contexts(model).size()) / 2) + 12;
}

void draw_legend(Svg& svg, const Box& box, const v1::Codebook& model) {
    const std::vector<int> shown = shown_contexts(model);
    const std::vector<double> shares = shares_of(model);
    const Names distinctions = distinctions_of(model);
    const std::size_t rows = (shown.size() + 1) / 2;
    for (std::size_t place = 0; place < shown.size(); ++place) {
        const v1::Context& context = model.contexts(shown[place]);
        const double x = box.x + (place < rows ? 0 : box.width / 2);
        const double y = box.y + 10 + legend_row * static_cast<double>(place % rows);
        svg.badge(x + 12, y, context.id());
        svg.text(x + 72, y, percent(shares[shown[place]]), Svg::Anchor::end);
        svg.text(x + 82, y,
                 shortened((context.name().empty() ? "" : context.name() + ": ") + distinctions[shown[place]], 58));
    }
}

void draw_profiles(Svg& svg, const Box& box, const v1::Codebook& model) {
    const std::vector<int> contexts = shown_contexts(model);
    std::vector<Axis> ranges(model.scales_size());
    const std::vector<Spread> spreads = spreads_of(model);
    std::vector<double> deviations;
    for (int c = 0; c < model.scales_size(); ++c) {
        for (const int i : contexts) ranges[c].include(model.contexts(i).centroid(c));
        deviations.push_back(spreads[c].deviation);
    }
    const std::vector<int> channels = highest(deviations, most_channels);
    const Names names = channel_names(model);
    svg.heading(
        box, channels.size() == names.size()
                 ? "Centroids"
                 : fmt::format("Centroids, in the {} of {} channels that differ most", channels.size(), names.size()));

    const Box area = box.without(200, 26, 78, 42);
    const auto y_of = [&](std::size_t row) {
        return area.y + area.height * (static_cast<double>(row) + 0.5) / static_cast<double>(channels.size());
    };
    const auto x_of = [&](int i, int c) {
        const double span = ranges[c].high - ranges[c].low;
        return area.x + area.width * (span > 0 ? (model.contexts(i).centroid(c) - ranges[c].low) / span : 0.5);
    };
    for (std::size_t row = 0; row < channels.size(); ++row) {
        const int c = channels[row];
        const auto label = [&](double value) {
            return std::isinf(model.scales(c)) ? "-" : readable(static_cast<float>(value), model.scales(c));
        };
        svg.text(box.x, y_of(row), shortened(names[c], 19));
        svg.line(fmt::format("M{:.0f} {:.0f}h{:.0f}", area.x, y_of(row), area.width), "#bbb", 1);
        svg.text(area.x - 13, y_of(row), label(ranges[c].low), Svg::Anchor::end, R"(font-size="11")");
        svg.text(area.right() + 13, y_of(row), label(ranges[c].high), Svg::Anchor::start, R"(font-size="11")");
    }
    svg.text(area.x + area.width / 2, area.bottom() + 30, "from the lowest centroid to the highest, in raw units",
             Svg::Anchor::middle);
    for (const int i : contexts) {
        std::string data;
        for (std::size_t row = 0; row < channels.size(); ++row) extend(data, x_of(i, channels[row]), y_of(row));
        svg.line(data, colour_of(model.contexts(i).id()), 2, R"(stroke-linejoin="round")");
    }
    // Each id goes where its line is farthest from the others.
    for (const int i : contexts) {
        std::vector<double> clearances(channels.size(), area.width);
        for (std::size_t row = 0; row < channels.size(); ++row) {
            for (const int other : contexts) {
                if (other != i)
                    clearances[row] =
                        std::min(clearances[row], std::abs(x_of(i, channels[row]) - x_of(other, channels[row])));
            }
        }
        const int row = highest(clearances, 1)[0];
        svg.badge(x_of(i, channels[row]), y_of(row), model.contexts(i).id());
    }
}

void draw_indices(Svg& svg, const Box& box, const Json& comparison) {
    struct Panel {
        const char *pointer, *name, *advice;
        /// Of the best value; 0 if none is.
        int sign;
    };
    constexpr Panel panels[] = {{"/objective", "objective", "look for the bend", 0},
                                {"/indices/silhouette", "silhouette", "higher is better", 1},
                                {"/indices/davies_bouldin", "Davies-Bouldin", "lower is better", -1},
                                {"/indices/calinski_harabasz", "Calinski-Harabasz", "higher is better", 1}};
    Box place{box.x, box.y, box.width / 2, box.height / 2};
    for (const Panel& panel : panels) {
        Axis counts{"number of contexts", Axis::Ticks::whole};
        Axis values{panel.name};
        std::vector<std::pair<double, double>> points;
        for (const Json& fit : comparison) {
            const double value = fit.value(Json::json_pointer(panel.pointer), std::nan(""));
            counts.include(fit["k"]);
            if (!std::isfinite(value)) continue;
            values.include(points.emplace_back(fit["k"], value).second);
        }
        const auto best =
            std::ranges::max_element(points, {}, [&](const auto& point) { return panel.sign * point.second; });
        const bool has_best = panel.sign != 0 && best != points.end();
        svg.heading(place, fmt::format("{}: {}{}", panel.name, panel.advice,
                                       has_best ? fmt::format(", best at {}", best->first) : ""));
        const Chart chart(svg, place, counts.padded(), values.padded());
        std::string line;
        std::string dots;
        for (const auto& [k, value] : points) {
            extend(line, chart.x(k), chart.y(value));
            dots += fmt::format("M{:.1f} {:.1f}h0", chart.x(k), chart.y(value));
        }
        svg.line(line, colour_of(1), 2);
        svg.line(dots, colour_of(1), 7, R"(stroke-linecap="round")");
        place.y += place.x != box.x ? place.height : 0;
        place.x = place.x != box.x ? box.x : place.right();
    }
}

void draw_map(Svg& svg, const Box& box, const v1::Codebook& model, std::span<const float> heights) {
    const std::size_t columns = model.grid_columns();
    const std::size_t rows = heights.size() / columns;
    const double greatest = std::max(*std::ranges::max_element(heights), std::numeric_limits<float>::min());
    svg.heading(box, "U-matrix: dark nodes lie far from their neighbours, between groups");
    const Chart chart(svg, box.without(0, 0, 130, 0),
                      {"column of the map", Axis::Ticks::whole, 0.5, static_cast<double>(columns) + 0.5},
                      {"row of the map", Axis::Ticks::whole, 0.5, static_cast<double>(rows) + 0.5});
    const auto cell_of = [&](std::size_t node) {
        const std::size_t row = node / columns;
        return Box{chart.x(static_cast<double>(node % columns) + 0.5), chart.y(static_cast<double>(row) + 1.5),
                   chart.area().width / static_cast<double>(columns), chart.area().height / static_cast<double>(rows)};
    };
    for (std::size_t node = 0; node < heights.size(); ++node)
        svg.rectangle(cell_of(node), grey(heights[node] / greatest));
    for (const v1::Context& context : model.contexts()) {
        const Box cell = cell_of(context.node());
        if (std::min(cell.width, cell.height) >= 30)
            svg.badge(cell.x + cell.width / 2, cell.y + cell.height / 2, context.id());
    }

    constexpr int shades = 32;
    const Chart key(svg, box.without(box.width - 120, 0, 0, 0), {"", Axis::Ticks::none},
                    {"mean distance to the neighbours, in scales", Axis::Ticks::any, 0, greatest});
    for (int shade = 0; shade < shades; ++shade)
        svg.rectangle(
            {key.area().x, key.y(greatest * (shade + 1) / shades), key.area().width, key.area().height / shades + 0.5},
            grey((shade + 0.5) / shades));
}

}  // namespace ambit::cli
