#include "ambit/alarm.hpp"

#include "kernels/levels.hpp"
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
        norm_.place(samples, [&](const signal::Norm::Placed& tile, std::size_t position) {
            judges ? judge(tile, start + position) : note_states(start + position, tile.rows.count);
            if (teaches) teach(tile, learned + position);
        });
    }

private:
    void judge(const signal::Norm::Placed& tile, std::size_t position) {
        for (std::size_t done = 0; done < tile.rows.count;) {
            const kernels::LevelRule rule{pace, absent_pace, least_square, thresholds_.ceiling,
                                          alarm_.is_on_ ? thresholds_.end : thresholds_.start};
            const std::size_t steady =
                kernels::follow_levels(tile.rows.slice(done, tile.rows.count - done), tile.slots + done,
                                       norm_.centroids(), norm_.gains(), rule, alarm_.is_on_, alarm_.levels_.data());
            note_states(position + done, steady);
            done += steady;
            if (done == tile.rows.count) return;
            alarm_.is_on_ = !alarm_.is_on_;
            if (alarm_.is_on_) blame();
            if (alarm_.listener_ != nullptr) alarm_.listener_->on_alarm(alarm_, position + done);
            note_states(position + done++, 1);
        }
    }

    void note_states(std::size_t position, std::size_t count) {
        if (!states_.empty()) std::ranges::fill(states_.subspan(position, count), alarm_.is_on_ ? 1 : 0);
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

    /// `number` is the model's for the first sample.
    void teach(const signal::Norm::Placed& tile, std::uint64_t number) {
        auto phase = static_cast<std::uint32_t>(stride_ != 1 ? number % later_stride : 0);
        for (std::size_t i = 0; i < tile.rows.count; ++i, phase = phase + 1 == stride_ ? 0 : phase + 1) {
            if (phase != 0 && alarm_.previous_context_ == no_context) continue;
            const ContextId context = tile.rows.weight(i) > 0 ? norm_.context_of(tile, i) : no_context;
            const bool follows =
                std::exchange(alarm_.previous_context_, no_context) == context && context != no_context;
            if (follows) norm_.note_step(alarm_.previous_.data(), tile.rows[i], stride_);
            if (phase != 0) continue;
            alarm_.previous_context_ = context;
            if (!follows) std::copy_n(tile.rows[i], alarm_.previous_.size(), alarm_.previous_.begin());
        }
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
    return Alarm(memory, channels);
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
        const bool is_known =
            stream::Sentry::is_known(model.tally()) || model.baseline()->is_commissioned() || model.is_frozen();
        pass.take(part, start, /*judges=*/is_known, /*teaches=*/true);
    });
}

}  // namespace ambit
