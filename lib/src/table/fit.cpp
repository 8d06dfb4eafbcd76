#include "ambit/fit.hpp"

#include <map>

#include "stream/model_access.hpp"
#include "stream/overlay.hpp"
#include "stream/rows_of.hpp"
#include "stream/scales.hpp"

namespace ambit {
namespace {

using batch::Work;
using Start = FitOptions::Start;

constexpr std::uint32_t default_restarts = 10;
/// The model's scales leave remote glitches out, which it can tell only from the contexts. So it may solve again.
constexpr int most_rounds = 3;
/// The restarts before a swap search: how many, on how many points and how many for each cluster, and for how long.
constexpr std::uint32_t warming_restarts = 16;
constexpr std::uint32_t warming_points = 512;
constexpr std::uint32_t warming_points_per_cluster = 64;
constexpr std::uint32_t warming_iterations = 15;
/// They are judged on this many times as many points.
constexpr std::uint32_t judging_factor = 64;

const batch::Method& method_of(const Config& config) {
    if (config.algorithm == geodesic) return batch::geodesic_method;
    if (config.linkage == Linkage::medoid || (config.linkage == Linkage::centre && config.metric == jaccard))
        return batch::medoid_method;
    if (config.linkage != Linkage::centre) return batch::linkage_method;
    if (!config.metric.has_means()) return batch::median_method;
    if (config.algorithm.recipe != nullptr) return config.algorithm.recipe->method();
    return config.algorithm.is_fuzzy() ? batch::fuzzy_method : batch::kmeans_method;
}

bool is_seeded(const FitOptions& options) {
    return options.start == Start::plus_plus || options.start == Start::random_samples;
}

Status check(const Config& config, const Samples& table, const FitOptions& options) {
    if (const Status status = validate(config); status != Status::ok) return status;
    if (table.channels != config.channels || !table.is_consistent() || table.count > UINT32_MAX)
        return Status::wrong_shape;
    if (!config.fusion && !(table.labels.empty() && table.score_columns.empty())) return Status::no_classifiers;
    const bool takes_centres = method_of(config).starts_from_search() && (config.algorithm != wcd || config.wcd);
    const bool is_whole =
        options.start == Start::given
            ? config.contexts != 0 && options.centres.size() == std::size_t{config.contexts} * config.channels &&
                  std::ranges::all_of(options.centres, [](float value) { return std::abs(value) <= magnitude_limit; })
            : options.centres.empty();
    const bool is_ok = is_whole && options.max_iterations != 0 &&
                       (takes_centres || (options.start == Start::swap_search && options.restarts == 0)) &&
                       (options.start != Start::given || options.restarts == 0) &&
                       (!is_seeded(options) || config.channels <= input_limit);
    return is_ok ? Status::ok : Status::bad_start;
}

/// The rows that count.
struct GoodRows {
    std::vector<std::uint32_t> numbers;
    bool have_gaps = false;
};

GoodRows good_rows(const Config& config, const Samples& table, const batch::Space& space) {
    GoodRows good;
    good.numbers.reserve(table.count);
    const bool takes_any = !config.metric.is_binary() && config.metric != cosine;
    std::vector<float> copy(table.channels);
    stream::for_rows_of(table, [&](const kernels::Rows& rows, std::size_t position) {
        for (std::size_t i = 0; i < rows.count; ++i) {
            const std::span<const float> row(rows[i], table.channels);
            std::uint32_t usable = 0;
            for (const float value : row) usable += std::abs(value) <= magnitude_limit ? 1 : 0;
            if (usable != row.size() || !takes_any) {
                const std::size_t gaps = std::ranges::count_if(row, [](float value) { return std::isnan(value); });
                std::ranges::copy(row, copy.begin());
                if (usable == 0 || usable + gaps != row.size() || !space.prepare(copy)) continue;
            }
            if (!stream::has_weight(rows.weight(i))) continue;
            good.numbers.push_back(static_cast<std::uint32_t>(position + i));
            good.have_gaps |= usable != row.size();
        }
    });
    return good;
}

struct JobMemory {
    JobMemory(detail::Arena& arena, const Config& config, std::size_t size)
        : work(arena, config, size), tracker(arena, detail::Shape(config), size) {}

    detail::WorkMemory work;
    detail::TrackerMemory tracker;
};

/// A solver on the good rows of a table.
class Job {
public:
    Job(const Config& config, const Samples& table, const FitOptions& options, const JobMemory& memory)
        : table_(table),
          work_(memory.work, config),
          tracker_(memory.tracker, options.workers),
          solver_(work_, method_of(config)),
          good_(good_rows(config, table, work_.space)) {
        work_.bench.tracker = &tracker_;
        if (config.is_plain() && config.algorithm == kmeans) work_.tracker = &tracker_;
        // So that any first few are a fair sample. Lloyd's passes from given centres take no sample, and ART depends on
        // the order.
        if (config.algorithm == art || (work_.tracker != nullptr && options.start == Start::given)) return;
        batch::Random random{config.seed};
        for (std::size_t left = rows().size(); left > 1; --left)
            std::swap(good_.numbers[left - 1], good_.numbers[random.below(left)]);
    }

