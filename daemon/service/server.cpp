#include "service/server.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/stat.h>

#include "service/controller.hpp"
#include "service/endpoint.hpp"
#include "service/feeds.hpp"
#include "service/log.hpp"
#include "service/shapes.hpp"
#include "service/supervision.hpp"

namespace ambit::service {
namespace {

/// Puts the parts together, and gives each its turn on one thread.
class Server {
    using Clock = std::chrono::steady_clock;

public:
    Server(const Options& options, Access access)
        : lock_(options.directory()),
          store_(options),
          reservation_(store_.reservation_path()),
          gatekeeper_(context_, std::move(access)),
          broadcaster_(context_, options.max_connections),
          live_(options, reservation_, broadcaster_),
          learner_(live_, accounts_),
          keeper_(options, store_, reservation_, live_, accounts_),
          intake_(options, accounts_, live_, learner_, keeper_, broadcaster_),
          controller_(context_, options, live_, learner_, keeper_, [this](v1::Health& health) { report(health); }) {
        Store::Saved saved = store_.read(options);
        check_model(options, saved.named);
        const Names publish = endpoints_of("publish", options.publish, options.directory());
        const Names control = endpoints_of("control", options.control, options.directory());
        ports_ = feeds_.emplace(context_, options, gatekeeper_, intake_).ports();
        ports_.emplace_back(&broadcaster_.port())->attach(publish, gatekeeper_);
        ports_.emplace_back(&controller_.port())->attach(control, gatekeeper_);

        // Only now, so that a start that fails leaves the state as it was.
        store_.tidy(saved);
        restore(std::move(saved));
        log(Level::info, "ready: feed {}, publish {}, control {}", fmt::to_string(fmt::join(feeds_->endpoints(), " ")),
            fmt::to_string(fmt::join(publish, " ")), fmt::to_string(fmt::join(control, " ")));
    }

    void run() {
        // Each port's socket, each port's signal, and then the rest.
        for (Port* port : ports_) items_.push_back({port->socket().handle(), 0, ZMQ_POLLIN, 0});
        for (const Port* port : ports_) items_.push_back({nullptr, port->signal(), ZMQ_POLLIN, 0});
        if (gatekeeper_.is_needed()) items_.push_back({gatekeeper_.socket().handle(), 0, ZMQ_POLLIN, 0});
        items_.push_back({nullptr, supervision_.stop_signal(), ZMQ_POLLIN, 0});

        Supervision::report_ready();
        while (items_.back().revents == 0) {
            const Clock::time_point wake_at = std::min(keeper_.tend(), tick());
            take_turn(std::chrono::ceil<std::chrono::milliseconds>(wake_at - Clock::now()));
        }
        Supervision::report_stopping();
        // What has arrived is learned. The time limit is for a source that goes on sending.
        items_.pop_back();
        const Clock::time_point deadline = Clock::now() + longest_drain;
        while (take_turn(drained_after) && Clock::now() < deadline) {
        }
        keeper_.close();
        log(Level::info, "stopped");
    }

private:
    static constexpr std::chrono::milliseconds drained_after{10};
    static constexpr std::chrono::milliseconds longest_drain{500};

    void restore(Store::Saved saved) {
        if (saved.state.is_object()) accounts_.restore(saved.state);
        const bool is_own = saved.named && saved.state.is_object() && !saved.is_resumed;
        const bool is_behind = is_own && reservation_.resume(saved.named->model, saved.state.at("lineage"));
        reservation_.record();
        live_.go_on_from(std::move(saved.named), is_own && saved.state.value("is_on_probation", false));
        if (!reservation_.follows_crash() && saved.damage.empty() && !is_behind) return;
        log(Level::warning, "what was learned after this checkpoint is lost: {}",
            reservation_.follows_crash() ? "the daemon did not stop cleanly" : "a later one was damaged or replaced");
        ++accounts_.crashes;
        keeper_.request([](const std::string& /*logged*/) {});
    }

