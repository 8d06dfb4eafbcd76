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
constexpr std::uint32_t long_table = 65536;
constexpr std::uint32_t warming_iterations = 40;
constexpr batch::Effort table_effort{
    .passes = 100, .patience = 90, .centres_per_move = 3, .swaps = 1000, .least_gain = 2e-5F};

const batch::Method& method_of(const Config& config) {
    if (config.algorithm == geodesic) return batch::geodesic_method;
    if (config.linkage == Linkage::medoid || (config.linkage == Linkage::centre && config.metric == jaccard))
        return batch::medoid_method;
    if (config.linkage != Linkage::centre) return batch::linkage_method;
    if (!config.metric.has_means()) return batch::median_method;
    if (config.algorithm.recipe != nullptr) return config.algorithm.recipe->method();
    return config.algorithm.is_fuzzy() ? batch::fuzzy_method : batch::kmeans_method;
}

Status check(const Config& config, const Samples& table, const FitOptions& options) {
    if (const Status status = validate(config); status != Status::ok) return status;
    if (table.channels != config.channels || !table.is_consistent() || table.count > UINT32_MAX)
        return Status::wrong_shape;
    if (!config.fusion && !(table.labels.empty() && table.score_columns.empty())) return Status::no_classifiers;
    const bool takes_centres = method_of(config).starts_from_search() && (config.algorithm != wcd || config.wcd);
    const bool is_seeded = options.start == Start::plus_plus || options.start == Start::random_samples;
    const bool is_whole =
        options.start == Start::given
            ? config.contexts != 0 && options.centres.size() == std::size_t{config.contexts} * config.channels &&
                  std::ranges::all_of(options.centres, [](float value) { return std::abs(value) <= magnitude_limit; })
            : options.centres.empty();
    const bool is_ok = is_whole && options.max_iterations != 0 &&
                       (takes_centres || (options.start == Start::swap_search && options.restarts == 0)) &&
                       (options.start != Start::given || options.restarts == 0) &&
                       (!is_seeded || config.channels <= input_limit);
    return is_ok ? Status::ok : Status::bad_start;
}

/// The rows that count. Unless the method depends on their order, they are shuffled, so that any first few are a fair
/// sample.
std::vector<std::uint32_t> good_rows(const Config& config, const Samples& table, const batch::Space& space) {
    std::vector<std::uint32_t> good;
    std::vector<float> row(table.channels);
    for (std::uint32_t i = 0; i < table.count; ++i) {
        table.copy_row(i, row.data());
        const bool is_valid =
            std::ranges::none_of(row, [](float value) { return std::abs(value) > magnitude_limit; }) &&
            !std::ranges::all_of(row, [](float value) { return std::isnan(value); }) && space.prepare(row);
        if (is_valid && stream::has_weight(table.weight(i))) good.push_back(i);
    }
    batch::Random random{config.seed};
    for (std::size_t left = good.size(); left > 1 && config.algorithm != art; --left)
        std::swap(good[left - 1], good[random.below(left)]);
    return good;
}

/// A solver with its memory, on the good rows of a table.
class Job {
public:
    Job(const Config& config, const Samples& table, std::byte* buffer)
        : table_(table),
          work_(memory_in(buffer, config, table.count), config),
          solver_(work_, method_of(config)),
          rows_(good_rows(config, table, work_.space)) {}

    static detail::WorkMemory memory_in(std::byte* buffer, const Config& config, std::size_t size) {
        detail::Arena arena(buffer);
        return {arena, config, size};
    }

    const Work& work() const { return work_; }
    std::span<const std::uint32_t> rows() const { return rows_; }

    bool has_gaps() const {
        std::vector<float> row(table_.channels);
        return std::ranges::any_of(rows_, [&](std::uint32_t i) {
            table_.copy_row(i, row.data());
            return std::ranges::any_of(row, [](float value) { return std::isnan(value); });
        });
    }

