#pragma once

#include <array>

#include "ambit/model.hpp"

namespace ambit {

/// One source's alarm. It measures each channel against its usual spread in the nearest context of the model's
/// `Baseline`. It starts when some channel has stayed far out for about five samples, and ends when all have stayed
/// near for some dozens. After `create` nothing allocates.
class Alarm {
public:
    /// Hears of each start and end, from inside `judge` and `learn`.
    class Listener {
    public:
        /// `position` is the place in the block of the sample that brought it about.
        virtual void on_alarm(const Alarm& alarm, std::size_t position) = 0;

    protected:
        ~Listener() = default;
    };

    /// The exact size of its buffer, for a model of so many channels.
    static constexpr std::size_t required_bytes(std::uint32_t channels) {
        return sizeof(float) * (std::size_t{2} * channels + detail::spare_floats);
    }

    /// As `Model::create`. Fails with `bad_channels`, or for want of memory.
    static Result<Alarm> create(std::uint32_t channels);
    static Result<Alarm> create(std::uint32_t channels, std::span<std::byte> buffer);

    /// Takes the source's next samples. `states` is empty, or gets 1 for each sample at which the alarm is on. Fails
    /// with `no_baseline` or `wrong_shape`.
    Status judge(const Model& model, const Samples& samples, std::span<std::uint8_t> states = {});
    /// Judges each sample, and then has the model learn it. Use it in the place of `Model::learn`, whose failures it
    /// shares: only here does the baseline learn which channels wander, since that takes one source's samples in order.
    /// Unless the model is commissioned or frozen, its first 256 samples raise no alarm.
    Result<Tally> learn(Model& model, const Samples& samples, const Assignments& results = {},
                        std::span<std::uint8_t> states = {});

    bool is_on() const { return is_on_; }
    /// Up to three channels that were most to blame for the last start, the worst first.
    std::span<const std::uint32_t> blamed() const { return std::span(blamed_).first(blamed_count_); }
    /// Borrows `listener` until the next call; null stops the calls.
    void set_listener(Listener* listener) { listener_ = listener; }

private:
    class Pass;

    Alarm(std::span<float> memory, std::uint32_t channels)
        : levels_(memory.first(channels)), previous_(memory.last(channels)) {}
    Status check(const Model& model, const Samples& samples, std::span<std::uint8_t> states) const;

    /// Each channel's recent mean square, in usual spreads. Spare floats follow.
    std::span<float> levels_;
    /// The last sample, and its context; `no_context` if it was an outlier.
    std::span<float> previous_;
    ContextId previous_context_ = no_context;
    detail::Buffer owned_;
    Listener* listener_ = nullptr;
    std::array<std::uint32_t, 3> blamed_{};
    std::uint8_t blamed_count_ = 0;
    bool is_on_ = false;
};

}  // namespace ambit