    /// Waits for work, and does some of each kind. Returns whether the feed had any.
    bool take_turn(std::chrono::milliseconds timeout) {
        const long wait = feeds_->has_inbox() ? 0 : std::max<long>(timeout.count(), 0);
        // It fails when the process has been suspended, even though every signal is blocked.
        if (zmq_poll(items_.data(), static_cast<int>(items_.size()), wait) < 0) return true;
        const std::size_t feed_count = ports_.size() - 2;
        for (std::size_t i = 0; i < ports_.size(); ++i) {
            if (items_[ports_.size() + i].revents != 0) ports_[i]->tend();
        }
        if (gatekeeper_.is_needed() && items_[2 * ports_.size()].revents != 0) gatekeeper_.answer();
        if (items_[feed_count].revents != 0) {
            const Broadcaster::Requests requests = broadcaster_.read_subscriptions();
            if (requests.codebook) live_.publish_codebook();
            if (requests.heartbeat) broadcaster_.send_heartbeat();
        }
        bool was_fed = feeds_->read_inbox();
        for (std::size_t i = 0; i < feed_count; ++i) {
            if (items_[i].revents == 0) continue;
            feeds_->read(i);
            was_fed = true;
        }
        intake_.flush();
        if (items_[feed_count + 1].revents != 0) controller_.answer();
        return was_fed;
    }

    /// Does what is due by the clock, and returns when that is next.
    Clock::time_point tick() {
        const Clock::time_point now = Clock::now();
        if (now < next_tick_) return next_tick_;
        Supervision::report_alive();
        broadcaster_.send_heartbeat();
        feeds_->tick();
        broadcaster_.port().revive();
        controller_.port().revive();
        return next_tick_ = now + supervision_.alive_interval(wire::heartbeat_interval);
    }

    void report(v1::Health& health) const {
        health.set_checkpoint_error(keeper_.error());
        add_reasons(*health.mutable_dropped_for(), gatekeeper_.dropped());
        for (const Port* port : ports_) add_reasons(*health.mutable_dropped_for(), port->dropped());
        for (const std::string& endpoint : feeds_->unconnected()) health.add_unconnected(endpoint);
    }

    Supervision supervision_;
    DirectoryLock lock_;
    Store store_;
    Reservation reservation_;
    Accounts accounts_;
    zmq::context_t context_;
    Gatekeeper gatekeeper_;
    Broadcaster broadcaster_;
    LiveModel live_;
    Learner learner_;
    Keeper keeper_;
    Intake intake_;
    Controller controller_;
    std::optional<Feeds> feeds_;
    /// The feeds', then publish and control.
    std::vector<Port*> ports_;
    std::vector<zmq::pollitem_t> items_;
    Clock::time_point next_tick_;
};

}  // namespace

void check(const Options& options) {
    options.model.check();
    const Access access(options);
    if (options.control.empty()) Endpoint(endpoints_of("control", {}, options.directory()).front());
    std::filesystem::path existing = options.directory();
    while (!existing.empty() && !exists(existing = absolute(existing))) existing = existing.parent_path();
    if (!existing.empty() && options.keeps_state && ::access(existing.c_str(), W_OK) != 0)
        fail_with_errno("write", existing);
    const Store::Saved saved = Store(options).read(options);
    check_model(options, saved.named);
    if (!saved.damage.empty()) log(Level::warning, "{}; the checkpoint before it would be used", saved.damage);
}

void serve(const Options& options) {
    options.model.check();
    // The sockets and the state are for their owner alone.
    ::umask(S_IRWXG | S_IRWXO);
#ifdef M_MMAP_THRESHOLD
    // Left to itself, glibc raises both after the first large message, and then keeps what a flood has needed.
    ::mallopt(M_MMAP_THRESHOLD, 512 << 10);
    ::mallopt(M_TRIM_THRESHOLD, 4 << 20);
#endif
    Server(options, Access(options)).run();
}

}  // namespace ambit::service
