// Every target that this CPU can run, against plain double-precision loops, on sizes that fit no vector.

#include <numeric>

#include "kernels/fuzzy.hpp"
#include "kernels/levels.hpp"
#include "kernels/sums.hpp"
#include "kernels/ward.hpp"
#include "support/targets.hpp"

namespace ambit::kernels {
namespace {

/// Random centres and rows. The rows end where their allocation does, so a sanitizer sees any overread.
struct Problem {
    Problem(std::size_t channel_count, std::uint32_t centre_count, std::size_t row_count, std::size_t padding = 0,
            float offset = 0)
        : channels(channel_count),
          count(centre_count),
          values((row_count - 1) * (channels + padding) + channels),
          weights(row_count),
          rows{values.data(), row_count, channels + padding, weights.data()} {
        std::mt19937 random(static_cast<unsigned>(channels * 1000 + count));
        std::uniform_real_distribution<float> uniform(0.5F, 2.0F);
        for (float& value : values) value = offset + uniform(random);
        for (float& value : centres.first(count)) value = offset + uniform(random);
        for (float& weight : weights) weight = uniform(random);
        for (float& gain : table.gain) gain = uniform(random);
        table.build(centres, count, is_used);
    }

    static bool is_used(std::size_t centre) { return centre % 5 != 3; }

    double distance(const float* row, std::size_t centre) const {
        double sum = is_used(centre) ? 0 : std::numeric_limits<double>::infinity();
        for (std::size_t c = 0; c < channels; ++c) {
            if (!std::isnan(row[c])) sum += std::pow((double{row[c]} - centres[centre][c]) * table.gain[c], 2);
        }
        return sum;
    }

    double least_distance(const float* row) const {
        double least = infinity;
        for (std::size_t centre = 0; centre < count; ++centre) least = std::min(least, distance(row, centre));
        return least;
    }

    std::vector<double> memberships(const float* row, double fuzziness) const {
        std::vector<double> shares(table.count());
        const double least = least_distance(row);
        for (std::size_t j = 0; j < shares.size(); ++j)
            shares[j] = std::pow(least / distance(row, j), 1 / (fuzziness - 1));
        const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
        for (double& share : shares) share /= total;
        return shares;
    }

