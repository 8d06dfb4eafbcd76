#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "ambit/client/endpoints.hpp"
#include "ambit/samples.hpp"

namespace ambit::client {

/// Sends one source's samples to a daemon. Use it from one thread at a time.
class Publisher {
public:
    enum class Delivery : std::uint8_t {
        /// Waits for the daemon when it is behind or restarting, and sends again what did not arrive.
        lossless,
        /// Never waits. What the daemon misses, it counts as lost.
        best_effort,
    };

    struct Options {
        /// At most 128 bytes of UTF-8.
        std::string source;
        /// None, or one per channel.
        std::vector<std::string> channel_names = {};
        Delivery delivery = Delivery::lossless;
        /// How long a lossless publisher waits for a silent daemon before it throws.
        std::chrono::milliseconds timeout = std::chrono::seconds(10);
    };

    /// What the daemon has confirmed.
    struct Receipt {
        std::uint64_t samples = 0;
        std::uint64_t rejected = 0;
        /// Only a daemon that crashed loses samples of a lossless publisher: those since its last checkpoint.
        std::uint64_t lost = 0;
        /// Those that `label` sent.
        std::uint64_t labels = 0;
        /// Those of them that were too late, rejected or lost, and the rejected ones that came with samples.
        std::uint64_t unused_labels = 0;
    };

    Publisher(const Endpoints& daemon, Options options);
    Publisher(Publisher&&) noexcept;
    Publisher& operator=(Publisher&&) noexcept;
    /// Flushes, but cannot report a failure. A best-effort publisher waits here, for 2 seconds at most, so that the
    /// daemon learns how much was sent.
    ~Publisher();

    /// Takes any number of samples, with their labels and scores. Throws `Error` if the daemon refuses their channels
    /// or experts, or stays silent.
    void send(const Samples& samples);
    /// Labels earlier samples, by their indices. A publisher counts its samples from 0; one that has sent none labels
    /// those of its source's latest run.
    void label(std::span<const std::uint64_t> indices, std::span<const std::string_view> labels);
    void label(std::uint64_t index, std::string_view text) { label({&index, 1}, {&text, 1}); }
    /// Lossless, it returns when the daemon has everything. Otherwise it tells the daemon how much was sent.
    Receipt flush();

private:
    class Connection;
    std::unique_ptr<Connection> connection_;
};

}  // namespace ambit::client
