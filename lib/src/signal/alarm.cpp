#include "ambit/alarm.hpp"

#include <cmath>

#include "signal/norm.hpp"
#include "stream/model_access.hpp"

namespace ambit {
namespace {

/// The share of each sample in the recent mean square.
constexpr float pace = 1.0F / 16;
/// That of a missing value, which counts as healthy. A channel that is seldom sampled can still alarm, and one that has
/// died does not alarm for ever.
constexpr float absent_pace = pace / 256;
/// Keeps the level of a channel that never moves from becoming denormal, which is slow.
constexpr float least_square = 1e-6F;

/// After so many, only one pair of samples in 17 teaches the baseline, which is faster. A prime follows no signal's
/// period.
constexpr std::uint64_t closely_watched_samples = 32 * stream::Sentry::longest_period;
constexpr std::uint32_t later_stride = 17;

}  // namespace

/// The work of one call.
class Alarm::Pass {
public:
    Pass(Alarm& alarm, const Model& model, std::span<std::uint8_t> states)
        : alarm_(alarm),
          model_(model),
          norm_(static_cast<signal::Norm&>(*ModelAccess::learner(model).audience().sentry)),
          thresholds_(model.config().signal->sensitivity),
          states_(states) {}

    /// `start` is the place of the first sample in the caller's block.
    void take(const Samples& samples, std::size_t start, bool judges, bool teaches) {
        teaches = teaches && norm_.is_learning();
        const std::uint64_t learned = model_.tally().accepted + model_.tally().rejected;
        stride_ = learned < closely_watched_samples ? 1 : later_stride;
        norm_.place(samples, [&](const signal::Norm::Placed& sample, std::size_t position) {
            if (judges && sample.centroid != nullptr) judge(sample, start + position);
            if (teaches) teach(sample, samples.weight(position) > 0, learned + position);
            if (!states_.empty()) states_[start + position] = alarm_.is_on_ ? 1 : 0;
        });
    }

private:
    void judge(const signal::Norm::Placed& sample, std::size_t position) {
        const std::span<float> levels = alarm_.levels_;
        const float limit = alarm_.is_on_ ? thresholds_.end : thresholds_.start;
        const float ceiling = thresholds_.ceiling;
        std::uint32_t beyond = 0;
        for (std::size_t c = 0; c < levels.size(); ++c) {
            const float spreads = (sample.values[c] - sample.centroid[c]) * sample.gains[c];
            // In this order a missing value gives the least.
            const float square = std::min(std::max(least_square, spreads * spreads), ceiling);
            levels[c] += (std::isnan(spreads) ? absent_pace : pace) * (square - levels[c]);
            beyond += levels[c] > limit ? 1 : 0;
        }
        if ((beyond != 0) == alarm_.is_on_) return;
        alarm_.is_on_ = beyond != 0;
        if (alarm_.is_on_) blame();
        if (alarm_.listener_ != nullptr) alarm_.listener_->on_alarm(alarm_, position);
    }

    void blame() {
        const std::span<const float> levels = alarm_.levels_;
        for (alarm_.blamed_count_ = 0; alarm_.blamed_count_ < alarm_.blamed_.size(); ++alarm_.blamed_count_) {
            std::uint32_t& worst = alarm_.blamed_[alarm_.blamed_count_];
            float highest = 0;
            for (std::uint32_t c = 0; c < levels.size(); ++c) {
                if (levels[c] <= highest || std::ranges::count(alarm_.blamed(), c) != 0) continue;
                highest = levels[c];
                worst = c;
            }
            if (highest <= thresholds_.end) return;
        }
    }

    void teach(const signal::Norm::Placed& sample, bool has_weight, std::uint64_t number) {
        const ContextId context = has_weight ? sample.context : no_context;
        const bool follows = std::exchange(alarm_.previous_context_, no_context) == context && context != no_context;
        if (follows) norm_.note_step(alarm_.previous_.data(), sample.values, stride_);
        if (stride_ != 1 && number % later_stride != 0) return;
        alarm_.previous_context_ = context;
        if (!follows) std::copy_n(sample.values, alarm_.previous_.size(), alarm_.previous_.begin());
    }

    Alarm& alarm_;
    const Model& model_;
    signal::Norm& norm_;
    signal::Thresholds thresholds_;
    std::span<std::uint8_t> states_;
    std::uint32_t stride_ = 1;
};

Result<Alarm> Alarm::create(std::uint32_t channels, std::span<std::byte> buffer) {
    if (channels == 0 || channels > channel_limit) return Status::bad_channels;
    if (const Status status = detail::check_buffer(buffer, required_bytes(channels)); status != Status::ok)
        return status;
    const std::span<float> memory = detail::Arena(buffer.data()).take<float>(required_bytes(channels) / sizeof(float));
    std::ranges::fill(memory, 1.0F);
    return Alarm(memory);
}

Result<Alarm> Alarm::create(std::uint32_t channels) {
    return detail::create_owning(channels, required_bytes(std::min(channels, channel_limit)), &Alarm::owned_);
}

Status Alarm::check(const Model& model, const Samples& samples, std::span<std::uint8_t> states) const {
    if (model.baseline() == nullptr) return Status::no_baseline;
    const bool fits = samples.channels == levels_.size() && samples.channels == model.config().channels &&
                      samples.is_consistent() && (states.empty() || states.size() == samples.count);
    return fits ? Status::ok : Status::wrong_shape;
}

Status Alarm::judge(const Model& model, const Samples& samples, std::span<std::uint8_t> states) {
    if (const Status status = check(model, samples, states); status != Status::ok) return status;
    Pass(*this, model, states).take(samples, 0, /*judges=*/true, /*teaches=*/false);
    return Status::ok;
}

Result<Tally> Alarm::learn(Model& model, const Samples& samples, const Assignments& results,
                           std::span<std::uint8_t> states) {
    if (const Status status = check(model, samples, states); status != Status::ok) return status;
    Pass pass(*this, model, states);
    // Each part is judged by a baseline that has not seen it, however the samples are cut into calls.
    return ModelAccess::learn_in_parts(model, samples, results, [&](const Samples& part, std::size_t start) {
        const bool is_known = model.tally().accepted >= stream::Sentry::longest_period ||
                              model.baseline()->is_commissioned() || model.is_frozen();
        pass.take(part, start, /*judges=*/is_known, /*teaches=*/true);
    });
}

}  // namespace ambit
