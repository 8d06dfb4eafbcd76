// ambitd beside a bare ZeroMQ relay: the samples a second that each carries, and its delay from feed to answer.

#include <algorithm>
#include <cstdio>
#include <random>
#include <thread>
#include <zmq.hpp>

#include "ambit/client/publisher.hpp"
#include "ambit/client/subscriber.hpp"
#include "ambit/v1/feed.pb.h"
#include "support/daemon.hpp"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using ambit::Samples;
using ambit::client::Endpoints;

constexpr std::size_t channels = 16;
constexpr std::size_t contexts = 32;
constexpr int rounds = 5;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

/// A process that publishes whatever it is fed, on sockets like the daemon's.
class Relay {
public:
    explicit Relay(const Endpoints& endpoints) : process_(::fork()) {
        if (process_ < 0) throw std::runtime_error("cannot fork");
        if (process_ != 0) return;
        zmq::context_t context;
        zmq::socket_t feed(context, zmq::socket_type::sub);
        zmq::socket_t publish(context, zmq::socket_type::pub);
        feed.set(zmq::sockopt::subscribe, "");
        publish.set(zmq::sockopt::sndhwm, 0);
        feed.bind(endpoints.feed);
        publish.bind(endpoints.publish);
        for (zmq::message_t message; feed.recv(message);) publish.send(message, zmq::send_flags::none);
        std::_Exit(1);
    }
    Relay(const Relay&) = delete;
    Relay& operator=(const Relay&) = delete;
    ~Relay() {
        ::kill(process_, SIGKILL);
        ::waitpid(process_, nullptr, 0);
    }

private:
    pid_t process_;
};

/// Feeds either of the two from plain sockets, and counts the samples that are answered.
class Driver {
public:
    Driver(const Endpoints& endpoints, const Samples& pool, bool is_relay) : pool_(pool), is_relay_(is_relay) {
        for (zmq::socket_t* socket : {&feed_, &answers_}) socket->set(zmq::sockopt::linger, 0);
        answers_.set(zmq::sockopt::subscribe, is_relay ? "" : "assignments/");
        answers_.set(zmq::sockopt::rcvtimeo, 5000);
        // A fast sender would meet any limit, since ZeroMQ looks only every millisecond at what has left the queue.
        feed_.set(zmq::sockopt::sndhwm, 0);
        feed_.connect(endpoints.feed);
        answers_.connect(endpoints.publish);
        batch_.set_protocol(1);
        batch_.set_source("bench");
        batch_.set_channels(channels);
        // PUB drops what it sends before the connections stand.
        std::this_thread::sleep_for(1s);
    }

    /// In million samples a second. At most `window` batches are on their way, so that no queue drops any.
    double rate(std::size_t size, std::size_t batches, std::size_t window) {
        const Clock::time_point start = Clock::now();
        for (std::size_t batch = 0; batch < batches; ++batch) {
            while (sent_ - answered_ >= window * size) receive(size);
            send(size);
        }
        while (answered_ < sent_) receive(size);
        return static_cast<double>(batches * size) / seconds_since(start) / 1e6;
    }

    /// Adds the microseconds of round trips, one after the other.
    void time_trips(std::size_t size, std::size_t trips, std::vector<double>& delays) {
        for (std::size_t trip = 0; trip < trips; ++trip) delays.push_back(static_cast<double>(size) / rate(size, 1, 1));
    }

private:
    void send(std::size_t size) {
        const Samples part = pool_.slice(sent_ % (pool_.count - size), size);
        batch_.mutable_values()->Assign(part.values, part.values + size * channels);
        batch_.set_first_index(std::exchange(sent_, sent_ + size));
        zmq::message_t frame(batch_.ByteSizeLong());
        batch_.SerializeWithCachedSizesToArray(frame.data<std::uint8_t>());
        feed_.send(frame, zmq::send_flags::none);
    }

