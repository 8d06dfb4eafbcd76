#pragma once

#include "ambit/baseline.hpp"
#include "ambit/samples.hpp"
#include "batch/archive.hpp"

namespace ambit::stream {

class Learner;

/// The baseline, as a model sees it: something that looks at the contexts now and then, and is stored with them.
class Sentry : public Baseline {
public:
    /// How many more samples a model that has had so many takes before the next `refresh`.
    static constexpr std::uint64_t samples_to_refresh(std::uint64_t samples) {
        return samples < longest_period ? 32 - samples % 32 : longest_period - samples % longest_period;
    }
    static constexpr std::uint64_t longest_period = 256;

    /// Whether a baseline that still learns has seen enough to judge by.
    static constexpr bool is_known(const Tally& tally) { return tally.accepted >= longest_period; }
    /// How many more samples it takes before the next `refresh`, or before it can become known.
    static constexpr std::size_t samples_to_change(const Tally& tally) {
        const std::uint64_t to_known = is_known(tally) ? longest_period : longest_period - tally.accepted;
        return static_cast<std::size_t>(std::min(to_known, samples_to_refresh(tally.accepted + tally.rejected)));
    }

    /// Copies the contexts, unless it is commissioned.
    virtual void refresh() = 0;
    /// Learns from a table that the model was fitted to, taking its rows to be in order.
    virtual void survey(const Samples& table) = 0;

    virtual void transfer(batch::Archive& archive) = 0;
    virtual bool is_sound() const = 0;

protected:
    ~Sentry() = default;
};

/// Only a `SignalConfig` points at it, so a program without one links no baseline.
struct SentryFactory {
    /// In a zeroed block for a `BaselineMemory`.
    Sentry* (*create)(Learner& learner, std::span<std::byte> block);
};

}  // namespace ambit::stream
