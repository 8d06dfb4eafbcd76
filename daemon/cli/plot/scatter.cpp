#include "cli/plot/scatter.hpp"

#include <cmath>
#include <set>

namespace ambit::cli {
namespace {

constexpr int most_badges = 100;

/// One glitch would squeeze all else into a corner, so the farthest hundredth of the samples may stay on the frame.
void make_room_for_outliers(const Scene& scene, const Projection& projection, Axis& axis) {
    if (!scene.clouds().contains(no_context)) return;
    const Scene::Cloud& outliers = scene.clouds().at(no_context);
    std::uint64_t total = 0;
    for (const auto& [id, cloud] : scene.clouds()) total += cloud.samples;
    std::vector<double> places;
    for (const Spot& spot : outliers.spots) {
        if (const double place = projection(spot); !std::isnan(place)) places.push_back(place);
    }
    std::ranges::sort(places);
    const std::size_t spared = 1 + places.size() * total / (100 * outliers.samples);
    if (spared >= places.size()) return;
    axis.low = std::min(axis.low, places[spared]);
    axis.high = std::max(axis.high, places[places.size() - 1 - spared]);
}

}  // namespace

void draw_samples(Svg& svg, const Box& box, const v1::Codebook& model, const Scene& scene, const Trails& trails,
                  std::span<const Projection> projections) {
    const bool is_flat = projections.size() == 1;
    const auto place_of = [&](ContextId id, std::span<const float> spot) {
        return std::pair(projections[0](spot), is_flat ? static_cast<double>(id) : projections[1](spot));
    };
    Axis across{projections[0].title};
    Axis up = is_flat ? Axis{"context", Axis::Ticks::whole} : Axis{projections[1].title};
    const auto include = [&](std::pair<double, double> place) {
        across.include(place.first);
        up.include(place.second);
    };
    const auto centroid_of = [](const v1::Context& context) {
        return std::span<const float>(context.centroid().data(), context.centroid_size());
    };
    for (const v1::Context& context : model.contexts()) include(place_of(context.id(), centroid_of(context)));
    for (const auto& [id, cloud] : scene.clouds()) {
        if (id == no_context) continue;
        for (const Spot& spot : cloud.spots) include(place_of(id, spot));
    }
    for (std::size_t i = 0; i < projections.size(); ++i)
        make_room_for_outliers(scene, projections[i], i == 0 ? across : up);

    svg.heading(box, "Samples");
    svg.text(box.right() - 16, box.y + 10,
             trails.by_context.empty() ? "×: outlier" : "line: path of a centroid; ×: outlier", Svg::Anchor::end,
             R"(font-size="11")");
    const Chart chart(svg, box, across.padded(), up.padded());
    for (const auto& [id, cloud] : scene.clouds()) {
        std::set<std::pair<long, long>> pixels;
        for (const Spot& spot : cloud.spots) {
            const auto [x, y] = place_of(id, spot);
            if (!std::isnan(x + y)) pixels.emplace(std::lround(chart.x(x)), std::lround(chart.y(y)));
        }
        std::string data;
        for (const auto& [x, y] : pixels)
            data += fmt::format("M{} {}{}", x, y, id != no_context ? "h0" : "m-3-3l6 6m0-6l-6 6");
        svg.line(data, id != no_context ? colour_of(id) : "#555", id != no_context ? 4 : 1,
                 R"(stroke-linecap="round" opacity="0.7")");
    }
    for (const v1::Context& context : model.contexts()) {
        if (!trails.by_context.contains(context.id()) || model.contexts_size() > most_badges) continue;
        std::vector<Spot> trail = trails.by_context.at(context.id());
        trail.emplace_back(context.centroid().begin(), context.centroid().end());
        std::string data;
        for (const Spot& spot : trail) {
            const auto [x, y] = place_of(context.id(), spot);
            extend(data, chart.x(x), chart.y(y));
        }
        svg.line(data, "#222", 1, R"(class="path" stroke-linejoin="round" opacity="0.7")");
    }
    for (const v1::Context& context : model.contexts()) {
        const auto [x, y] = place_of(context.id(), centroid_of(context));
        if (model.contexts_size() <= most_badges) svg.badge(chart.x(x), chart.y(y), context.id());
    }
}

}  // namespace ambit::cli
