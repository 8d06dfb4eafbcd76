#pragma once

#include "ambit/client/subscriber.hpp"
#include "ambit/codebook_copy.hpp"
#include "ambit/router.hpp"

namespace ambit::client {

/// Routes samples by a daemon's live codebook, in this process and with no round trip. It may start before the daemon,
/// and goes on with the last codebook while that is away. When the daemon starts a fresh model, every context retires.
class Router : private ambit::Router {
public:
    using ambit::Router::Delivery;
    using ambit::Router::Handler;
    using ambit::Router::Options;
    using ambit::Router::set_handler;

    /// For handlers that were trained against one codebook. The router takes no other: it goes on with the pinned one,
    /// and until it has had that, every sample goes to the fallback.
    struct Pin {
        std::uint64_t fingerprint;
        /// Hears when the daemon's codebook starts to differ, and when it agrees again.
        std::function<void(bool differs, const v1::Codebook& daemons)> on_change = {};
    };

    Router(const Endpoints& daemon, Options options, std::optional<Pin> pin = {});

    /// Takes in the codebooks that have come, and waits so long for one if none has. Returns whether there are
    /// contexts. `route` does the same without waiting.
    bool update(std::chrono::milliseconds timeout = {});

    Result<Assignment> route(std::span<const float> sample);
    Result<Tally> route(const Samples& samples);

    /// The one in use, with the channels' names and each context's best expert. Valid until the next call.
    const v1::Codebook& codebook() const { return pin_ ? pinned_ : subscriber_.codebook(); }

private:
    void take(const v1::Codebook& message);
    /// Whether the pin lets it take this one.
    bool admits(const v1::Codebook& message);

    std::optional<Pin> pin_;
    v1::Codebook pinned_;
    bool differs_ = false;
    Subscriber subscriber_;
    std::optional<CodebookCopy> copy_;
    std::uint64_t lineage_ = 0;
    std::chrono::steady_clock::time_point updated_at_;
};

}  // namespace ambit::client
