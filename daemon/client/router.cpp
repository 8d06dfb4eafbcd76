#include "ambit/client/router.hpp"

#include "client/wire.hpp"

namespace ambit::client {
namespace {

using Clock = std::chrono::steady_clock;

/// Asking the socket costs a system call, which is more than a sample costs.
constexpr std::chrono::microseconds least_update_interval(100);

Result<CodebookCopy> copy_of(const v1::Codebook& message) {
    std::vector<Context> contexts;
    for (const v1::Context& context : message.contexts()) {
        contexts.push_back({context.id(), context.weight(), wire::span_of(context.centroid()), context.slot(),
                            context.radius(), context.outlier_distance(), context.node()});
    }
    return CodebookCopy::create({message.version(), contexts, wire::span_of(message.scales()), message.fuzziness(),
                                 std::as_bytes(std::span(message.geometry()))});
}

}  // namespace

Router::Router(const Endpoints& daemon, Options options, std::optional<Pin> pin)
    : ambit::Router(std::move(options)),
      pin_(std::move(pin)),
      subscriber_(daemon, {.on_codebook = [this](const v1::Codebook& message) { take(message); }}) {}

bool Router::admits(const v1::Codebook& message) {
    const bool differs = message.contexts().empty() || message.fingerprint() != pin_->fingerprint;
    if (!differs) pinned_ = message;
    if (std::exchange(differs_, differs) != differs && pin_->on_change) pin_->on_change(differs, message);
    // The same fingerprint has the same contexts in any lineage, so one copy serves for good.
    return !differs && !copy_;
}

void Router::take(const v1::Codebook& message) {
    if (pin_ && !admits(message)) return;
    if (std::exchange(lineage_, message.lineage()) != message.lineage() || message.contexts().empty()) {
        follow(std::nullopt, {});
        copy_.reset();
    }
    if (message.contexts().empty()) return;
    Result<CodebookCopy> copy = copy_of(message);
    if (!copy) throw Error(describe(copy.error()));
    copy_ = *std::move(copy);
    std::vector<Event> events;
    for (const v1::Event& event : message.events()) {
        if (event.kind() >= v1::Event::BORN && event.kind() <= v1::Event::RETIRED)
            events.push_back({static_cast<Event::Kind>(event.kind() - 1), event.id(), event.slot(), event.other()});
    }
    follow(copy_->codebook(), events);
}

bool Router::update(std::chrono::milliseconds timeout) {
    while (subscriber_.poll(std::exchange(timeout, {}))) {
    }
    updated_at_ = Clock::now();
    return copy_.has_value();
}

Result<Assignment> Router::route(std::span<const float> sample) {
    if (Clock::now() - updated_at_ >= least_update_interval) update();
    return ambit::Router::route(sample);
}

Result<Tally> Router::route(const Samples& samples) {
    if (Clock::now() - updated_at_ >= least_update_interval) update();
    return ambit::Router::route(samples);
}

}  // namespace ambit::client
