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

    Router(const Endpoints& daemon, Options options);

    /// Takes in the codebooks that have come, and waits so long for one if none has. Returns whether there are
    /// contexts. `route` does the same without waiting.
    bool update(std::chrono::milliseconds timeout = {});

    Result<Assignment> route(std::span<const float> sample);
    Result<Tally> route(const Samples& samples);

    /// The one in use, with the channels' names and each context's best expert. Valid until the next call.
    const v1::Codebook& codebook() const { return subscriber_.codebook(); }

private:
    void take(const v1::Codebook& message);

    Subscriber subscriber_;
    std::optional<CodebookCopy> copy_;
    std::uint64_t lineage_ = 0;
    std::chrono::steady_clock::time_point updated_at_;
};

}  // namespace ambit::client