    const Work& work() const { return work_; }
    std::span<const std::uint32_t> rows() const { return good_.numbers; }
    bool has_gaps() const { return good_.have_gaps; }

    /// Missing values are taken from the nearest centroid of `guide`.
    void load(const stream::Assigner& guide, std::span<const float> scales) {
        std::map<std::string_view, std::uint16_t> classes;
        const std::size_t most_classes = work_.config.algorithm.needs_labels() ? work_.config.fusion->classes : 0;
        for (std::size_t i = 0; i < rows().size(); ++i) {
            const std::span<float> row = work_.values[i];
            table_.copy_row(rows()[i], row.data());
            if (work_.config.metric == cosine) work_.space.prepare(row);
            if (has_gaps()) guide.complete(row);
            work_.weights[i] = table_.weight(rows()[i]);
            work_.classes[i] = batch::no_label;
            if (table_.labels.empty() || table_.labels[rows()[i]].empty()) continue;
            const std::string_view label = table_.labels[rows()[i]];
            if (classes.size() < most_classes) classes.emplace(label, classes.size());
            if (const auto known = classes.find(label); known != classes.end()) work_.classes[i] = known->second;
        }
        work_.load(static_cast<std::uint32_t>(rows().size()), scales);
        work_.boosts[0] = 1;
        // Counting the clusters goes by their samples. With a given number, only the error counts.
        work_.strata[0] = {work_.config.contexts == 0 ? static_cast<float>(1 / batch::established_samples) : 0, 0};
    }

    void solve(const FitOptions& options, Fitted& fitted) {
        work_.warm_count = static_cast<std::uint32_t>(options.centres.size() / work_.channels());
        for (std::uint32_t index = 0; index < work_.warm_count; ++index)
            work_.space.apply(&options.centres[index * work_.channels()], work_.warm_centres[index].data());
        const bool warms_up = options.start == Start::swap_search && work_.config.contexts != 0 &&
                              &method_of(work_.config) == &batch::kmeans_method && work_.channels() <= input_limit;
        if (warms_up) warm_up();
        solver_.start({static_cast<batch::Start>(options.start),
                       is_seeded(options) && options.restarts == 0 ? default_restarts : options.restarts,
                       options.max_iterations, batch::table_effort(work_.config.capacity())});
        // The search has started from them, so they need no attempt of their own.
        if (warms_up) work_.warm_count = 0;
        fitted.path.clear();
        if (options.keeps_memberships && work_.config.algorithm == wcd)
            strengths_.resize(rows().size() * work_.config.capacity());
        work_.kept_strengths = strengths_;
        while (solver_.is_busy()) {
            step();
            if (options.keeps_path && (solver_.is_final() || !solver_.is_busy())) fitted.path.push_back(centroids());
        }
        const bool is_halved = work_.clustering.reports_cosine() && work_.config.linkage == Linkage::centre;
        fitted.objective = work_.objective * work_.unit_weight * (is_halved ? 0.5 : 1);
        fitted.iterations = work_.iteration;
        fitted.has_converged = solver_.has_converged();
        fitted.wcd = work_.constants;
    }

    /// Over those of the model, where the solver has its own. The clusters that have samples fill the slots in order.
    void write_memberships(std::span<float> memberships) const {
        const std::size_t width = work_.config.capacity();
        for (std::size_t i = 0; i < strengths_.size() / width; ++i) {
            float* to = &memberships[rows()[i] * width];
            for (std::uint32_t index = 0; index < work_.clustering.count; ++index) {
                if (work_.masses[index] > 0)
                    *to++ = std::pow(strengths_[i * width + index], 1 / work_.config.fuzziness);
            }
        }
    }

    std::vector<float> centroids() const {
        std::vector<float> all(work_.clustering.count * work_.channels());
        for (std::uint32_t index = 0; index < work_.clustering.count; ++index)
            work_.space.restore(work_.clustering.centres[index].data(), &all[index * work_.channels()]);
        return all;
    }

private:
    void step() {
        // Enough for a whole pass of the swap search.
        batch::Budget budget = 4 * batch::Budget{work_.size} + 4096;
        solver_.step(budget);
    }

