// What happens between samples: mini-batches end, codebooks are published, and searches get their slices.

#include <numbers>

#include "stream/engine.hpp"
#include "stream/regroup.hpp"
#include "stream/warm_up.hpp"

namespace ambit::stream {
namespace {

/// A mini-batch is at most this share of the samples so far, of the half-life and of the expiry. After a birth it
/// starts small and doubles, so that the newborn finds its place quickly.
constexpr double batch_share = 1.0 / 16;
constexpr double least_batch = 8;
/// Ending a mini-batch costs in proportion to the contexts, so with many it may be larger.
constexpr double largest_batch = 4096;
constexpr double largest_batch_per_context = 128;

/// A running search gets `slice_scans` of work after every `slice_period` samples. A microcontroller has no tiles
/// to keep whole, and cares more about its slowest sample.
constexpr std::uint64_t slice_period = detail::has_vectors ? 8 : 1;
constexpr batch::Budget slice_scans = 256 * slice_period;
constexpr double promising_gain = 0.01;

}  // namespace

void Engine::count_steps(std::size_t steps) {
    steps_ += steps;
    if (!is_stamped_) clock_.count(steps);
}

std::size_t Engine::steps_to_next_duty() const {
    const std::uint64_t to_batch_end = batch_end_ - steps_;
    const std::uint64_t to_slice = slice_period - steps_ % slice_period;
    return static_cast<std::size_t>(reorganiser_.is_searching() ? std::min(to_batch_end, to_slice) : to_batch_end);
}

void Engine::do_duties() {
    if (steps_ == warm_up_samples) {
        pour_batch();
        unlearn_early_spikes(contexts_, holding_);
        publish();
    }
    if (steps_ >= batch_end_) end_batch();
    if (reorganiser_.is_searching() && steps_ % slice_period == 0) {
        schedule_.charge(slice_scans);
        conclude(reorganiser_.step(slice_scans));
    }
}

void Engine::end_batch() {
    if (codebook_.contexts().empty()) return;
    pour_batch();
    Ledger& ledger = contexts_.ledger;
    ledger.for_each_live([&](Slot slot) {
        const double idle_time = clock_.now() - ledger.records[slot].last_active;
        if (config_.expiry == 0 || idle_time < config_.expiry || ledger.count() == 1) return;
        reorganiser_.cancel();
        contexts_.retire(slot);
    });
    publish();
    if (steps_ >= warm_up_samples && !reorganiser_.is_searching() && !contexts_.steering.is_on() &&
        schedule_.is_due(codebook_, reorganiser_.bench().metric())) {
        reorganiser_.start(clock_.now());
    }
}

/// Leaves the ledger ahead of the codebook, so `publish` must follow.
void Engine::pour_batch() {
    Ledger& ledger = contexts_.ledger;
    if (batch_.size() != 0) {
        schedule_.note_batch(batch_.size(), batch_.weight(), batch_.error());
        ledger.count_samples(batch_.size(), batch_.weight());
        ledger.for_each_live([&](Slot slot) {
            if (batch_.weights[slot] > 0) ledger.records[slot].last_active = clock_.now();
            batch_.pour(slot, ledger, slot);
        });
        batch_.clear();
    }
    const double elapsed = clock_.now() - std::exchange(batch_start_time_, clock_.now());
    if (config_.half_life != 0 && elapsed > 0)
        contexts_.fade(std::exp(-std::numbers::ln2 * elapsed / config_.half_life));
}

void Engine::derive() {
    codebook_.derive(contexts_.ledger, contexts_.steering, steps_ < warm_up_samples);
    thinning_.derive(codebook_, codebook_.contexts().size() < config_.contexts);
}

void Engine::publish() {
    contexts_.borrow_missing_means(codebook_.gains());
    derive();
    contexts_.sketch.follow(codebook_.gains());
    double size =
        std::clamp(std::min(batch_share * static_cast<double>(steps_), static_cast<double>(steps_ - disturbed_at_)),
                   least_batch, std::max(largest_batch, largest_batch_per_context * config_.capacity()));
    if (!is_stamped_) size = std::min(size, longest_batch());
    batch_end_ = steps_ + (steps_ < warm_up_samples ? 1 : static_cast<std::uint64_t>(std::max(size, 1.0)));
    ++codebook_.version;
    if (audience().follower != nullptr) audience().follower->follow_codebook();
    show_codebook();
}

double Engine::longest_batch() const {
    double longest = std::numeric_limits<double>::infinity();
    for (const double duration : {config_.half_life, config_.expiry}) {
        if (duration != 0) longest = std::min(longest, batch_share * duration);
    }
    return longest;
}

/// After a birth. A running search does not know the newborn, so it has to start again.
void Engine::disturb() {
    reorganiser_.cancel();
    schedule_.note_change();
    disturbed_at_ = steps_;
    publish();
}

void Engine::conclude(Reorganiser::Outcome outcome) {
    if (outcome == Reorganiser::Outcome::unfinished) return;
    if (outcome == Reorganiser::Outcome::adopt) {
        pour_batch();
        regroup(contexts_, reorganiser_.bench(), batch_, regroup_memory_);
        ++reorganisations_;
        if (audience().follower != nullptr) audience().follower->follow_regrouping();
        publish();
    }
    schedule_.note_search(contexts_.ledger.total(&ContextRecord::weight), codebook_.mean_error());
    if (reorganiser_.bench().gain() > promising_gain) schedule_.note_change();
}

void Engine::settle() {
    if (codebook_.contexts().empty()) return;
    end_batch();
    if (contexts_.steering.is_on()) return;
    conclude(reorganiser_.search_thoroughly(clock_.now()));
}

void Engine::skip_past(ContextId id, std::uint64_t version) {
    contexts_.ledger.skip_ids_to(id);
    if (version <= codebook_.version) return;
    codebook_.version = version;
    end_batch();
}

}  // namespace ambit::stream
