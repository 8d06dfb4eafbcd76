// Whatever saves arithmetic must find exactly the centre that a full pass does, on inputs that are made to be close.

#include <rapidcheck.h>

#include "ambit/threads.hpp"
#include "batch/tracker.hpp"
#include "kernels/nearest.hpp"
#include "support/targets.hpp"

namespace ambit::kernels {
namespace {

/// Centres of which some are twins, all but twins or far out, and rows of which half lie on a border between two.
struct CloseCalls {
    CloseCalls(std::uint32_t channel_count, std::uint32_t centre_count, std::size_t row_count)
        : channels(channel_count),
          count(centre_count),
          spread(*rc::gen::element(1e-20F, 1e-6F, 1.0F, 1.0F, 1e8F)),
          offset(spread * *rc::gen::element(0.0F, 30.0F, 1e5F)),
          random(*rc::gen::arbitrary<unsigned>()),
          values(row_count * channels + detail::spare_floats),
          weights(row_count, 1),
          rows{values.data(), row_count, channels, weights.data()} {
        for (float& gain : table.gain) gain = random() % 8 == 0 ? 0 : std::exp(noise());
        for (std::uint32_t index = 0; index < count; ++index) place(index);
        const float scatter = *rc::gen::element(0.0F, 1e-6F, 1e-3F, 0.3F, 30.0F);
        for (std::size_t i = 0; i < row_count; ++i) {
            const std::span<const float> a = centres[random() % count];
            const std::span<const float> b = random() % 2 == 0 ? a : centres[random() % count];
            for (std::size_t c = 0; c < channels; ++c)
                values[i * channels + c] = (a[c] + b[c]) / 2 + scatter * spread * noise();
        }
    }

    float noise() { return std::normal_distribution<float>()(random); }

    void place(std::uint32_t index) {
        const unsigned kind = index == 0 ? 0 : random() % 16;
        const std::span<const float> other = centres[index == 0 ? 0 : random() % index];
        for (std::size_t c = 0; c < channels; ++c) {
            centres[index][c] = kind == 1   ? other[c]
                                : kind == 2 ? other[c] + 1e-4F * spread * noise()
                                : kind == 3 ? offset + 1e6F * spread * noise()
                                            : offset + spread * noise();
        }
    }