    /// Missing values are taken from the nearest centroid of `guide`.
    void load(const stream::Assigner& guide, std::span<const float> scales) {
        std::map<std::string_view, std::uint16_t> classes;
        const std::size_t most_classes = work_.config.algorithm.needs_labels() ? work_.config.fusion->classes : 0;
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            const std::span<float> row = work_.values[i];
            table_.copy_row(rows_[i], row.data());
            work_.space.prepare(row);
            guide.complete(row);
            work_.weights[i] = table_.weight(rows_[i]);
            const std::string_view label = table_.labels.empty() ? "" : table_.labels[rows_[i]];
            if (!label.empty() && classes.size() < most_classes) classes.emplace(label, classes.size());
            const auto known = classes.find(label);
            work_.classes[i] = known != classes.end() ? known->second : batch::no_label;
        }
        work_.load(static_cast<std::uint32_t>(rows_.size()), scales);
        work_.boosts[0] = 1;
        // Counting the clusters goes by their samples. With a given number, only the error counts.
        work_.strata[0] = {work_.config.contexts == 0 ? static_cast<float>(1 / batch::established_samples) : 0, 0};
    }

    void solve(const FitOptions& options, Fitted& fitted) {
        work_.warm_count = static_cast<std::uint32_t>(options.centres.size() / work_.channels());
        for (std::uint32_t index = 0; index < work_.warm_count; ++index)
            work_.space.apply(&options.centres[index * work_.channels()], work_.warm_centres[index].data());
        if (options.start == Start::swap_search && &method_of(work_.config) == &batch::kmeans_method) warm_up(options);
        const bool is_seeded = options.start == Start::plus_plus || options.start == Start::random_samples;
        solver_.start({static_cast<batch::Start>(options.start),
                       is_seeded && options.restarts == 0 ? default_restarts : options.restarts, options.max_iterations,
                       table_effort});
        fitted.path.clear();
        if (options.keeps_memberships && work_.config.algorithm == wcd)
            strengths_.resize(rows_.size() * work_.config.capacity());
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
            float* to = &memberships[rows_[i] * width];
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

    /// A few minima are out of the reach of single swaps. Unless a table is long, restarts are cheap enough to look for
    /// those first, and the search goes on from their best.
    void warm_up(const FitOptions& options) {
        if (work_.config.contexts == 0 || work_.size > long_table || work_.channels() > input_limit) return;
        solver_.start(
            {batch::Start::plus_plus, default_restarts, std::min(options.max_iterations, warming_iterations)});
        while (solver_.is_busy()) step();
        work_.warm_count = work_.clustering.count;
        std::ranges::copy(work_.clustering.centres.first(work_.warm_count), work_.warm_centres.data());
        std::ranges::copy(work_.owners, work_.warm_owners.begin());
    }

    const Samples& table_;
    Work work_;
    batch::Solver solver_;
    std::vector<std::uint32_t> rows_;
    std::vector<float> strengths_;
};

/// Gives a plain model the solution, as if it had learned the table and found just that.
void fit_plain(Job& job, const Samples& table, const FitOptions& options, Fitted& fitted) {
    const Config config = job.work().config;
    const auto fresh_engine = [&]() -> stream::Engine& { return ModelAccess::reset(fitted.model).engine(); };
    std::vector<std::uint16_t> owners(table.count, batch::no_label);
    for (const std::uint32_t row : job.rows()) owners[row] = 0;
    stream::Engine& engine = fresh_engine();
    if (job.has_gaps()) {
        engine.learn(table, {}, 0);
        engine.settle();
    } else {
        // One context of all rows has their scales.
        engine.install(table, owners, std::vector<float>(config.channels), false);
    }
    const std::span<const float> scales = engine.codebook().channel_scales;
    for (int round = 0; round < most_rounds; ++round) {
        job.load(engine.codebook(), scales);
        job.solve(options, fitted);
        for (std::size_t i = 0; i < job.rows().size(); ++i) owners[job.rows()[i]] = job.work().owners[i];
        fresh_engine().install(table, owners, job.centroids(), true, options.start == Start::given);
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
    const std::size_t size = detail::bytes_of<detail::WorkMemory>(config, table.count);
    const detail::Buffer buffer = detail::allocate(size);
    if (buffer == nullptr) return Status::out_of_memory;
    std::fill_n(buffer.get(), size, std::byte{});

    const Samples bare{table.values, table.count, table.channels, table.stride, table.channel_stride, table.weights};
    Job job(config, table, buffer.get());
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
