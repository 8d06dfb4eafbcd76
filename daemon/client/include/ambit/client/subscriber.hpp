#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "ambit/client/endpoints.hpp"
#include "ambit/v1/publish.pb.h"

namespace ambit::client {

/// Receives what a daemon publishes. It may start before the daemon, outlasts its restarts, and fetches the codebook
/// again when it has missed the latest. Use it from one thread at a time.
class Subscriber {
public:
    /// Messages that never came, because this subscriber was too slow or was not connected.
    struct Gap {
        /// Empty when the daemon has restarted: nobody can count what the one before sent last.
        std::string_view topic;
        std::uint64_t messages;
    };

    /// Only the topics that have a handler are subscribed to. A message is valid during the call.
    struct Handlers {
        /// Gets the current codebook at once, then each new version once.
        std::function<void(const v1::Codebook&)> on_codebook = {};
        std::function<void(const v1::Event&)> on_event = {};
        std::function<void(const v1::Assignments&)> on_assignments = {};
        std::function<void(const v1::Predictions&)> on_predictions = {};
        /// Gets the samples of `contexts`, where 0 stands for the outliers. With none listed it gets all.
        std::function<void(const v1::ContextSamples&)> on_samples = {};
        std::vector<std::uint64_t> contexts = {};
        /// Comes before the message that follows the gap, or within a second if none does.
        std::function<void(const Gap&)> on_gap = {};
        std::function<void(const v1::AlarmEvent&)> on_alarm = {};
        /// Only a model with a dwell has them.
        std::function<void(const v1::Entry&)> on_entry = {};
    };

    Subscriber(const Endpoints& daemon, Handlers handlers);
    Subscriber(Subscriber&&) noexcept;
    Subscriber& operator=(Subscriber&&) noexcept;
    ~Subscriber();

    /// Waits for one message and hands it on. Returns false if none came in time, or a signal did.
    bool poll(std::chrono::milliseconds timeout);

    /// Whether the daemon has confirmed the subscriptions. All that it publishes after that is sent here.
    bool is_connected() const;
    /// Whether the daemon has been heard in the last few seconds. It is up to date after `poll`.
    bool is_alive() const;
    /// The latest; its version is 0 while there is no model.
    const v1::Codebook& codebook() const;
    /// How many messages other than codebooks the gaps have had.
    std::uint64_t missed() const;

private:
    class Connection;
    std::unique_ptr<Connection> connection_;
};

}  // namespace ambit::client
