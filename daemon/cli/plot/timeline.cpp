#include "cli/plot/timeline.hpp"

#include <cmath>

namespace ambit::cli {
namespace {

constexpr double least_novelty = 0.1;
constexpr double greatest_novelty = 1000;
constexpr std::size_t most_lanes = 32;
constexpr double lane_height = 16;
constexpr double novelty_height = 170;
/// What a chart takes for its heading and labels.
constexpr double margins = 68;

using PerContext = std::map<ContextId, double> Moment::*;

double exponent_of(double novelty) { return std::log10(std::clamp(novelty, least_novelty, greatest_novelty)); }

/// The most frequent contexts, by id. `no_context` at the end stands for all others.
std::vector<ContextId> lanes_of(std::span<const Moment> moments, PerContext tally) {
    std::map<ContextId, double> totals;
    for (const Moment& moment : moments) {
        for (const auto& [id, count] : moment.*tally) totals[id] += count;
    }
    std::vector<ContextId> ids;
    ids.reserve(totals.size());
    for (const auto& [id, total] : totals) ids.push_back(id);
    if (ids.size() <= most_lanes) return ids;
    std::ranges::stable_sort(ids, {}, [&](ContextId id) { return -totals[id]; });
    ids.resize(most_lanes);
    std::ranges::sort(ids);
    ids.push_back(no_context);
    return ids;
}

double share_of(const Moment& moment, PerContext tally, ContextId lane, std::span<const ContextId> lanes) {
    double count = lane != no_context && (moment.*tally).contains(lane) ? (moment.*tally).at(lane) : 0;
    for (const auto& [id, more] : moment.*tally) {
        if (lane != no_context) break;
        count += std::ranges::count(lanes, id) == 0 ? more : 0;
    }
    return count / static_cast<double>(std::max<std::uint64_t>(moment.samples, 1));
}

/// Without a gap that would show.
bool follows(const Chart& chart, const Moment& earlier, const Moment& later) {
    return earlier.samples != 0 && later.samples != 0 && chart.x(later.start) - chart.x(earlier.end) < 1;
}

/// Strokes at the height `y` over the moments that `is_in`, each at least a pixel long.
template <class IsIn>
std::string stretches(const Chart& chart, double y, std::span<const Moment> moments, IsIn is_in) {
    std::string data;
    for (auto first = moments.begin(); (first = std::find_if(first, moments.end(), is_in)) != moments.end();) {
        auto end = first + 1;
        while (end != moments.end() && is_in(*end) && follows(chart, end[-1], *end)) ++end;
        const double left = std::round(chart.x(first->start));
        data += fmt::format("M{} {:.0f}h{}", left, y, std::max(1.0, std::round(chart.x(end[-1].end)) - left));
        first = end;
    }
    return data;
}

void draw_lanes(Svg& svg, const Box& box, std::span<const Moment> moments, const Axis& time) {
    const std::vector<ContextId> lanes = lanes_of(moments, &Moment::counts);
    svg.heading(box, "Contexts over time");
    svg.text(box.right() - 16, box.y + 10, "a thin mark: under half of the samples there", Svg::Anchor::end,
             R"(font-size="11")");
    const Chart chart(svg, box, time, {"context", Axis::Ticks::none, static_cast<double>(lanes.size()) * -1, 0});
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        const double y = chart.y(-0.5 - static_cast<double>(lane));
        const auto share = [&](const Moment& moment) { return share_of(moment, &Moment::counts, lanes[lane], lanes); };
        svg.text(chart.area().x - 5, y, lanes[lane] != no_context ? fmt::to_string(lanes[lane]) : "others",
                 Svg::Anchor::end);
        svg.line(stretches(chart, y, moments, [&](const Moment& each) { return share(each) > 0; }),
                 colour_of(lanes[lane]), 4);
        svg.line(stretches(chart, y, moments, [&](const Moment& each) { return share(each) >= 0.5; }),
                 colour_of(lanes[lane]), lane_height - 4);
    }
}

void draw_novelty(Svg& svg, const Box& box, std::span<const Moment> moments, const Axis& time) {
    Axis novelty{"novelty", Axis::Ticks::powers_of_ten, exponent_of(least_novelty), 1};
    for (const Moment& moment : moments) novelty.include(std::ceil(exponent_of(moment.highest_novelty)));
    svg.heading(box, "Novelty and alarms");
    svg.text(box.right() - 16, box.y + 10, "dark: usual; light: highest; red bar: alarm", Svg::Anchor::end,
             R"(font-size="11")");
    const Chart chart(svg, box, time, novelty);
    std::string highest;
    std::string usual;
    for (std::size_t i = 0; i < moments.size(); ++i) {
        const Moment& moment = moments[i];
        if (moment.samples == 0) continue;
        const bool goes_on = i != 0 && follows(chart, moments[i - 1], moment);
        const bool is_last = i + 1 == moments.size() || !follows(chart, moment, moments[i + 1]);
        const auto extend_to = [&](std::string& data, double value) {
            data += fmt::format("{}{:.0f} {:.0f}", goes_on ? 'L' : 'M',
                                chart.x(goes_on ? (moment.start + moment.end) / 2 : moment.start),
                                chart.y(exponent_of(value)));
            if (is_last) data += fmt::format("H{:.0f}", chart.x(moment.end));
        };
        extend_to(highest, moment.highest_novelty);
        extend_to(usual, moment.usual_novelty());
    }
    constexpr const char* rounded = R"(stroke-linecap="round" stroke-linejoin="round")";
    svg.line(highest, "#aaa", 1.2, rounded);
    svg.line(usual, "#222", 1.5, rounded);
    svg.line(stretches(chart, chart.area().y + 4, moments, [](const Moment& each) { return each.has_alarm; }),
             alarm_colour, 8, R"(class="alarm")");
}

}  // namespace