    std::uint32_t channels;
    std::uint32_t count;
    float spread, offset;
    std::mt19937 random;
    std::vector<std::byte> buffer = std::vector<std::byte>(64 * (channels + 16) * (count + 16) + (64 << 10));
    detail::Arena arena{buffer.data()};
    Table table{detail::TableMemory(arena, count, channels)};
    Grid<float> centres{arena, count, channels, detail::spare_floats};
    std::vector<float> values, weights;
    Rows rows;
};

TEST_CASE("the screen finds the very centre and distance that measuring all does, and no lead is too long") {
    REQUIRE(rc::check([] {
        CloseCalls problem(*rc::gen::element(24U, 25U, 37U, 130U, 259U), *rc::gen::inRange(41U, 70U),
                           *rc::gen::element(5U, 16U, 67U));
        const std::uint32_t empty = *rc::gen::inRange(0U, problem.count);
        problem.table.build(problem.centres, problem.count, [&](std::uint32_t index) { return index != empty; });
        RC_ASSERT(problem.table.is_screened());
        const std::size_t size = problem.rows.count;
        std::vector<std::uint32_t> backwards(size);
        for (std::uint32_t i = 0; i < size; ++i) backwards[size - 1 - i] = i;

        std::size_t wrong = 0;
        test::for_each_target([&] {
            std::vector<std::uint32_t> indices(size), chosen_indices(size);
            std::vector<float> distances(size), chosen_distances(size), leads(size), all(problem.table.count());
            nearest(problem.table, problem.rows, indices.data(), distances.data());
            nearest_with_leads(problem.table, problem.rows, backwards.data(), chosen_indices.data(),
                               chosen_distances.data(), leads.data());
            for (std::size_t i = 0; i < size; ++i) {
                distances_by_present(problem.table, problem.rows[i], all.data());
                const auto least = std::ranges::min_element(all);
                const auto index = static_cast<std::uint32_t>(least - all.begin());
                const float distance = std::exchange(*least, infinity);
                const std::size_t place = backwards[i];
                const bool is_right = indices[i] == index && distances[i] == distance &&
                                      chosen_indices[place] == index && chosen_distances[place] == distance &&
                                      leads[place] <= std::sqrt(std::ranges::min(all)) - std::sqrt(distance);
                wrong += is_right ? 0 : 1;
            }
        });
        RC_ASSERT(wrong == 0U);
    }));
}

TEST_CASE("the screen passes on rows that lack a channel or are out of reach") {
    REQUIRE(rc::check([] {
        CloseCalls problem(24, 40, 20);
        problem.table.build(problem.centres, problem.count, [](std::uint32_t) { return true; });
        problem.table.reach[3] = 1e16F;
        const std::size_t bad = *rc::gen::inRange(0U, 20U);
        problem.values[bad * 24 + 3] = *rc::gen::element(test::missing, infinity, -3e38F, 1e17F);
        std::vector<std::uint32_t> indices(20);
        std::vector<float> distances(20);
        RC_ASSERT_FALSE(nearest(problem.table, problem.rows, indices.data(), distances.data()));
        for (std::size_t i = 0; i < 20; ++i) RC_ASSERT(std::isnan(distances[i]) == (i == bad));
    }));
}

/// Whether the tracker's owners are those of a full pass, and its accounts those of its owners.
bool agrees_with_a_full_pass(const CloseCalls& problem, const batch::Tracker& tracker,
                             std::span<const std::uint16_t> labels) {
    std::vector<std::uint32_t> indices(labels.size());
    std::vector<float> distances(labels.size());
    nearest(problem.table, problem.rows, indices.data(), distances.data());
    std::vector<double> weights(problem.table.count()), errors(problem.table.count());
    for (std::size_t i = 0; i < labels.size(); ++i) {
        weights[labels[i]] += problem.weights[i];
        for (std::size_t c = 0; c < problem.channels; ++c) {
            const double step = (double{problem.rows[i][c]} - problem.centres[labels[i]][c]) * problem.table.gain[c];
            errors[labels[i]] += problem.weights[i] * step * step;
        }
    }
    bool agrees = std::ranges::equal(labels, indices);
    for (std::uint32_t index = 0; index < weights.size(); ++index) {
        agrees &= std::abs(tracker.weight(index) - weights[index]) <= 1e-7 * weights[index] &&
                  std::abs(tracker.error(index) - errors[index]) <= 1e-7 * errors[index];
    }
    return agrees;
}

TEST_CASE("a tracker has the owners and accounts of a full pass, however the centres move") {
    REQUIRE(rc::check([] {
        CloseCalls problem(*rc::gen::element(1U, 2U, 5U, 25U), *rc::gen::element(2U, 7U, 41U), 100);
        if (*rc::gen::arbitrary<bool>()) {
            for (float& weight : problem.weights) weight = std::exp(8 * problem.noise());
        }
        const detail::Shape shape({.channels = problem.channels, .contexts = problem.count});
        batch::Tracker tracker({problem.arena, shape, 100}, nullptr);
        const std::vector<std::uint16_t> strata(100);
        std::vector<std::uint16_t> labels(100);
        const batch::Stratum stratum{};

        std::uint32_t count = problem.count;
        for (int pass = 0; pass < 8; ++pass) {
            problem.table.build(problem.centres, count, [](std::uint32_t) { return true; });
            tracker.follow(problem.table, problem.centres, {problem.rows, strata, {&stratum, 1}, labels});
            RC_ASSERT(agrees_with_a_full_pass(problem, tracker, labels));

            const float step = problem.spread * *rc::gen::element(0.0F, 1e-7F, 1e-4F, 0.01F, 0.1F);
            for (float& value : problem.centres.first(count)) value += step * problem.noise();
            if (problem.random() % 4 == 0) problem.place(static_cast<std::uint32_t>(problem.random() % count));
            if (problem.random() % 6 == 0) count = static_cast<std::uint32_t>(1 + problem.random() % problem.count);
        }
    }));
}

TEST_CASE("a fit has the same bytes on any number of threads") {
    const std::vector<test::Point> centres = test::scattered(9, 12, 4, 0);
    const test::Stream stream = test::Stream(12).mixed(centres, 700, 1);
    const auto snapshot = [&](Workers* workers) {
        return save(fit({.channels = 12, .contexts = 7}, stream.samples(), {.workers = workers})->model);
    };
    Threads threads(GENERATE(2, 5));
    CHECK(snapshot(&threads) == snapshot(nullptr));
}

}  // namespace
}  // namespace ambit::kernels
