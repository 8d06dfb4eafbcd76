#include "batch/solver.hpp"

namespace ambit::batch {
namespace {

/// Attempts that are only compared take this many points, and this many for each cluster.
constexpr std::uint32_t trial_points = 4096;
constexpr std::uint32_t trial_points_per_cluster = 16;
constexpr std::uint32_t trial_iterations = 40;
/// So does the swap search, with these numbers. It then goes on briefly with all, for the sake of rare clusters.
constexpr std::uint32_t search_points_at_least = 16384;
constexpr std::uint32_t search_points_per_cluster = 256;
constexpr std::uint32_t patience_with_all = 6;

/// 0 if the clusters are to be counted.
std::uint32_t fixed_count(const Config& config) {
    if (config.algorithm.kind == Algorithm::Kind::art) return config.capacity();
    if (config.algorithm.kind != Algorithm::Kind::som || config.contexts != 0) return config.contexts;
    return config.max_contexts / config.map_columns() * config.map_columns();
}

}  // namespace

void Solver::start(const Plan& plan) {
    plan_ = plan;
    seed_ = scrambled(++work_.random.state);
    searches_ = 0;
    work_.clear_progress();
    work_.start = plan.start;
    work_.wanted = fixed_count(work_.config);
    const bool is_warm = plan.start == Start::given || plan.start == Start::refresh;
    if (is_warm && method_.starts_from_search()) work_.wanted = work_.warm_count;
    phase_ = Phase::choosing;
    if (work_.wanted == 0 || compares_with_search()) start_search();
}

bool Solver::compares_with_search() const {
    return (plan_.start == Start::everything || plan_.start == Start::search) && method_.starts_from_search();
}

PointSet Solver::search_points() const {
    PointSet points = work_.point_set();
    if (!work_.search_weights.empty()) points.rows.weights = work_.search_weights.data();
    return points;
}

void Solver::start_search() {
    Workbench& bench = work_.bench;
    bench.begin(work_.is_live);
    for (std::uint32_t index = 0; index < work_.warm_count; ++index) bench.trial.add(work_.warm_centres[index]);
    if (work_.warm_count == 0) bench.trial.add(work_.values[0]);
    work_.wanted = work_.config.capacity();
    // Counting must see a few points of even a rare cluster.
    const std::uint32_t enough = (work_.config.contexts == 0 ? 4 : 1) *
                                 std::max(search_points_at_least, search_points_per_cluster * work_.wanted);
    // Live contexts are compared with the result, which must then not be fitted to a sample.
    work_.in_use = work_.size > 2 * enough && plan_.loyalty == 0 ? enough : work_.size;
    if (work_.config.contexts != 0) {
        phase_ = Phase::swapping;
        return swaps_.start(bench, work_.wanted, plan_.effort);
    }
    phase_ = Phase::refining;
    Effort effort = plan_.effort;
    effort.patience = 1;
    swaps_.start(bench, Census::finest_count(work_.config.max_contexts, work_.in_use), effort);
}

void Solver::search(Budget& budget) {
    Workbench& bench = work_.bench;
    if (bench.is_busy()) return bench.work(search_points(), budget);
    --budget;
    if (phase_ == Phase::refining) {
        if (swaps_.advance(bench, search_points(), budget)) return;
        phase_ = Phase::counting;
        census_.start(bench, work_.warm_count, work_.in_use);
    } else if (phase_ == Phase::counting) {
        if (census_.advance(bench, search_points(), budget)) return;
        phase_ = Phase::swapping;
        swaps_.start(bench, bench.trial.count(), plan_.effort);
    } else if (!swaps_.advance(bench, search_points(), budget)) {
        if (work_.config.contexts == 0) work_.wanted = bench.trial.count();
        if (std::exchange(work_.in_use, work_.size) != work_.size) {
            Effort effort = plan_.effort;
            effort.patience = patience_with_all;
            return swaps_.start(bench, work_.wanted, effort);
        }
        phase_ = Phase::choosing;
        if (method_.wants_another_search(work_, ++searches_)) start_search();
    }
}

std::optional<std::uint32_t> Solver::attempt_from(std::uint32_t attempt) const {
    const bool has_warm = work_.warm_count != 0 && (work_.warm_count == work_.wanted || !method_.starts_from_search());
    const bool is_seeded = plan_.start == Start::plus_plus || plan_.start == Start::random;
    if (!is_seeded && !compares_with_search()) {
        if (attempt != warm_attempt) return std::nullopt;
        return has_warm ? warm_attempt : first_seeded_attempt;
    }
    if (attempt == warm_attempt && (is_seeded || !has_warm)) ++attempt;
    if (attempt == searched_attempt && is_seeded) ++attempt;
    const bool needs_seeds = plan_.start == Start::everything && std::min(work_.wanted, work_.size) > 1;
    const std::uint32_t seeds = plan_.restarts != 0 ? plan_.restarts : needs_seeds ? method_.seeded_attempts(work_) : 0;
    if (attempt >= first_seeded_attempt + seeds) return std::nullopt;
    return attempt;
}

void Solver::choose(Budget& budget) {
    const std::uint32_t first = *attempt_from(warm_attempt);
    const bool is_only = !attempt_from(first + 1);
    // Restarts that were asked for are the textbook's, on all points.
    if (!is_only && plan_.start == Start::everything) {
        // The lightest cluster that the search has found must show among them.
        const double lightest = std::max(1.0, std::ranges::min(work_.bench.trial.all(), {}, &Cluster::weight).weight);
        const double enough = std::max<double>(trial_points, trial_points_per_cluster / lightest * work_.size);
        work_.in_use = static_cast<std::uint32_t>(std::min<double>(work_.size, enough));
    }
    best_attempt_ = first;
    best_score_ = std::numeric_limits<double>::max();
    phase_ = is_only ? Phase::final : Phase::trying;
    begin_attempt(first, is_only, budget);
}

void Solver::begin_attempt(std::uint32_t attempt, bool is_final, Budget& budget) {
    work_.attempt = attempt;
    work_.iteration = 0;
    work_.random = {scrambled(seed_ + attempt)};
    if (plan_.start == Start::given) {
        work_.start_from(work_.warm_centres, work_.warm_count);
    } else if (attempt == warm_attempt) {
        work_.set_centres(work_.warm_centres, work_.warm_count);
        std::copy_n(work_.warm_owners.begin(), work_.size, work_.owners.begin());
    } else if (attempt == searched_attempt) {
        work_.take_searched();
    } else if (plan_.start == Start::random) {
        work_.seed(true);
    } else {
        method_.seed(work_);
    }
    method_.begin(work_, is_final);
    budget -= 2 * method_.cost_of_pass(work_);
}

void Solver::end_attempt(Budget& budget) {
    const double score = method_.score(work_) * (work_.attempt == warm_attempt ? 1 - plan_.loyalty : 1);
    if (score < best_score_) {
        best_score_ = score;
        best_attempt_ = work_.attempt;
    }
    const std::optional<std::uint32_t> next = attempt_from(work_.attempt + 1);
    if (!next) phase_ = work_.in_use == work_.size ? Phase::final : Phase::repeating;
    begin_attempt(next.value_or(best_attempt_), !next, budget);
}

void Solver::step(Budget& budget) {
    if (is_searching()) return search(budget);
    if (phase_ == Phase::choosing) return choose(budget);
    budget -= method_.cost_of_pass(work_) + 1;
    has_converged_ = method_.iterate(work_);
    const bool is_brief = phase_ == Phase::trying && compares_with_search();
    if (++work_.iteration < (is_brief ? std::min(trial_iterations, plan_.iterations) : plan_.iterations) &&
        !has_converged_)
        return;

    if (phase_ == Phase::trying) return end_attempt(budget);
    if (phase_ == Phase::final) return finish();
    phase_ = Phase::final;
    std::fill(work_.owners.begin() + work_.in_use, work_.owners.begin() + work_.size, no_label);
    work_.in_use = work_.size;
    work_.iteration = 1;
}

void Solver::finish() {
    phase_ = Phase::idle;
    method_.finish(work_);
    if (work_.tracker != nullptr) {
        std::copy_n(work_.tracker->distances.begin(), work_.size, work_.costs.begin());
        return;
    }
    const double objective = work_.objective;
    work_.reassign();
    work_.objective = objective;
    std::ranges::fill(work_.squares, 0.0);
    for (std::uint32_t i = 0; i < work_.size; ++i) {
        const double distance = work_.clustering.distance(work_.values[i].data(), work_.owners[i], work_.costs[i]);
        const bool is_noise = work_.clustering.noise_cost != 0 && work_.costs[i] > work_.clustering.noise_cost;
        if (!is_noise) work_.squares[work_.owners[i]] += work_.weights[i] * distance * distance;
    }
}

void Solver::transfer(Archive& archive) {
    archive(phase_, work_.random.state, work_.chosen_constants.alpha, work_.chosen_constants.beta,
            work_.chosen_constants.s1, work_.chosen_constants.s2);
    work_.bench.transfer_setup(archive);
    if (!is_busy()) return;
    archive(plan_.start, plan_.restarts, plan_.iterations, plan_.loyalty, searches_);
    plan_.effort.transfer(archive);
    archive(seed_);
    if (archive.is_loading()) work_.start = plan_.start;
    work_.transfer(archive);
    if (phase_ > Phase::choosing) archive(best_attempt_, best_score_);
    if (is_searching()) swaps_.transfer(archive);
    if (phase_ == Phase::counting) census_.transfer(archive);
    if (is_searching()) return work_.bench.transfer_progress(archive);
    if (searches_ != 0) work_.bench.trial.transfer(archive);
}

bool Solver::is_sound() const {
    if (!is_busy()) return true;
    const bool has_searched =
        searches_ != 0 && work_.bench.trial.count() != 0 && work_.bench.trial.count() <= work_.config.capacity();
    const bool may_start =
        has_searched || is_searching() || plan_.start == Start::refresh || !method_.starts_from_search();
    return phase_ <= Phase::final &&
           (plan_.start == Start::everything || plan_.start == Start::refresh || plan_.start == Start::search) &&
           plan_.restarts == 0 && may_start && work_.is_sound() && (!is_searching() || work_.bench.is_sound());
}

}  // namespace ambit::batch
