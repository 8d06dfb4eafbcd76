#pragma once

#include "ambit/client/subscriber.hpp"
#include "cli/commands.hpp"

namespace ambit::cli {

/// Empty for a gap among the codebooks, which the newest makes up for.
std::string gap_text(const client::Subscriber::Gap& gap);

/// A command's subscription. It needs a daemon at the start, and from then on tells the user when that is away.
class Listening {
public:
    /// Returns with the first codebook, and fails if none comes in time.
    Listening(const Peer& daemon, client::Subscriber::Handlers handlers);

    /// Waits a moment for one message, and returns whether it came.
    bool poll();
    const v1::Codebook& codebook() const { return subscriber_.codebook(); }

    /// As when `head` has had enough. Writing would tell too, but an idle daemon gives nothing to write.
    static bool has_reader_left();

private:
    client::Subscriber subscriber_;
    bool was_alive_ = true;
};

}  // namespace ambit::cli
