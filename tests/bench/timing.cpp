// Times every method and metric on a tenth of a table and on all of it. Usage: bench_timing [ROWS [PART OF A NAME]]

#include <ambit/ambit.hpp>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>

namespace {

using namespace ambit;

constexpr std::uint32_t channels = 16;
constexpr std::uint32_t groups = 8;

struct Subject {
    std::string_view name;
    Algorithm algorithm = kmeans;
    Metric metric = euclidean;
    Linkage linkage = Linkage::centre;
};

constexpr Subject subjects[] = {{"kmeans"},
                                {"kmeans, mahalanobis", kmeans, mahalanobis},
                                {"kmeans, cosine", kmeans, cosine},
                                {"kmeans, manhattan", kmeans, manhattan},
                                {"kmeans, hamming", kmeans, hamming},
                                {"kmeans, jaccard", kmeans, jaccard},
                                {"medoid", kmeans, euclidean, Linkage::medoid},
                                {"nearest", kmeans, euclidean, Linkage::nearest_member},
                                {"farthest", kmeans, euclidean, Linkage::farthest_member},
                                {"fuzzy", fuzzy},
                                {"noise", noise_cluster},
                                {"gk", gustafson_kessel},
                                {"geodesic", geodesic},
                                {"som", som},
                                {"art", art},
                                {"supervised", supervised},
                                {"wcd", wcd}};

/// Overlapping Gaussians, with a class that depends on the group and on one channel.
struct Table {
    Table(std::size_t rows, bool is_binary) {
        std::mt19937 random(1);
        std::normal_distribution<float> normal;
        std::vector<float> centres(std::size_t{groups} * channels);
        for (float& value : centres) value = normal(random);
        for (std::size_t i = 0; i < rows; ++i) {
            const std::size_t group = random() % groups;
            for (std::size_t c = 0; c < channels; ++c) {
                const float value = centres[group * channels + c] + normal(random);
                values.push_back(is_binary ? static_cast<float>(value > 0) : value);
            }
            labels.emplace_back((values.back() > 0) == (group % 2 == 0) ? "a" : "b");
        }
    }

    std::vector<float> values;
    std::vector<std::string_view> labels;
};

template <class Work>
double seconds_of(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void time(const Subject& subject, std::size_t rows) {
    Config config{.channels = channels,
                  .contexts = subject.algorithm == art ? 0 : groups,
                  .algorithm = subject.algorithm,
                  .metric = subject.metric,
                  .linkage = subject.linkage};
    const Table table(rows, subject.metric.is_binary());
    Samples all = Samples::packed(table.values, channels);
    if (config.algorithm.needs_labels()) {
        config.fusion = FusionConfig{.classes = 2};
        all.labels = table.labels;
    }
    std::optional<Fitted> fitted;
    std::printf("%-22s", subject.name.data());
    for (const std::size_t count : {rows / 10, rows}) {
        const double seconds = seconds_of([&] { fitted = *fit(config, all.slice(0, count)); });
        std::printf("%9.2f (%3u)", seconds, fitted->iterations);
    }
    const double millions = static_cast<double>(rows) / 1e6;
    std::vector<Slot> slots(rows);
    std::printf("%10.2f", seconds_of([&] { static_cast<void>(indices_of(fitted->model, all)); }));
    std::printf("%10.1f",
                millions / seconds_of([&] { static_cast<void>(fitted->model.assign(all, {.slots = slots})); }));
    Result<Model> model = Model::create(config);
    std::printf(model ? "%10.2f" : "         -",
                model ? millions / seconds_of([&] { static_cast<void>(model->learn(all)); }) : 0.0);
    std::vector<std::byte> snapshot;
    std::printf("%10.2f", 1e3 * seconds_of([&] { snapshot = save(fitted->model); }));
    std::printf("%10.2f", 1e3 * seconds_of([&] { static_cast<void>(load(snapshot)); }));
    std::printf(model ? "%10.1f" : "         -", model ? 1e3 * seconds_of([&] { model->merge(fitted->model); }) : 0.0);
    std::printf("%10zu\n", required_bytes(config) / 1024);
    std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
    const std::size_t rows = argc > 1 ? std::stoul(argv[1]) : 1000000;
    std::printf(
        "%zu rows x %u channels, %u contexts. Fit: seconds (iterations). Assign and learn: million samples a second. "
        "Save, load and merge: milliseconds.\n",
        rows, channels, groups);
    std::printf("%-22s%15s%15s%10s%10s%10s%10s%10s%10s%10s\n", "", "fit a tenth", "fit all", "indices", "assign",
                "learn", "save", "load", "merge", "KiB");
    for (const Subject& subject : subjects) {
        if (argc < 3 || subject.name.find(argv[2]) != std::string_view::npos) time(subject, rows);
    }
}