void Moment::add(ContextId id, float novelty, bool is_alarm_on) {
    if (id == no_context) return;
    ++samples;
    ++counts[id];
    novelty_sum += exponent_of(novelty);
    highest_novelty = std::clamp<double>(novelty, highest_novelty, greatest_novelty);
    has_alarm |= is_alarm_on;
}

void Moment::append(const Moment& later) {
    end = later.end;
    samples += later.samples;
    for (const auto& [id, count] : later.counts) counts[id] += count;
    for (const auto& [id, sum] : later.memberships) memberships[id] += sum;
    novelty_sum += later.novelty_sum;
    highest_novelty = std::max(highest_novelty, later.highest_novelty);
    has_alarm |= later.has_alarm;
}

double Moment::usual_novelty() const { return std::pow(10, novelty_sum / static_cast<double>(samples)); }

double timeline_height(std::span<const Moment> moments) {
    return margins +
           lane_height * static_cast<double>(std::max<std::size_t>(lanes_of(moments, &Moment::counts).size(), 3)) +
           novelty_height;
}

void draw_timeline(Svg& svg, const Box& box, std::span<const Moment> moments, const Axis& time) {
    draw_lanes(svg, box.without(0, 0, 0, novelty_height), moments, time);
    draw_novelty(svg, box.without(0, box.height - novelty_height, 0, 0), moments, time);
}

void draw_memberships(Svg& svg, const Box& box, std::span<const Moment> moments, const Axis& time) {
    const std::vector<ContextId> lanes = lanes_of(moments, &Moment::memberships);
    svg.heading(box, "Memberships over time");
    const Chart chart(svg, box, time, {"mean membership, stacked", Axis::Ticks::any, 0, 1});
    std::vector<double> tops(moments.size());
    // Each is painted from its top to the floor, so they go in from the highest down.
    Names layers;
    std::vector<std::tuple<double, double, ContextId>> badges;
    for (const ContextId id : lanes) {
        std::string data;
        std::tuple<double, double, double> thickest{0, 0, 0};
        for (std::size_t i = 0; i < moments.size(); ++i) {
            const double share = share_of(moments[i], &Moment::memberships, id, lanes);
            tops[i] += share;
            if (i != 0 && !follows(chart, moments[i - 1], moments[i]))
                data += fmt::format("V{:.0f}H{:.0f}", chart.area().bottom(), chart.x(moments[i].start));
            data += fmt::format("V{:.0f}H{:.0f}", chart.y(tops[i]), chart.x(moments[i].end));
            thickest = std::max(
                thickest, {share, chart.x((moments[i].start + moments[i].end) / 2), chart.y(tops[i] - share / 2)});
        }
        layers.push_back(fmt::format("<path d=\"M{0:.0f} {1:.0f}{2}V{1:.0f}z\" fill=\"{3}\"/>\n", chart.area().x,
                                     chart.area().bottom(), data, colour_of(id)));
        if (id != no_context) badges.emplace_back(std::get<1>(thickest), std::get<2>(thickest), id);
    }
    svg.add("{}", fmt::join(layers.rbegin(), layers.rend(), ""));
    for (const auto& [x, y, id] : badges)
        svg.badge(std::clamp(x, chart.area().x + 12, chart.area().right() - 12), y, id);
}

}  // namespace ambit::cli