    void receive(std::size_t size) {
        zmq::message_t frame;
        do {
            if (!answers_.recv(frame)) throw std::runtime_error("samples were lost");
        } while (frame.more());
        if (!is_relay_) assignments_.ParseFromArray(frame.data(), static_cast<int>(frame.size()));
        answered_ += is_relay_ ? size : assignments_.contexts_size();
    }

    Samples pool_;
    bool is_relay_;
    zmq::context_t context_;
    zmq::socket_t feed_{context_, zmq::socket_type::pub};
    zmq::socket_t answers_{context_, zmq::socket_type::sub};
    ambit::v1::Batch batch_;
    ambit::v1::Assignments assignments_;
    std::size_t sent_ = 0;
    std::size_t answered_ = 0;
};

/// The same as `Driver::rate`, from a lossless `Publisher` to a `Subscriber`.
double rate_of_clients(const Endpoints& endpoints, const Samples& pool, std::size_t size, std::size_t batches) {
    std::size_t assigned = 0;
    ambit::client::Subscriber subscriber(
        endpoints, {.on_assignments = [&](const ambit::v1::Assignments& run) { assigned += run.contexts_size(); }});
    while (!subscriber.is_connected()) subscriber.poll(1s);
    ambit::client::Publisher publisher(endpoints, {.source = "clients"});
    publisher.flush();
    const Clock::time_point start = Clock::now();
    std::thread receiver([&] {
        while (assigned < batches * size && subscriber.poll(1s)) {
        }
    });
    for (std::size_t batch = 0; batch < batches; ++batch) publisher.send(pool.slice(batch * size % pool.count, size));
    publisher.flush();
    receiver.join();
    if (assigned < batches * size) throw std::runtime_error("assignments were lost");
    return static_cast<double>(assigned) / seconds_since(start) / 1e6;
}

double quantile(std::vector<double> values, double share) {
    const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
    std::ranges::nth_element(values, at);
    return *at;
}

void compare(const Samples& pool, std::size_t size, std::size_t batches, std::size_t window) {
    const ambit::test::Daemon relay_directory;
    const Relay relay(relay_directory.endpoints());
    ambit::test::Daemon daemon;
    daemon.start("--contexts=" + std::to_string(contexts));
    Driver drivers[2] = {{daemon.endpoints(), pool, false}, {relay_directory.endpoints(), pool, true}};
    std::vector<double> rates[2];
    std::vector<double> delays[2];
    for (int turn = 0; turn < 2 * rounds; ++turn) {
        rates[turn % 2].push_back(drivers[turn % 2].rate(size, batches, window));
        drivers[turn % 2].time_trips(size, 1000, delays[turn % 2]);
    }
    std::printf("\nBatches of %-23zu%10s%10s%10s\n", size, "ambitd", "relay", "ratio");
    const auto print = [](const char* name, const std::vector<double>(&values)[2], double share) {
        const double ours = quantile(values[0], share);
        const double theirs = quantile(values[1], share);
        std::printf("%-34s%10.3g%10.3g%10.2f\n", name, ours, theirs, ours / theirs);
    };
    print("million samples a second", rates, 0.5);
    print("delay, median, microseconds", delays, 0.5);
    print("delay, 99th percentile", delays, 0.99);
}

}  // namespace

int main() try {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    std::vector<float> centres(contexts * channels);
    for (float& value : centres) value = normal(random);
    std::vector<float> values;
    while (values.size() < channels << 16U) {
        const float* centre = &centres[random() % contexts * channels];
        for (std::size_t c = 0; c < channels; ++c) values.push_back(centre[c] + normal(random));
    }
    const Samples pool = Samples::packed(values, channels);

    for (const auto [size, batches, window] :
         {std::array<std::size_t, 3>{1024, 8192, 32}, {32, 65536, 128}, {1, 262144, 200}}) {
        compare(pool, size, batches, window);
        ambit::test::Daemon daemon;
        daemon.start("--contexts=" + std::to_string(contexts));
        std::printf("%-34s%10.3g\n", "with Publisher and Subscriber",
                    rate_of_clients(daemon.endpoints(), pool, size, 2 * batches));
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
