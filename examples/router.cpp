// Feeds a daemon, and routes each sample to a classifier of its context. Usage: example_router [DIR]
//
// A worn bearing adds a little vibration. What is normal depends on the pump's load, so no one threshold can tell.

#include <ambit/client/publisher.hpp>
#include <ambit/client/router.hpp>
#include <cstdio>

#include "pump.hpp"

/// Calls a bearing worn if it vibrates more like the worn ones did.
struct WearDetector {
    std::array<float, 2> means{}, counts{};

    bool is_worn(float vibration) const { return std::abs(vibration - means[1]) < std::abs(vibration - means[0]); }
    void learn(float vibration, bool worn) { means.at(worn) += (vibration - means.at(worn)) / ++counts.at(worn); }
};

int main(int argc, char** argv) {
    using namespace ambit::client;
    const Endpoints daemon = argc > 1 ? Endpoints::in(argv[1]) : Endpoints::in();
    bool is_worn = false;
    int right = 0;
    int passed_over = 0;

    const auto make_handler = [&](const ambit::Event& /*birth*/) -> Router::Handler {
        return {[&, detector = WearDetector()](const Router::Delivery& delivery) mutable {
            right += detector.is_worn(delivery.sample[3]) == is_worn ? 1 : 0;
            detector.learn(delivery.sample[3], is_worn);
        }};
    };
    Router router(daemon, {.make_handler = make_handler, .fallback = {[&](const auto&) { ++passed_over; }}});
    Publisher publisher(daemon, {.source = "pump"});

    constexpr int total = 20000;
    Pump pump;
    for (int i = 0; i < total; ++i) {
        Pump::Sample sample = pump.read();
        is_worn = i % 3 == 0;
        sample[3] += is_worn ? 0.05F : 0;
        publisher.send(ambit::Samples::packed(sample, sample.size()));
        static_cast<void>(router.route(sample));
    }
    std::printf("%d%% right, and %d samples went to the fallback\n", 100 * right / total, passed_over);
}