    std::size_t channels;
    std::uint32_t count;
    std::vector<std::byte> buffer = std::vector<std::byte>(64 * (channels + 16) * (count + 16));
    detail::Arena arena{buffer.data()};
    Table table{detail::TableMemory(arena, count, channels)};
    Grid<float> centres{arena, count, channels, detail::spare_floats};
    std::vector<float> values;
    std::vector<float> weights;
    Rows rows;
};

template <class Check>
void for_each_target_and_shape(Check check) {
    test::for_each_target([&] {
        for (const std::size_t channels : {1, 2, 3, 4, 5, 7, 15, 16, 17, 37, 259}) {
            for (const std::uint32_t centres : {1, 3, 7, 17, 67}) {
                INFO(channels << " channels, " << centres << " centres");
                check(channels, centres);
            }
        }
    });
}

bool is_close(double found, double expected, double margin = 2e-6) {
    return found == expected || std::abs(found - expected) <= margin + 1e-5 * std::abs(expected);
}

#ifdef __aarch64__
TEST_CASE("the kernels run on NEON") { CHECK(hwy::SupportedAndGeneratedTargets().front() == HWY_NEON); }
#endif

TEST_CASE("nearest agrees with the oracle, and gives a row the same bits alone as in a tile") {
    for_each_target_and_shape([](std::size_t channels, std::uint32_t centres) {
        for (const std::size_t count : {1, 3, 16, 19, 67}) {
            const Problem problem(channels, centres, count, count % 2 * 3, count == 19 ? 1e5F : 0);
            std::vector<std::uint32_t> indices(count);
            std::vector<float> distances(count);
            bool agrees = nearest(problem.table, problem.rows, indices.data(), distances.data());
            for (std::size_t i = 0; i < count; ++i) {
                const Match alone = nearest_by_present(problem.table, problem.rows[i]);
                agrees &= alone.index == indices[i] && alone.distance == distances[i] &&
                          is_close(distances[i], problem.least_distance(problem.rows[i])) &&
                          is_close(distances[i], problem.distance(problem.rows[i], indices[i]));
            }
            REQUIRE(agrees);
        }
    });
}

TEST_CASE("a tie goes to the lowest index") {
    for_each_target_and_shape([](std::size_t channels, std::uint32_t centres) {
        Problem problem(channels, centres, 20);
        std::ranges::fill(problem.centres.first(centres), 1.0F);
        problem.table.build(problem.centres, centres, [&](std::uint32_t index) { return index >= centres / 2; });
        std::vector<std::uint32_t> indices(20);
        std::vector<float> distances(20);
        nearest(problem.table, problem.rows, indices.data(), distances.data());
        REQUIRE(indices == std::vector<std::uint32_t>(20, centres / 2));
        REQUIRE(nearest_by_present(problem.table, problem.rows[0]).index == centres / 2);
    });
}

TEST_CASE("rows that are missing a channel or out of reach are marked, and measured by what is present") {
    for_each_target_and_shape([](std::size_t channels, std::uint32_t centres) {
        Problem problem(channels, centres, 21);
        problem.table.reach[0] = 100;
        problem.values[5 * channels] = 1000;
        problem.values.back() = test::missing;
        std::vector<std::uint32_t> indices(21);
        std::vector<float> distances(std::max(21U, centres));
        REQUIRE_FALSE(nearest(problem.table, problem.rows, indices.data(), distances.data()));
        for (std::size_t i = 0; i < 21; ++i) REQUIRE(std::isnan(distances[i]) == (i == 5 || i == 20));

        distances_by_present(problem.table, problem.rows[20], distances.data());
        for (std::size_t j = 0; channels > 1 && j < problem.table.count(); ++j) {
            REQUIRE(is_close(distances[j], problem.distance(problem.rows[20], j)));
        }
    });
}

TEST_CASE("sums agree with the oracle, whether or not the rows dwell in one context") {
    const bool dwells = GENERATE(false, true);
    for_each_target_and_shape([&](std::size_t channels, std::uint32_t centres) {
        Problem problem(channels, centres, 23, 1);
        std::vector<std::uint32_t> indices(23);
        for (std::uint32_t i = 0; i < 23; ++i) indices[i] = (dwells ? 2 : i * i) % centres;
        const MomentSums found{problem.arena.take<double>(centres),
                               {problem.arena, centres, channels},
                               {problem.arena, centres, channels}};
        const SumGrid sums_alone(problem.arena, centres, channels);
        add_moments(problem.rows, indices.data(), problem.centres, found);
        add_differences(problem.rows, indices.data(), problem.centres, sums_alone);
        const auto padded = [&](const SumGrid& grid) {
            return std::span(grid.data(), centres * SumGrid::pitch_of(channels));
        };
        REQUIRE(std::ranges::equal(padded(found.sums), padded(sums_alone)));

        for (std::size_t i = 0; i < 23; ++i) {
            found.weights[indices[i]] -= problem.weights[i];
            for (std::size_t c = 0; c < channels; ++c) {
                const double difference = double{problem.rows[i][c]} - problem.centres[indices[i]][c];
                found.sums[indices[i]][c] -= problem.weights[i] * difference;
                found.squares[indices[i]][c] -= problem.weights[i] * difference * difference;
            }
        }
        for (const std::span<double> rests : {found.weights, padded(found.sums), padded(found.squares)}) {
            REQUIRE(std::ranges::all_of(rests, [](double rest) { return is_close(rest, 0, 1e-5); }));
        }
    });
}

TEST_CASE("levels agree with the oracle, and stop where the first passes the limit") {
    for_each_target_and_shape([](std::size_t channels, std::uint32_t centres) {
        Problem problem(channels, centres, 12, centres % 2);
        problem.values.front() = test::missing;
        problem.values.back() = 100;
        std::vector<std::uint32_t> indices(12, centres - 1);
        indices[4] = no_slot;
        const LevelRule rule{.pace = 0.25F, .absent_pace = 0.125F, .floor = 0.01F, .ceiling = 80, .limit = 10};
        std::vector<float> levels(channels + detail::spare_floats, 1);
        // The centres serve as gains too.
        REQUIRE(follow_levels(problem.rows, indices.data(), problem.centres, problem.centres, rule, false,
                              levels.data()) == 11);
        for (std::size_t c = 0; c < channels; ++c) {
            const double centre = problem.centres[centres - 1][c];
            double level = 1;
            for (std::size_t i = 0; i < 12; ++i) {
                const double square = std::pow((problem.rows[i][c] - centre) * centre, 2);
                if (i == 4) continue;
                level += std::isnan(square) ? (0.01 - level) / 8 : (std::clamp(square, 0.01, 80.0) - level) / 4;
            }
            REQUIRE(is_close(levels[c], level));
        }
    });
}

TEST_CASE("the cheapest partner agrees with the oracle") {
    for_each_target_and_shape([](std::size_t channels, std::uint32_t centres) {
        const Problem problem(channels, centres, centres);
        std::vector<std::uint32_t> members;
        const auto cost = [&](std::uint32_t point) {
            return ward_cost<double>(3, problem.weights[point], problem.distance(problem.rows[0], point));
        };
        double least = infinity;
        for (std::uint32_t point = 0; point < centres; ++point) {
            if (Problem::is_used(point)) members.push_back(point);
            if (point != 0) least = std::min(least, cost(point));
        }
        const Match found = cheapest_partner(problem.centres, problem.weights.data(), members,
                                             {problem.rows[0], 3, 0, problem.table.gain.data()});
        REQUIRE(is_close(found.distance, least));
        REQUIRE((centres == 1 ? found.index == no_point : is_close(cost(found.index), least)));
        std::vector<float> distances(centres);
        distances_to_points(problem.centres, centres, problem.rows[0], problem.table.gain.data(), distances.data());
        for (const std::uint32_t point : members)
            REQUIRE(is_close(distances[point], problem.distance(problem.rows[0], point)));
        REQUIRE(least_of(problem.values).index == std::ranges::min_element(problem.values) - problem.values.begin());
        REQUIRE(least_of(problem.weights).index == std::ranges::min_element(problem.weights) - problem.weights.begin());
    });
}

TEST_CASE("memberships agree with the oracle") {
    const float fuzziness = GENERATE(1.1F, 1.25F, 1.5F, 2.0F, 3.0F);
    for_each_target_and_shape([&](std::size_t channels, std::uint32_t centres) {
        const Problem problem(channels, centres, 1);
        std::vector<float> found(problem.table.count());
        fuzzy_kernels.memberships(problem.table, problem.rows[0], fuzziness, found.data());
        REQUIRE(std::ranges::equal(found, problem.memberships(problem.rows[0], fuzziness),
                                   [](double a, double b) { return is_close(a, b, 1e-4); }));
    });
}

/// Pulls the rows in pieces, and returns the objective.
double pull_in_pieces(const Problem& problem, const Matcher& matcher, std::size_t piece, Pulls& pulls) {
    std::uint32_t indices[tile_rows];
    float distances[tile_rows];
    float objectives[tile_rows];
    double objective = 0;
    for (std::size_t first = 0; first < problem.rows.count; first += piece) {
        const Rows rows = problem.rows.slice(first, piece);
        matcher.match(problem.table, rows, indices, distances, 0, objectives);
        const std::size_t cut = piece / 8;
        matcher.pull(problem.table, rows.slice(0, cut), 0, pulls);
        matcher.pull(problem.table, rows.slice(cut, piece - cut), cut, pulls);
        objective = std::inner_product(objectives, objectives + piece, rows.weights, objective);
    }
    return objective;
}

TEST_CASE("fuzzy pulls agree with the oracle, and do not depend on the cut") {
    const float fuzziness = GENERATE(1.25F, 1.7F);
    for_each_target_and_shape([&](std::size_t channels, std::uint32_t centres) {
        constexpr std::size_t count = 59;
        Problem problem(channels, centres, count, 2);
        const Config config{.channels = static_cast<std::uint32_t>(channels),
                            .contexts = centres,
                            .algorithm = fuzzy,
                            .fuzziness = fuzziness};
        const detail::Shape shape(config);
        const Matcher matcher({problem.arena, shape}, config);
        Pulls whole({problem.arena, centres, shape}, channels);
        Pulls singly({problem.arena, centres, shape}, channels);
        double objective = pull_in_pieces(problem, matcher, count, whole);
        pull_in_pieces(problem, matcher, 1, singly);
        REQUIRE(std::ranges::equal(whole.sums, singly.sums));

        for (std::size_t i = 0; i < count; ++i) {
            const std::vector<double> shares = problem.memberships(problem.rows[i], fuzziness);
            for (std::size_t j = 0; j < shares.size(); ++j) {
                const double strength = problem.weights[i] * std::pow(shares[j], fuzziness);
                if (Problem::is_used(j)) objective -= strength * problem.distance(problem.rows[i], j);
                if (shares[j] < least_pulling_share * std::ranges::max(shares)) continue;
                whole.column(j)[channels * block_centres] -= static_cast<float>(strength);
                for (std::size_t c = 0; c < channels; ++c) {
                    whole.column(j)[c * block_centres] -= static_cast<float>(
                        strength * (problem.rows[i][c] - problem.centres[j][c]) * problem.table.gain[c]);
                }
            }
        }
        REQUIRE(is_close(objective, 0, 1e-4 * static_cast<double>(channels)));
        REQUIRE(std::ranges::all_of(whole.sums, [](float rest) { return is_close(rest, 0, 1e-3); }));
    });
}

TEST_CASE("the nearest few come in order") {
    for_each_target_and_shape([](std::size_t channels, std::uint32_t centres) {
        const Problem problem(channels, centres, 1);
        std::vector<double> all;
        for (std::size_t centre = 0; centre < centres; ++centre) {
            if (Problem::is_used(centre)) all.push_back(problem.distance(problem.rows[0], centre));
        }
        std::ranges::sort(all);
        std::array<Match, 4> matches{};
        REQUIRE(nearest_few(problem.table, problem.rows[0], matches) == std::min(all.size(), matches.size()));
        for (std::size_t i = 0; i < std::min(all.size(), matches.size()); ++i) {
            CHECK(matches[i].distance == Approx(all[i]).epsilon(1e-4).margin(1e-6));
            CHECK(problem.distance(problem.rows[0], matches[i].index) == Approx(all[i]).epsilon(1e-4).margin(1e-6));
        }
    });
}

}  // namespace
}  // namespace ambit::kernels