    /// A few minima are out of the reach of single swaps, so the search goes on from the best of some restarts. Each
    /// runs on a sample, and is judged on a much larger one.
    void warm_up() {
        const batch::Method& method = batch::kmeans_method;
        work_.wanted = work_.config.contexts;
        const std::uint32_t sample = std::max(warming_points, warming_points_per_cluster * work_.wanted);
        double least = std::numeric_limits<double>::infinity();
        for (std::uint32_t restart = 0; restart < warming_restarts; ++restart) {
            work_.in_use = std::min(sample, work_.size);
            work_.seed(false);
            method.begin(work_, false);
            for (work_.iteration = 0; work_.iteration < warming_iterations && !method.iterate(work_);)
                ++work_.iteration;
            work_.in_use = std::min(judging_factor * sample, work_.size);
            work_.follow();
            if (!(work_.objective < least)) continue;
            least = work_.objective;
            work_.warm_count = work_.clustering.count;
            std::ranges::copy(work_.clustering.centres.first(work_.warm_count), work_.warm_centres.data());
        }
    }

    const Samples& table_;
    Work work_;
    batch::Tracker tracker_;
    batch::Solver solver_;
    GoodRows good_;
    std::vector<float> strengths_;
};

/// Gives a plain model the solution, as if it had learned the table and found just that.
void fit_plain(Job& job, const Samples& table, const FitOptions& options, Fitted& fitted) {
    const Config config = job.work().config;
    const auto fresh_engine = [&]() -> stream::Engine& { return ModelAccess::reset(fitted.model).engine(); };
    std::vector<std::uint16_t> owners(table.count, batch::no_label);
    std::vector<float> distances(table.count);
    stream::Engine& engine = fresh_engine();
    std::span<const float> scales = engine.codebook().channel_scales;
    std::vector<float> row(config.channels, 1);
    if (job.has_gaps()) {
        engine.learn(table, {}, 0);
        engine.settle();
    } else if (config.scaling == Scaling::standard) {
        // One context of all rows has their scales.
        for (const std::uint32_t number : job.rows()) owners[number] = 0;
        table.copy_row(job.rows().front(), row.data());
        engine.install(table, {row, false, owners, distances, false});
    } else {
        scales = config.scaling == Scaling::given ? config.scales : row;
    }
    for (int round = 0; round < most_rounds; ++round) {
        job.load(engine.codebook(), scales);
        job.solve(options, fitted);
        for (std::size_t i = 0; i < job.rows().size(); ++i) {
            owners[job.rows()[i]] = job.work().owners[i];
            distances[job.rows()[i]] = job.work().costs[i];
        }
        const std::vector<float> centres = job.centroids();
        const stream::Solution solution{centres, options.start == Start::given, owners, distances, job.has_gaps()};
        engine.sketch_table(table, solution, fresh_engine().install(table, solution));
        scales = engine.codebook().channel_scales;
        const auto is_alike = [](float a, float b) { return a == b || std::abs(a - b) <= 1e-3F * a; };
        if (std::ranges::equal(scales, job.work().scales, is_alike)) return;
    }
}

void fit_overlay(Job& job, const Samples& table, const FitOptions& options, Fitted& fitted) {
    auto& overlay = static_cast<stream::Overlay&>(ModelAccess::learner(fitted.model));
    overlay.absorb(table);
    const stream::Assigner& guide = overlay.engine().codebook();
    job.load(guide, guide.channel_scales);
    job.solve(options, fitted);
    overlay.adopt(job.work());
}

}  // namespace

Result<Fitted> fit(const Config& config, const Samples& table, const FitOptions& options) {
    if (const Status status = check(config, table, options); status != Status::ok) return status;
    Result<Model> model = ModelAccess::create(config);
    if (!model) return model.error();
    const std::size_t size = detail::bytes_of<JobMemory>(config, table.count);
    const detail::Buffer buffer = detail::allocate(size);
    if (buffer == nullptr) return Status::out_of_memory;
    std::fill_n(buffer.get(), size, std::byte{});

    const Samples bare{table.values, table.count, table.channels, table.stride, table.channel_stride, table.weights};
    detail::Arena arena(buffer.get());
    Job job(config, table, options, {arena, config, table.count});
    if (job.rows().empty()) return Status::not_ready;
    Fitted fitted{*std::move(model)};
    config.is_plain() ? fit_plain(job, bare, options, fitted) : fit_overlay(job, bare, options, fitted);

    if (options.keeps_memberships) {
        fitted.memberships.resize(table.count * config.capacity());
        static_cast<void>(fitted.model.assign(bare, {.memberships = fitted.memberships}));
        job.write_memberships(fitted.memberships);
    }
    if (Fusion* fusion = fitted.model.fusion()) {
        const Status status = fusion->fit(table);
        if (status != Status::ok && status != Status::bad_label) return status;
    }
    if (stream::Sentry* sentry = ModelAccess::learner(fitted.model).audience().sentry) sentry->survey(bare);
    return fitted;
}

}  // namespace ambit
