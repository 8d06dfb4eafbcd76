// The four-group experiment of Heo and Kim, "A New Clustering Method for Minimum Classification Error" (2014).
//
// Four groups lie in a row, two of each class. Fuzzy c-means cuts the third in two, which leaves both clusters mixed
// where it is hard to tell. WCD-FC keeps it whole, beside groups that a classifier can easily part it from.

#include <ambit/ambit.hpp>
#include <cstdio>
#include <random>

constexpr std::size_t group_size = 50;

static void report(const char* name, const ambit::Config& config, const ambit::Samples& table) {
    const auto fitted = ambit::fit(config, table, {.keeps_memberships = true});
    const ambit::Slot left = fitted->model.assign(std::array{0.0F, 0.0F})->slot;

    int on_left = 0;
    for (std::size_t i = 2 * group_size; i < 3 * group_size; ++i)
        on_left += fitted->memberships[2 * i + left] > 0.5F ? 1 : 0;

    const auto contexts = fitted->model.codebook().contexts();
    std::printf("%-7s %9.2f %8.2f %8.2f %8d to %d\n", name, fitted->objective, contexts[left].centroid[0],
                contexts[1 - left].centroid[0], std::max(on_left, 50 - on_left), std::min(on_left, 50 - on_left));
}

int main() {
    std::mt19937 random(1);
    std::normal_distribution<float> noise(0, 0.3F);
    std::vector<float> values;
    std::vector<std::string_view> labels;
    for (const float x : {0.0F, 2.0F, 4.0F, 7.25F}) {
        for (std::size_t i = 0; i < group_size; ++i) values.insert(values.end(), {x + noise(random), noise(random)});
        labels.insert(labels.end(), group_size, x < 3 ? "first" : "second");
    }
    const auto table = ambit::Samples::packed(values, 2).labelled(labels);

    std::puts("method  objective   centres along x   third group");
    ambit::Config config{.channels = 2,
                         .contexts = 2,
                         .algorithm = ambit::fuzzy,
                         .fuzziness = 2,
                         .scaling = ambit::Scaling::none,
                         .fusion = ambit::FusionConfig{}};
    report("FCM", config, table);
    config.algorithm = ambit::wcd;
    config.wcd = {.alpha = 16, .beta = 16, .s1 = 2, .s2 = 0.05F};
    report("WCD-FC", config, table);
}
