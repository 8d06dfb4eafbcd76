#include "signal/norm.hpp"

#include <cmath>

#include "stream/engine.hpp"

namespace ambit {
namespace signal {
namespace {

/// In usual spreads beyond the first. The recent mean square of Gaussian noise stays below it for billions of samples.
constexpr float start_excess = 1.6F;
constexpr float end_excess = 1.05F;
constexpr float ceiling_ratio = 1.8F;

/// A context of so many samples borrows half its variances from all contexts together.
constexpr double borrowing_samples = 32;
/// A channel that has never moved may still differ in its last bits.
constexpr double least_relative_spread = 1e-6;
constexpr double least_spread = 1e-18;

constexpr double least_pairs = 16;
/// A channel that moves slowly stays at an extreme for longer than an alarm averages. Twice its deviation covers that.
constexpr double slow_allowance = 4;
/// And until it has been seen for some thousands of its own correlation times, its variance understates its range.
constexpr double correlation_times_needed = 4000;
/// A context that spans two levels looks like a slow wander too, and must not deafen the alarm.
constexpr double widest_wander = 100;

constexpr double polled_points = 15;

float squared(float value) { return value * value; }

}  // namespace

Thresholds::Thresholds(float sensitivity)
    : start(squared(1 + start_excess / sensitivity)),
      end(squared(1 + end_excess / sensitivity)),
      ceiling(squared(ceiling_ratio) * start) {}

Norm::Norm(stream::Learner& learner, const detail::BaselineMemory& memory)
    : learner_(learner),
      config_(detail::baseline_config(learner.config())),
      contexts_(memory.codebook, config_),
      drafts_(memory.drafts),
      gains_(memory.gains),
      steps_(memory.steps),
      pairs_(memory.pairs) {}

void Norm::note_step(float* last, const float* values, std::uint32_t weight) {
    for (std::size_t c = 0; c < config_.channels; ++c) {
        const double step = static_cast<double>(values[c]) - last[c];
        last[c] = std::isnan(values[c]) ? last[c] : values[c];
        steps_[c] += std::isnan(step) ? 0 : weight * step * step;
        pairs_[c] += std::isnan(step) ? 0 : weight;
    }
}

/// What a channel's variance is multiplied by, for how alike its consecutive values are.
double Norm::wander_of(std::size_t channel, double variance) const {
    const double pairs = pairs_[channel];
    if (pairs < least_pairs || variance == 0) return 1;
    // This is (1 + r) / (1 - r) for a lag-1 autocorrelation of r: the samples that it takes to forget a value.
    const double memory = std::clamp(4 * variance * pairs / std::max(steps_[channel], 1e-300) - 1, 1.0, pairs);
    const double brief = std::min(memory, slow_allowance);
    return std::min(brief + correlation_times_needed * (memory - brief) / pairs, widest_wander);
}

void Norm::derive_gains(std::uint32_t first, std::uint32_t end) {
    const stream::Ledger& ledger = learner_.engine().ledger();
    for (std::size_t c = 0; c < config_.channels; ++c) {
        const auto samples_in = [&](Slot slot) {
            return ledger.records[slot].support * ledger.coverages[slot][c] / ledger.unit_weight();
        };
        double samples = 0;
        double pooled = 0;
        ledger.for_each_live([&](Slot slot) {
            samples += samples_in(slot);
            pooled += samples_in(slot) * ledger.variances[slot][c];
        });
        pooled = samples > 0 ? pooled / samples : 0;
        const double wander = wander_of(c, pooled);
        const float scale = learner_.engine().codebook().channel_scales[c];
        const bool is_ignored = std::isinf(scale);
        // A wandering channel has less say in which context is nearest, or others would be blamed for its moves. The
        // contexts that are kept also keep their borders, unless the channel had no say in them.
        float& own_scale = contexts_.channel_scales[c];
        if (first == 0 || own_scale == 0 || std::isinf(own_scale))
            own_scale = std::max(scale, scale != 0 ? static_cast<float>(std::sqrt(pooled * wander)) : 0);
        for (std::uint32_t own = first; own < end; ++own) {
            const Slot slot = drafts_[own].node;
            const double known = samples_in(slot) / borrowing_samples;
            const double variance = std::lerp(ledger.variances[slot][c], pooled, 1 / (1 + known * known));
            const double least = std::max(least_relative_spread * std::abs(ledger.means[slot][c]), least_spread);
            gains_[own][c] = is_ignored ? 0 : static_cast<float>(1 / std::max(least, std::sqrt(variance * wander)));
        }
    }
}

template <class IsWanted>
void Norm::copy_contexts(std::uint32_t kept, IsWanted is_wanted) {
    const stream::Assigner& plain = learner_.engine().codebook();
    std::ranges::copy(contexts_.contexts().first(kept), drafts_.begin());
    std::uint32_t count = kept;
    for (const Context& context : plain.contexts()) {
        if (!is_wanted(context)) continue;
        // Fuzzy and error-trained centroids are not the means, which the variances are about.
        std::ranges::transform(learner_.engine().ledger().means[context.slot], contexts_.centroids[count].begin(),
                               [](double mean) { return static_cast<float>(mean); });
        drafts_[count] = {context.id,  0, contexts_.centroids[count], count, context.radius, context.outlier_distance,
                          context.slot};
        ++count;
    }
    derive_gains(kept, count);
    contexts_.copy(drafts_.first(count), contexts_.channel_scales);
    contexts_.version = plain.version;
}

void Norm::refresh() {
    if (!is_commissioned_ && contexts_.version != learner_.engine().codebook().version)
        copy_contexts(0, [](const Context&) { return true; });
}

void Norm::survey(const Samples& table) {
    refresh();
    // A row of the table may have been copied to a place that the next one takes.
    const std::span<float> previous = contexts_.deviations;
    ContextId context = no_context;
    place(table, [&](const Placed& tile, std::size_t /*position*/) {
        for (std::size_t i = 0; i < tile.rows.count; ++i) {
            const ContextId last = std::exchange(context, context_of(tile, i));
            if (context == last && context != no_context) {
                note_step(previous.data(), tile.rows[i], 1);
            } else {
                std::copy_n(tile.rows[i], previous.size(), previous.begin());
            }
        }
    });
    std::ranges::fill(previous, 0.0F);
    decommission();
}

Status Norm::commission() {
    if (learner_.codebook().contexts().empty()) return Status::not_ready;
    decommission();
    is_commissioned_ = true;
    return Status::ok;
}

void Norm::decommission() {
    is_commissioned_ = false;
    copy_contexts(0, [](const Context&) { return true; });
}

Status Norm::take_over(const Baseline& other) {
    const Norm& from = static_cast<const Norm&>(other);
    if (!from.is_commissioned_) return Status::not_commissioned;
    const Config& own = learner_.config();
    const Config& theirs = from.learner_.config();
    if (own.channels != theirs.channels || own.window() != theirs.window() ||
        (own.metric == cosine) != (theirs.metric == cosine))
        return Status::incompatible_model;
    const std::span<const Context> healthy = from.contexts_.contexts();
    if (healthy.size() > config_.contexts) return Status::no_room_to_accept;
    if (&from == this) return Status::ok;
    contexts_.copy(healthy, from.contexts_.channel_scales);
    std::ranges::copy(from.gains_.first(healthy.size()), gains_[0].begin());
    std::ranges::copy(from.steps_, steps_.begin());
    std::ranges::copy(from.pairs_, pairs_.begin());
    is_commissioned_ = true;
    return Status::ok;
}

bool Norm::is_part_of(const Context& plain, ContextId id) const {
    const stream::Assigner& codebook = learner_.codebook();
    return (learner_.config().is_plain() ? plain.id : codebook.assignment(codebook.read(plain.centroid.data())).id) ==
           id;
}

Status Norm::accept(ContextId id) {
    if (std::ranges::count(learner_.codebook().contexts(), id, &Context::id) == 0) return Status::unknown_context;
    if (!is_commissioned_) return Status::not_commissioned;
    const auto is_part = [&](const Context& plain) { return is_part_of(plain, id); };
    const std::size_t kept = contexts_.contexts().size();
    if (kept + std::ranges::count_if(learner_.engine().codebook().contexts(), is_part) > config_.contexts)
        return Status::no_room_to_accept;
    copy_contexts(static_cast<std::uint32_t>(kept), is_part);
    return Status::ok;
}

bool Norm::is_far_out(const float* row) const {
    const Slot nearest = contexts_.nearest(row);
    const float start = Thresholds(learner_.config().signal->sensitivity).start;
    for (std::size_t c = 0; c < config_.channels; ++c) {
        if (squared((row[c] - contexts_.centroids[nearest][c]) * gains_[nearest][c]) > start) return true;
    }
    return false;
}

/// By a poll of its sketch points. Its centroid would not do: that of two healthy contexts merged lies in neither.
bool Norm::is_alarming(ContextId id) const {
    if (!is_commissioned_) return false;
    const stream::Sketch& sketch = learner_.engine().sketch();
    double verdict = 0;
    for (const Context& plain : learner_.engine().codebook().contexts()) {
        if (!is_part_of(plain, id)) continue;
        const double share = sketch.weight_of(plain.slot) / polled_points;
        double unpolled = share / 2;
        for (const std::uint32_t point : sketch.members(plain.slot)) {
            unpolled += sketch.weights[point];
            if (unpolled < share) continue;
            const double votes = unpolled - std::fmod(unpolled, share);
            verdict += is_far_out(sketch.points[point].data()) ? votes : -votes;
            unpolled -= votes;
        }
    }
    return verdict > 0;
}

void Norm::transfer(batch::Archive& archive) {
    std::uint32_t is_commissioned = is_commissioned_ ? 1 : 0;
    archive.bounded(is_commissioned, 1);
    if (archive.is_loading()) is_commissioned_ = is_commissioned != 0;
    contexts_.transfer(archive);
    archive(gains_.first(contexts_.contexts().size()), steps_, pairs_);
}

bool Norm::is_sound() const {
    const auto is_moderate = [](double size) { return size >= 0 && size <= 1e100; };
    const std::span<const Context> contexts = contexts_.contexts();
    return contexts_.is_sound() &&
           (contexts.empty() ? !is_commissioned_ : contexts.back().slot + 1 == contexts.size()) &&
           std::ranges::all_of(gains_.first(contexts.size()), is_moderate) &&
           std::ranges::all_of(steps_, is_moderate) && std::ranges::all_of(pairs_, is_moderate);
}

static_assert(sizeof(Norm) <= detail::BaselineMemory::object_bytes);
static_assert(std::is_trivially_destructible_v<Norm>);

}  // namespace signal

constinit const stream::SentryFactory stream::baseline_factory{
    [](Learner& learner, std::span<std::byte> block) -> Sentry* {
        detail::Arena arena(block.data());
        const detail::BaselineMemory memory(arena, detail::baseline_config(learner.config()));
        return new (memory.object.data()) signal::Norm(learner, memory);
    }};

}  // namespace ambit
