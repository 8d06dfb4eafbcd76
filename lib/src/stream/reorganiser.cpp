#include "stream/reorganiser.hpp"

namespace ambit::stream {
namespace {

using Job = batch::Workbench::Job;

/// The live contexts stay unless a search saves this share of their error. On a thinned sketch, less is chance.
constexpr double least_adopted_gain = 0.003;

}  // namespace

Reorganiser::Outcome Reorganiser::search_thoroughly(double now) {
    std::optional<batch::Tracker> tracker;
    if (detail::has_vectors) {
        detail::Arena arena(tracker_block_);
        const detail::Shape shape(codebook_.config());
        bench_.tracker = &tracker.emplace(detail::TrackerMemory(arena, shape, shape.points), nullptr);
    }
    is_thorough_ = true;
    start(now);
    const Outcome outcome = step(std::numeric_limits<batch::Budget>::max());
    is_thorough_ = false;
    bench_.tracker = nullptr;
    return outcome;
}

void Reorganiser::start(double now) {
    contexts_.renew_stand_ins();

    const Ledger& ledger = contexts_.ledger;
    ledger.for_each_live([&](Slot slot) {
        const double weight = ledger.records[slot].weight;
        contexts_.sketch.calibrate(slot, weight);
        const double blur = kernels::scaled_total(contexts_.sketch.blurs[slot], codebook_.gains());
        const bool is_sheltered = contexts_.is_sheltered(slot, idle_since(codebook_.config(), now), codebook_.gains());
        const double standing = is_sheltered ? 2 * batch::sheltered_support : std::min(contexts_.standing(slot), 1e12);
        strata_[slot] = {kernels::saturated(standing / weight),
                         kernels::saturated(std::min(blur / weight, ledger.spread(slot, codebook_.gains())))};
    });
    std::ranges::fill(contexts_.sketch.labels, batch::no_label);

    bench_.begin(codebook_.gains());
    load_live(bench_.trial);

    const Config& config = codebook_.config();
    if (config.contexts != 0) {
        phase_ = Phase::swapping;
        swaps_.start(bench_, config.contexts, effort());
    } else {
        phase_ = Phase::refining;

        batch::Effort refining = effort();
        refining.patience = 1;
        swaps_.start(bench_, batch::Census::finest_count(config.max_contexts, samples()), refining);
    }
}

Reorganiser::Outcome Reorganiser::step(batch::Budget budget) {
    while (budget > 0) {
        if (bench_.is_busy()) {
            bench_.work(points(), budget);
        } else if (const Outcome outcome = advance(--budget); outcome != Outcome::unfinished) {
            phase_ = Phase::idle;
            return outcome;
        }
    }
    return Outcome::unfinished;
}

Reorganiser::Outcome Reorganiser::advance(batch::Budget& budget) {
    const auto present = static_cast<std::uint32_t>(codebook_.contexts().size());
    switch (phase_) {
        case Phase::refining:
            if (swaps_.advance(bench_, points(), budget)) break;
            phase_ = Phase::counting;
            census_.start(bench_, present, samples());
            break;
        case Phase::counting:
            if (census_.advance(bench_, points(), budget)) break;
            phase_ = Phase::swapping;
            start_swaps_after_census(present);
            break;
        case Phase::swapping:
            if (swaps_.advance(bench_, points(), budget)) break;
            phase_ = Phase::softening;
            if (bench_.is_fuzzy()) bench_.order(Job::fuzzy, effort().passes);
            break;
        case Phase::softening:
            phase_ = Phase::judging;
            load_live(bench_.best);
            bench_.order(bench_.is_fuzzy() ? Job::fuzzy_duel : Job::duel);
            break;
        default:
            return verdict();
    }
    return Outcome::unfinished;
}

void Reorganiser::start_swaps_after_census(std::uint32_t present) {
    const std::uint32_t count = bench_.trial.count();
    // Going on from the live contexts keeps more of their ids.
    if (count == present || (count > present && !is_thorough_)) load_live(bench_.trial);
    swaps_.start(bench_, count, effort());
}

Reorganiser::Outcome Reorganiser::verdict() {
    const bool is_better = bench_.trial.count() != bench_.best.count() || bench_.gain() > least_adopted_gain;
    if (!is_better || bench_.trial.count() > contexts_.ledger.capacity()) return Outcome::keep;
    bench_.label_newcomers(points());
    return Outcome::adopt;
}

std::optional<batch::Pair> Reorganiser::cheapest_contexts(bool spare_those_apart) {
    cancel();
    bench_.begin(codebook_.gains());
    load_live(bench_.trial);
    const auto pair = bench_.cheapest_pair_now(spare_those_apart ? batch::surviving_radii : kernels::infinity);
    if (!pair) return std::nullopt;
    return {{codebook_.contexts()[pair->first].slot, codebook_.contexts()[pair->second].slot, pair->cost}};
}

batch::PointSet Reorganiser::points() const {
    const Sketch& sketch = contexts_.sketch;
    return {sketch.rows(), sketch.owners, strata_, sketch.labels.first(sketch.size())};
}

void Reorganiser::load_live(batch::Partition& partition) const {
    partition.clear();
    for (const Context& context : codebook_.contexts()) {
        batch::Cluster cluster{};
        cluster.weight = context.weight;
        cluster.error = context.weight * contexts_.ledger.spread(context.slot, codebook_.gains());
        cluster.support = kernels::saturated(contexts_.standing(context.slot));
        partition.add(context.centroid, cluster);
    }
}

double Reorganiser::samples() const {
    return std::max(1.0, contexts_.ledger.total(&ContextRecord::weight) / contexts_.ledger.unit_weight());
}

batch::Effort Reorganiser::effort() const {
    return is_thorough_ ? batch::thorough_effort(codebook_.config().capacity()) : batch::live_effort;
}

void Reorganiser::transfer(Archive& archive) {
    archive(phase_);
    bench_.transfer_setup(archive);
    if (!is_searching()) return;
    swaps_.transfer(archive);
    if (phase_ == Phase::counting) census_.transfer(archive);
    bench_.transfer_progress(archive);
    archive(points().labels);
    contexts_.ledger.for_each_live([&](Slot slot) { archive(strata_[slot].support, strata_[slot].blur); });
}

bool Reorganiser::is_sound() const {
    if (!std::ranges::all_of(bench_.metric(), is_size)) return false;
    if (!is_searching()) return true;
    bool sound = phase_ <= Phase::judging && contexts_.ledger.count() != 0 && bench_.is_sound();
    contexts_.ledger.for_each_live(
        [&](Slot slot) { sound = sound && is_size(strata_[slot].support) && is_size(strata_[slot].blur); });
    return sound;
}

}  // namespace ambit::stream
