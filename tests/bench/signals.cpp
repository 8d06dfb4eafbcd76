// Alarms on Gaussian regimes, and the cost of windows and alarms.

#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

#include "ambit/ambit.hpp"

namespace {

using namespace ambit;

/// Regimes far apart and of unlike spreads, which take turns.
class Regimes {
public:
    static constexpr std::size_t stay = 1000;

    Regimes(std::uint32_t channels, std::uint32_t count, std::uint32_t seed) : channels_(channels), random_(seed) {
        for (std::uint32_t i = 0; i < channels * count; ++i) {
            centres_.push_back(1000 + 100 * normal_(random_));
            spreads_.push_back(std::exp(0.5F * normal_(random_)));
        }
    }

    /// The next regime's samples, with one channel moved by so many of its deviations.
    Samples next(std::size_t shifted = 0, float deviations = 0) {
        const std::size_t first = turn_++ * channels_ % centres_.size();
        values_.resize(stay * channels_);
        for (std::size_t i = 0; i < values_.size(); ++i) {
            const std::size_t c = i % channels_;
            values_[i] =
                centres_[first + c] + spreads_[first + c] * (normal_(random_) + (c == shifted ? deviations : 0));
        }
        return Samples::packed(values_, channels_);
    }

private:
    std::uint32_t channels_;
    std::mt19937 random_;
    std::normal_distribution<float> normal_;
    std::vector<float> centres_, spreads_, values_;
    std::size_t turn_ = 0;
};

void measure_alarms(std::uint32_t channels, std::uint32_t regimes, std::uint32_t contexts, bool is_commissioned) {
    constexpr std::size_t steady_samples = 10'000'000;
    constexpr std::size_t shifts = 200;
    Regimes stream(channels, regimes, channels + contexts);
    Model model = *Model::create({.channels = channels, .contexts = contexts, .signal = SignalConfig()});
    Alarm alarm = *Alarm::create(channels);
    std::vector<std::uint8_t> states(Regimes::stay);
    // A regime that is new alarms, as it should.
    for (std::uint32_t i = 0; i < 2 * regimes; ++i) static_cast<void>(alarm.learn(model, stream.next()));
    if (is_commissioned) model.baseline()->commission();

    std::size_t alarming = 0;
    for (std::size_t done = 0; done < steady_samples; done += Regimes::stay) {
        static_cast<void>(alarm.learn(model, stream.next(), {}, states));
        alarming += std::ranges::count(states, 1);
    }
    const std::vector<std::byte> healthy = save(model);
    std::ptrdiff_t slowest = 0;
    for (std::size_t shift = 0; shift < shifts; ++shift) {
        Model copy = *load(healthy);
        static_cast<void>(
            Alarm::create(channels)->learn(copy, stream.next(shift % channels, shift % 7 < 3 ? 5 : -5), {}, states));
        slowest = std::max(slowest, std::ranges::find(states, 1) - states.begin() + 1);
    }
    std::printf(
        "%2u channels, %u regimes, k = %2u, %s: %zu of %zu steady samples alarm; %zu shifts of 5 deviations alarm "
        "within %td\n",
        channels, regimes, contexts, is_commissioned ? "commissioned" : "learning    ", alarming, steady_samples,
        shifts, slowest);
}

/// The least of a few rounds.
template <class Work>
double nanoseconds_per_sample(Work work) {
    constexpr int calls = 300;
    double least = 1e300;
    for (int round = 0; round < 7; ++round) {
        const auto start = std::chrono::steady_clock::now();
        for (int call = 0; call < calls; ++call) work();
        least =
            std::min(least, std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
    }
    return least / calls / Regimes::stay;
}

void measure_windows(const char* title, std::uint32_t features, bool is_every_sample) {
    constexpr std::uint32_t channels = 6;
    Regimes stream(channels, 1, 1);
    const Samples samples = stream.next();
    std::printf("ns a sample of 6 channels, %s:", title);
    for (const std::uint32_t length : {16, 128, 1024, 8192, 65536}) {
        Windows windows =
            *Windows::create({channels, {.length = length, .hop = is_every_sample ? 1U : 0U, .features = features}});
        std::printf("  %.0f at %u", nanoseconds_per_sample([&] {
                        for (std::size_t i = 0; i < samples.count; ++i)
                            static_cast<void>(windows.push({samples.values + i * channels, channels}));
                    }),
                    length);
    }
    std::printf("\n");
}

void measure_cost_of_alarm(std::uint32_t channels, std::uint32_t contexts) {
    Regimes stream(channels, contexts, 1);
    Model model = *Model::create({.channels = channels, .contexts = contexts, .signal = SignalConfig()});
    Alarm alarm = *Alarm::create(channels);
    for (int i = 0; i < 1000; ++i) static_cast<void>(alarm.learn(model, stream.next()));
    const Samples samples = stream.next();
    const double alone = nanoseconds_per_sample([&] { static_cast<void>(model.learn(samples)); });
    std::printf("ns a sample at %u x %u: %.1f to learn, %.1f with the alarm\n", channels, contexts, alone,
                nanoseconds_per_sample([&] { static_cast<void>(alarm.learn(model, samples)); }));
}

}  // namespace

int main() {
    for (const bool is_commissioned : {false, true}) {
        measure_alarms(1, 1, 0, is_commissioned);
        measure_alarms(3, 4, 0, is_commissioned);
        measure_alarms(6, 3, 8, is_commissioned);
        measure_alarms(16, 8, 32, is_commissioned);
    }
    measure_windows("default features and hop", WindowConfig().features, false);
    measure_windows("default features, hop 1", WindowConfig().features, true);
    measure_windows("all features", feature::all, false);
    measure_cost_of_alarm(6, 8);
    measure_cost_of_alarm(16, 32);
    measure_cost_of_alarm(128, 64);
}
