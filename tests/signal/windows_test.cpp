// Window features against their definitions, in long doubles.

#include <rapidcheck.h>

#include <complex>
#include <numbers>

#include "support/testing.hpp"

namespace ambit::test {
namespace {

using Wide = long double;

/// All seven kinds for one channel's window.
std::vector<Wide> features_by_definition(const Point& values, std::uint32_t bands) {
    std::vector<std::pair<Wide, Wide>> present;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isnan(values[i])) present.emplace_back(i, values[i]);
    }
    if (present.empty()) return {};
    const auto mean_of = [&](auto term) {
        Wide sum = 0;
        for (const auto& [time, value] : present) sum += term(time, value);
        return sum / present.size();
    };
    const Wide mean = mean_of([](Wide, Wide value) { return value; });
    const Wide middle = mean_of([](Wide time, Wide) { return time; });
    const Wide joint = mean_of([&](Wide time, Wide value) { return (time - middle) * (value - mean); });
    const Wide span = mean_of([&](Wide time, Wide) { return (time - middle) * (time - middle); });
    const auto [lowest, highest] = std::ranges::minmax(present, {}, &std::pair<Wide, Wide>::second);
    std::vector<Wide> features{mean,
                               std::sqrt(mean_of([&](Wide, Wide value) { return (value - mean) * (value - mean); })),
                               lowest.second,
                               highest.second,
                               std::sqrt(mean_of([](Wide, Wide value) { return value * value; })),
                               span > 0 ? joint / span : 0};

    const std::size_t points = std::bit_ceil(values.size());
    std::vector<Wide> energies(bands);
    for (std::size_t bin = 1; bin < points; ++bin) {
        std::complex<Wide> sum;
        for (const auto& [time, value] : present)
            sum += (value - mean) * std::polar<Wide>(1, -2 * std::numbers::pi_v<Wide> * bin * time / points);
        std::size_t band = bands - 1;
        for (std::size_t edge = points / 4; band != 0 && std::min(bin, points - bin) <= edge; edge /= 2) --band;
        energies[band] += std::norm(sum) / points / present.size();
    }
    for (const Wide energy : energies) features.push_back(std::sqrt(energy));
    return features;
}

void check_window(std::span<const float> found, const Point& values, const WindowConfig& window) {
    const std::vector<Wide> expected = features_by_definition(values, window.bands);
    if (expected.empty()) RC_ASSERT(std::ranges::all_of(found, [](float value) { return std::isnan(value); }));
    std::size_t place = 0;
    for (std::size_t kind = 0; kind < expected.size(); ++kind) {
        if (!window.has(1U << std::min<std::size_t>(kind, 6))) continue;
        const Wide margin = 2e-7L * std::abs(expected[kind]) + (kind >= 6 ? 1e-5L : 1e-7L) * expected[1];
        RC_ASSERT(std::abs(found[place++] - std::clamp<Wide>(expected[kind], -magnitude_limit, magnitude_limit)) <=
                  margin);
    }
}

TEST_CASE("every window has the features of its own samples, whatever came before") {
    CHECK(rc::check([] {
        WindowConfig window{.length = *rc::gen::inRange(2U, 40U), .features = *rc::gen::inRange(1U, feature::all + 1)};
        window.hop = *rc::gen::inRange(0U, window.length + 1);
        if (window.length < 4) window.features = (window.features & ~feature::bands) | feature::slope;
        if (window.has(feature::bands))
            window.bands = *rc::gen::inRange<std::uint32_t>(2, std::bit_width(window.length));
        const float offset = *rc::gen::element(0.0F, 1e5F, -1e9F);
        std::mt19937 random(*rc::gen::arbitrary<unsigned>());
        Windows windows = *Windows::create({2, window});

        std::array<Point, 2> unbroken;
        for (int i = 0; i < 150; ++i) {
            const auto luck = random() % 100;
            const float noise = std::normal_distribution<float>()(random);
            const Point sample{luck == 0   ? infinite
                               : luck == 1 ? 1e15F
                                           : offset + 100 * noise,
                               luck < 30 || i % 50 < 12 ? missing : noise};
            const Result<std::span<const float>> features = windows.push(sample);
            for (std::size_t c = 0; c < 2; ++c) luck == 0 ? unbroken[c].clear() : unbroken[c].push_back(sample[c]);
            RC_ASSERT(features.error() == (luck == 0 ? Status::bad_sample : Status::ok));
            const std::size_t count = unbroken[0].size();
            const bool ends_window = count >= window.length && (count - window.length) % window.step() == 0;
            RC_ASSERT((features && !features->empty()) == ends_window);
            for (std::size_t c = 0; ends_window && c < 2; ++c) {
                check_window(features->subspan(c * window.features_per_channel(), window.features_per_channel()),
                             {unbroken[c].end() - window.length, unbroken[c].end()}, window);
            }
        }
    }));
}

TEST_CASE("windows that make no sense are refused") {
    const auto error_of = [](const WindowConfig& window, std::uint32_t channels = 3) {
        return Windows::create({channels, window}).error();
    };
    CHECK(error_of({}) == Status::bad_window_length);
    CHECK(error_of({.length = 1}) == Status::bad_window_length);
    CHECK(error_of({.length = 8, .hop = 9}) == Status::bad_window_length);
    CHECK(error_of({.length = 65536}, 65) == Status::bad_window_length);
    CHECK(error_of({.length = 8, .features = 0}) == Status::bad_features);
    CHECK(error_of({.length = 8, .features = feature::bands}) == Status::bad_features);
    CHECK(error_of({.length = 8}, 3000) == Status::bad_channels);
    CHECK(Model::create({.channels = 3, .signal = SignalConfig{{.length = 8}}}).error() == Status::bad_features);
    CHECK(Windows::create({3, {.length = 8}})->push(Point{1, 2}).error() == Status::wrong_shape);
}

TEST_CASE("a steady context is the last one that has won so many times in a row") {
    CHECK(rc::check([] {
        const std::uint32_t wins = *rc::gen::inRange(1U, 5U);
        const auto winners =
            *rc::gen::nonEmpty(rc::gen::container<std::vector<ContextId>>(rc::gen::inRange<ContextId>(1, 4)));
        Dwell dwell(wins);
        ContextId expected = winners[0];
        std::uint64_t switches = 0;
        for (auto end = winners.begin() + 1; end <= winners.end(); ++end) {
            const bool has_won = end - winners.begin() >= wins && std::count(end - wins, end, end[-1]) == wins;
            switches += has_won && std::exchange(expected, end[-1]) != end[-1] ? 1 : 0;
            RC_ASSERT(dwell.follow(end[-1]) == expected);
            if (wins > 1) RC_ASSERT(dwell.follow(9, /*is_outlier=*/true) == expected);
            RC_ASSERT(dwell.follow(no_context) == no_context);
            if (end == winners.end()) break;
        }
        RC_ASSERT(dwell.switches() == switches);
        dwell.forget(expected);
        RC_ASSERT(dwell.follow(7) == ContextId{7});
    }));
}

}  // namespace
}  // namespace ambit::test
