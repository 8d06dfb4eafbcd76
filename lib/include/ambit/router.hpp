#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "ambit/model.hpp"

namespace ambit {

/// Calls the handler of each sample's context. It follows a linked model; `client::Router` follows a daemon.
///
/// It allocates when the contexts or handlers change, and never to route. Use it from one thread at a time. A handler
/// may call `set_handler`, but must not route or learn.
class Router : private Listener {
public:
    struct Delivery {
        std::span<const float> sample;
        /// The sample's place in the block that was routed.
        std::size_t position;
        /// The context for which this call is made. `no_context` for a bad sample, and before the first context.
        ContextId context;
        /// The sample's there, if `least_membership` is below 1; else 1.
        float membership;
        /// To the nearest context.
        Assignment assignment;
    };

    struct Handler {
        std::function<void(const Delivery&)> on_sample = {};
        /// Hears the events that name its context, as `id` or as `other`. After its `retired` the handler is dropped.
        std::function<void(const Event&)> on_event = {};
    };

    struct Options {
        /// Gives each context that has no handler one, as it appears. It gets the `born` or `split`.
        std::function<Handler(const Event&)> make_handler = {};
        /// Gets outliers, samples without a context, and those of a context without `on_sample`. It hears all events.
        Handler fallback = {};
        /// A sample goes to its best context, and to every other in which its membership is above this. Only a fuzzy
        /// model has memberships between 0 and 1.
        float least_membership = 1;
    };

    explicit Router(Options options) : options_(std::move(options)) {}
    Router(const Router&) = delete;
    Router& operator=(const Router&) = delete;
    ~Router() = default;

    /// Makes this the model's listener, so events reach the handlers from inside `learn`, under a listener's rules. The
    /// contexts that exist already are announced as born. Each must last as long as the other is used.
    void attach(Model& model);
    /// The context need not exist yet.
    void set_handler(ContextId id, Handler handler);

    /// Fails as `Codebook::assign` does. The fallback gets the sample even then, unless it has the wrong shape.
    Result<Assignment> route(std::span<const float> sample);
    /// The same for a block, several times faster per sample.
    Result<Tally> route(const Samples& samples);

protected:
    /// Routes by this version from now on. Whatever `events` leave unexplained is announced as born or retired.
    void follow(std::optional<Codebook> codebook, std::span<const Event> events);

private:
    static constexpr std::size_t tile = 64;

    struct Route {
        ContextId id = no_context;
        const Handler* handler = nullptr;
    };

    void on_event(const Event& event) override { pending_.push_back(event); }
    void on_codebook(const Codebook& codebook, std::uint64_t first_sample) override;

    bool is_routed(ContextId id, Slot slot) const { return slot < routes_.size() && routes_[slot].id == id; }
    const Handler* handler_of(ContextId id) const;
    void announce(const Event& event);
    std::span<float> membership_rows(std::size_t count);
    void deliver(Delivery delivery, std::span<const float> memberships) const;

    Options options_;
    std::optional<Codebook> codebook_;
    std::map<ContextId, std::unique_ptr<Handler>> handlers_;
    /// A handler may be running while it is replaced, so it is kept until the next call.
    std::vector<std::unique_ptr<Handler>> replaced_;
    /// By slot.
    std::vector<Route> routes_;
    std::vector<Event> pending_;
    std::vector<float> memberships_;
    std::vector<float> row_;
};

}  // namespace ambit
