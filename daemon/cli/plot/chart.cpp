#include "cli/plot/chart.hpp"

#include <cmath>

namespace ambit::cli {
namespace {

using Ticks = Axis::Ticks;

/// Calls `visit(value, label)` at up to `most` multiples of 1, 2 or 5 times a power of ten.
template <class Visit>
void for_each_tick(const Axis& axis, double most, Visit visit) {
    if (axis.ticks == Ticks::none || !(axis.high > axis.low)) return;
    const double least = std::max((axis.high - axis.low) / most, axis.ticks == Ticks::any ? 0.0 : 1.0);
    const double power = std::pow(10, std::floor(std::log10(least)));
    const double step = power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
    const double largest = std::max(std::abs(axis.low), std::abs(axis.high));
    const int digits = std::max(largest < 1e7 ? 7 : 1, static_cast<int>(std::log10(largest / step)) + 2);
    const double first = std::ceil(axis.low / step);
    for (int i = 0; i <= most && (first + i) * step <= axis.high + step / 1000; ++i) {
        const double value = (first + i) * step + 0.0;
        visit(value, fmt::format("{:.{}g}", axis.ticks == Ticks::powers_of_ten ? std::pow(10, value) : value, digits));
    }
}

}  // namespace

Axis Axis::padded() const {
    if (low > high) return {title, ticks, 0, 1};
    const double room = high > low ? (high - low) / 20 : std::max(std::abs(low) / 20, 1.0);
    return {title, ticks, low - room, high + room};
}

Chart::Chart(Svg& svg, const Box& box, Axis across, Axis up)
    : across_(std::move(across)), up_(std::move(up)), area_(box.without(76, 26, 16, 42)) {
    std::string grid;
    for_each_tick(across_, area_.width / 70, [&](double value, const std::string& label) {
        grid += fmt::format("M{:.1f} {:.0f}v{:.0f}", x(value), area_.y, area_.height);
        svg.text(x(value), area_.bottom() + 12, label, Svg::Anchor::middle, R"(font-size="11")");
    });
    for_each_tick(up_, area_.height / 24, [&](double value, const std::string& label) {
        grid += fmt::format("M{:.0f} {:.1f}h{:.0f}", area_.x, y(value), area_.width);
        svg.text(area_.x - 5, y(value), label, Svg::Anchor::end, R"(font-size="11")");
    });
    svg.line(grid, "#e8e8e8", 1);
    svg.line(
        fmt::format("M{:.0f} {:.0f}h{:.0f}v{:.0f}h-{:.0f}z", area_.x, area_.y, area_.width, area_.height, area_.width),
        "#888", 1);

    const auto room_in = [](double pixels) { return static_cast<std::size_t>(pixels / 6.5); };
    const double middle = area_.y + area_.height / 2;
    svg.text(area_.x + area_.width / 2, area_.bottom() + 30, shortened(across_.title, room_in(box.width)),
             Svg::Anchor::middle);
    svg.text(box.x + 8, middle, shortened(up_.title, room_in(box.height)), Svg::Anchor::middle,
             fmt::format(R"svg(transform="rotate(-90 {:.0f} {:.0f})")svg", box.x + 8, middle));
}

}  // namespace ambit::cli
