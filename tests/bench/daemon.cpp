// Samples a second from a lossless publisher, through ambitd, to a subscriber of the assignments.

#include <cstdio>
#include <random>
#include <thread>

#include "ambit/client/publisher.hpp"
#include "ambit/client/subscriber.hpp"
#include "support/daemon.hpp"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t channels = 16;

void measure(const ambit::Samples& pool, std::size_t batch, std::size_t total) {
    ambit::test::Daemon daemon;
    daemon.start("--contexts=32");
    std::size_t assigned = 0;
    ambit::client::Subscriber subscriber(daemon.endpoints(), {.on_assignments = [&](const ambit::v1::Assignments& run) {
                                             assigned += run.contexts_size();
                                         }});
    while (!subscriber.is_connected()) subscriber.poll(1s);
    std::thread receiver([&] {
        while (assigned < total && subscriber.poll(1s)) {
        }
    });

    ambit::client::Publisher publisher(daemon.endpoints(), {.source = "bench"});
    const Clock::time_point start = Clock::now();
    for (std::size_t sent = 0; sent < total; sent += batch) publisher.send(pool.slice(sent % pool.count, batch));
    publisher.flush();
    const std::chrono::duration<double> seconds = Clock::now() - start;
    receiver.join();
    std::printf("16 x 32, batches of %4zu: %.3g million samples a second; %zu of %zu assignments arrived\n", batch,
                static_cast<double>(total) / seconds.count() / 1e6, assigned, total);
}

}  // namespace

int main() try {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    std::vector<float> values(channels << 16U);
    for (float& value : values) value = normal(random);
    const ambit::Samples pool = ambit::Samples::packed(values, channels);
    measure(pool, 1024, std::size_t{1} << 24U);
    measure(pool, 32, std::size_t{1} << 22U);
    measure(pool, 1, std::size_t{1} << 18U);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
