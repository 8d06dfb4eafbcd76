// The path of a sample through an overlay, and the timetable of its solver.

#include "stream/overlay.hpp"

#include <new>

#include "stream/rows_of.hpp"
#include "stream/warm_up.hpp"

namespace ambit::stream {
namespace {

using batch::Start;

/// While a solver runs, each sample gives it this many scans. A first few samples give more, to have contexts soon.
constexpr batch::Budget scans_per_sample = 1024;
constexpr batch::Budget early_scans_per_sample = 8192;
/// No solver starts, but for a birth, while it has used more than this and a scan for each sample.
constexpr batch::Budget full_allowance = 8'000'000;
/// The contexts are adjusted when the weight has grown by this share, and searched for when it has doubled.
constexpr double refreshing_growth = 0.125;
/// After a birth they are searched for when the newborn has had this many samples, then whenever it is four times as
/// old.
constexpr std::uint64_t first_look = 16;
constexpr std::uint64_t last_look = 4096;
/// To the solver, a regime that is too light or idle to defend itself weighs this share of an even stratum.
constexpr double sheltered_share = 0.5;
/// So that ids do not change for nothing.
constexpr float loyalty = 0.01F;
constexpr std::uint32_t live_iterations = 50;
constexpr std::uint32_t thorough_iterations = 300;

}  // namespace

static_assert(sizeof(Overlay) <= detail::OverlayMemory::overlay_bytes);
static_assert(std::is_trivially_destructible_v<Overlay>);

Learner* Overlay::create(const Config& config, std::byte* block, const batch::Method* method) {
    detail::Arena arena(block);
    const detail::OverlayMemory memory(arena, config);
    return new (memory.overlay.data()) Overlay(config, memory, method);
}

Overlay::Overlay(const Config& config, const detail::OverlayMemory& memory, const batch::Method* method)
    : config_(config),
      substrate_(*Engine::create(detail::substrate_of(config), memory.substrate.data())),
      geometry_(memory.geometry, config_),
      codebook_(memory.codebook, config_, &geometry_),
      reservoir_(memory.reservoir, substrate_.codebook(), ~config.seed),
      work_(memory.work, config_),
      succession_(memory.succession),
      allowance_(full_allowance) {
    if (method != nullptr) solver_.emplace(work_, *method);
    substrate_.audience().listener = this;
    codebook_.copy({}, substrate_.codebook().channel_scales);
}

void Overlay::learn(const Samples& samples, const Assignments& results, std::size_t start) {
    if (!solver_) {
        tally_ += codebook_.assign(samples, results, start);
        return;
    }
    for_rows_of(samples, [&](const kernels::Rows& rows, std::size_t position) {
        for (std::size_t done = 0; done < rows.count;) {
            const std::size_t count = std::min(kernels::tile_rows, rows.count - done);
            done += learn_tile(rows.slice(done, count), samples.slice(position + done, count), results,
                               start + position + done);
        }
    });
}

std::size_t Overlay::learn_tile(const kernels::Rows& rows, const Samples& samples, const Assignments& results,
                                std::size_t position) {
    std::array<Slot, kernels::tile_rows> slots;
    std::array<float, kernels::tile_rows> distances;
    distances.fill(std::nanf(""));
    if (!codebook_.contexts().empty()) codebook_.match(rows, slots.data(), distances.data());
    const std::uint64_t version = codebook_.version;
    std::size_t done = 0;
    for (; done < rows.count && codebook_.version == version; ++done) {
        Samples sample = samples.slice(done, 1);
        sample.values = rows[done];
        const std::uint64_t steps = steps_;
        Assignment found;
        if (ingest(sample)) {
            if (codebook_.contexts().empty()) solve_first();
            found = codebook_.assignment(std::isnan(distances[done])
                                             ? codebook_.read(rows[done])
                                             : Reading{.slot = slots[done], .distance = distances[done]});
            ++tally_.accepted;
            tally_.outliers += found.outlier ? 1 : 0;
        } else {
            ++tally_.rejected;
        }
        codebook_.report(rows[done], found, results, position + done);
        if (steps_ != steps) do_duties();
    }
    return done;
}

Result<Assignment> Overlay::learn_one(const float* row, float weight, std::span<float> memberships) {
    Assignment found;
    std::uint8_t outlier = 0;
    const std::uint64_t rejected = tally_.rejected;
    learn({.values = row, .count = 1, .channels = config_.channels, .weights = {&weight, 1}},
          {{&found.id, 1}, {&found.slot, 1}, {&found.distance, 1}, {&found.novelty, 1}, {&outlier, 1}, memberships}, 0);
    found.outlier = outlier != 0;
    if (found.id != no_context) return found;
    if (tally_.rejected == rejected) return Status::not_ready;
    return is_weight(weight) ? Status::bad_sample : Status::bad_weight;
}

bool Overlay::ingest(const Samples& sample) {
    std::array<float, input_limit> values;
    const std::span<float> row(values.data(), config_.channels);
    std::copy_n(sample.values, row.size(), row.begin());
    if (std::ranges::any_of(row, [](float value) { return std::abs(value) > magnitude_limit; }) ||
        !geometry_.prepare(row))
        return false;

    const std::uint64_t rejected = substrate_.tally().rejected;
    Slot slot = no_slot;
    std::uint8_t is_outlier = 0;
    substrate_.learn(Samples::packed(row, row.size()).weighted(sample.weights).timed(sample.times),
                     {.slots = {&slot, 1}, .outliers = {&is_outlier, 1}}, 0);
    if (substrate_.tally().rejected != rejected) return false;
    const float weight = sample.weight(0);
    if (!has_weight(weight)) return true;
    ++steps_;
    fresh_weight_ += weight;
    unsearched_weight_ += weight;
    if (is_outlier == 0 && solver_)
        reservoir_.offer(row.data(), weight, slot, substrate_.ledger().records[slot].weight);
    return true;
}

void Overlay::solve_first() {
    if (reservoir_.size() == 0) return;
    start_solving(Start::everything, false);
    solve(std::numeric_limits<batch::Budget>::max());
}

void Overlay::absorb(const Samples& table) {
    for_rows_of(table, [&](const kernels::Rows& rows, std::size_t position) {
        for (std::size_t i = 0; i < rows.count; ++i) {
            Samples sample = table.slice(position + i, 1);
            sample.values = rows[i];
            ++(ingest(sample) ? tally_.accepted : tally_.rejected);
        }
    });
    substrate_.end_batch();
    searched_weight_ = solved_weight_ = total_weight();
    fresh_weight_ = unsearched_weight_ = 0;
    look_at_ = 0;
}

void Overlay::on_event(const Event& event) {
    // Searches beneath split and merge strata, but only a birth or an expiry changes what there is.
    const bool is_expiry = event.kind == Event::Kind::retired && config_.expiry != 0;
    if (event.kind != Event::Kind::born && !is_expiry) return;
    disturbed_at_ = steps_;
    if (look_at_ == 0 || look_at_ > steps_ + first_look) look_at_ = steps_ + first_look;
}

void Overlay::do_duties() {
    allowance_ = std::min(full_allowance, allowance_ + 1);
    const bool must_look = look_at_ != 0 && steps_ >= look_at_;
    // A long search gives way to a new regime.
    if (!solver_->is_busy() || (must_look && solver_->start() == Start::everything)) {
        const bool is_early = steps_ <= 2 * warm_up_samples;
        if (!must_look && (allowance_ <= 0 || fresh_weight_ < refreshing_growth * solved_weight_)) return;
        const std::uint64_t age = steps_ - disturbed_at_;
        if (must_look)
            look_at_ = age < last_look && allowance_ > 0 ? disturbed_at_ + 4 * std::max(age, first_look / 2) : 0;
        start_solving(must_look || is_early                    ? Start::search
                      : unsearched_weight_ >= searched_weight_ ? Start::everything
                                                               : Start::refresh,
                      false);
    }
    credit_ += steps_ <= 2 * warm_up_samples ? early_scans_per_sample : scans_per_sample;
    if (credit_ > 0) solve(credit_);
}

void Overlay::start_solving(Start start, bool is_thorough) {
    solver_->cancel();
    substrate_.end_batch();
    solved_weight_ = total_weight();
    fresh_weight_ = 0;
    if (start == Start::everything) {
        searched_weight_ = solved_weight_;
        unsearched_weight_ = 0;
    }
    reservoir_.renew();
    if (reservoir_.size() == 0) return;
    load_work();
    credit_ = -4 * batch::Budget{reservoir_.size()};
    solver_->start({.start = start,
                    .iterations = is_thorough ? thorough_iterations : live_iterations,
                    .effort = is_thorough ? batch::thorough_effort(config_.capacity()) : batch::live_effort,
                    .loyalty = loyalty});
}

void Overlay::load_work() {
    const Assigner& strata = substrate_.codebook();
    const std::span<const Context> contexts = codebook_.contexts();
    const bool is_map = config_.algorithm.kind == Algorithm::Kind::som;
    std::ranges::fill(work_.boosts, 1.0F);
    for (const Context& stratum : strata.contexts()) {
        const double least = sheltered_share * solved_weight_ / static_cast<double>(strata.contexts().size());
        if (stratum.weight < least && substrate_.is_sheltered(stratum.slot))
            work_.boosts[stratum.slot] = kernels::saturated(least / stratum.weight);
    }
    for (std::uint32_t i = 0; i < reservoir_.size(); ++i) {
        const std::span<const float> row = reservoir_.rows[i];
        const std::span<const float> stand_ins = strata.centroids[reservoir_.owners[i]];
        std::ranges::transform(row, stand_ins, work_.values[i].begin(),
                               [](float value, float stand_in) { return std::isnan(value) ? stand_in : value; });
        work_.weights[i] = kernels::saturated(double{reservoir_.weights[i]} * work_.boosts[reservoir_.owners[i]]);
        work_.classes[i] = reservoir_.classes[i];
        work_.point_strata[i] = reservoir_.owners[i];
    }
    const kernels::Rows rows{work_.values.data(), reservoir_.size(), config_.channels};
    for (std::size_t first = 0; first < rows.count && !contexts.empty(); first += kernels::tile_rows) {
        std::array<std::uint32_t, kernels::tile_rows> indices;
        const std::size_t count = std::min(kernels::tile_rows, rows.count - first);
        geometry_.match(rows.slice(first, count), indices.data(), &work_.costs[first]);
        std::copy_n(indices.begin(), count, &work_.warm_owners[first]);
    }
    if (contexts.empty()) std::ranges::fill(work_.warm_owners, batch::no_label);
    work_.load(reservoir_.size(), strata.channel_scales);

    // To the search each point counts as one sample, whatever its weight, so that an idle regime stands its ground.
    for (Slot slot = 0; slot < reservoir_.counts.size(); ++slot) {
        const double weight = double{reservoir_.usual_weights[slot]} * work_.boosts[slot] / work_.unit_weight;
        work_.strata[slot] = {reservoir_.counts[slot] != 0
                                  ? static_cast<float>(1 / (batch::established_samples * std::max(weight, 1e-20)))
                                  : 0,
                              0};
    }
    work_.warm_count = static_cast<std::uint32_t>(contexts.size());
    for (std::uint32_t index = 0; index < work_.warm_count; ++index)
        work_.space.apply(contexts[index].centroid.data(),
                          work_.warm_centres[is_map ? contexts[index].node : index].data());
}

void Overlay::solve(batch::Budget budget) {
    if (!solver_->is_busy()) return;
    const batch::Budget given = budget;
    while (budget > 0 && solver_->is_busy()) solver_->step(budget);
    allowance_ = std::max(allowance_ - (given - budget), -full_allowance);
    credit_ = std::min<batch::Budget>(budget, 0);
    if (!solver_->is_busy()) adopt(work_);
}

void Overlay::settle() {
    if (!solver_ || reservoir_.size() == 0) return;
    substrate_.settle();
    const batch::Budget allowance = allowance_;
    start_solving(Start::everything, true);
    solve(std::numeric_limits<batch::Budget>::max());
    allowance_ = allowance;
}

void Overlay::skip_past(ContextId id, std::uint64_t version) {
    last_id_ = std::max(last_id_, id);
    if (version <= codebook_.version) return;
    codebook_.version = version;
    if (!codebook_.contexts().empty()) publish();
}

void Overlay::merge(const Learner& other_learner, std::span<const std::uint16_t> classes,
                    std::span<ContextId> new_ids) {
    const auto& other = static_cast<const Overlay&>(other_learner);
    substrate_.merge(other.substrate_, {}, {});
    reservoir_.merge(other.reservoir_, classes);
    steps_ += other.steps_;
    tally_ += other.tally_;
    settle();
    std::ranges::fill(new_ids, no_context);
    for (const Context& context : new_ids.empty() ? std::span<const Context>() : other.codebook_.contexts())
        new_ids[context.slot] = codebook_.assignment(codebook_.read(context.centroid.data())).id;
}

void Overlay::transfer(Section section, Archive& archive) {
    if (section != Section::overlay) return substrate_.transfer(section, archive);
    archive(tally_.accepted, tally_.rejected, tally_.outliers, reorganisations_, last_id_, steps_, disturbed_at_,
            look_at_, solved_weight_, fresh_weight_, searched_weight_, unsearched_weight_, credit_, allowance_);
    codebook_.transfer(archive);
    geometry_.transfer(archive);
    reservoir_.transfer(archive);
    if (solver_) solver_->transfer(archive);
}

bool Overlay::finish_loading() { return substrate_.finish_loading() && is_sound(); }

bool Overlay::is_sound() const {
    const std::span<const Context> contexts = codebook_.contexts();
    const bool is_map = config_.algorithm.kind == Algorithm::Kind::som;
    const auto is_known = [&](const Context& context) {
        return context.id <= last_id_ && (!is_map || context.node < contexts.size());
    };
    const auto is_budget = [](batch::Budget budget) {
        return budget >= -1000 * full_allowance && budget <= full_allowance;
    };
    const bool has_strata = !substrate_.codebook().contexts().empty();
    return substrate_.is_sound() && geometry_.is_sound() && geometry_.clustering.count == contexts.size() &&
           codebook_.is_sound() && std::ranges::all_of(contexts, is_known) && is_budget(credit_) &&
           is_budget(allowance_) && (has_strata || reservoir_.size() == 0) &&
           reservoir_.is_sound(config_.fusion ? config_.fusion->classes : 0) && (!solver_ || solver_->is_sound());
}

constinit const Recipe kmeans_recipe{Overlay::create, []() -> const batch::Method& { return batch::kmeans_method; }};
constinit const Recipe fuzzy_recipe{Overlay::create, []() -> const batch::Method& { return batch::fuzzy_method; }};
constinit const Recipe noise_recipe{Overlay::create, []() -> const batch::Method& { return batch::noise_method; }};
constinit const Recipe gk_recipe{Overlay::create, []() -> const batch::Method& { return batch::gk_method; }};
constinit const Recipe som_recipe{Overlay::create, []() -> const batch::Method& { return batch::som_method; }};
constinit const Recipe art_recipe{Overlay::create, []() -> const batch::Method& { return batch::art_method; }};
constinit const Recipe supervised_recipe{Overlay::create,
                                         []() -> const batch::Method& { return batch::supervised_method; }};
constinit const Recipe wcd_recipe{Overlay::create, []() -> const batch::Method& { return batch::wcd_method; }};
constinit const Recipe table_recipe{Overlay::create, nullptr};

}  // namespace ambit::stream
