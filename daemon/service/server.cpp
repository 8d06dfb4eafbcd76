#include "service/server.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include <csignal>

#include "service/intake.hpp"
#include "service/sockets.hpp"

namespace ambit::service {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int feed_queue = 256;
constexpr int subscriber_queue = 4096;
/// Larger frames make ZeroMQ drop the connection. Up to here, one that is too large is read, so it can be counted.
constexpr std::int64_t feed_frame_limit = 4 * wire::batch_byte_limit;
constexpr std::int64_t request_frame_limit = 4096;
/// Subscriptions, requests and signals get their turn after this many batches.
constexpr int batches_per_turn = 64;
constexpr int parting_milliseconds = 500;

/// Turns the stop signals into something to poll. It must come before ZeroMQ starts its threads.
int open_stop_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    // A closed terminal is a stop like any other, unless nohup has asked to ignore it.
    struct sigaction on_hang_up {};
    sigaction(SIGHUP, nullptr, &on_hang_up);
    if (on_hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

class Server {
public:
    explicit Server(const ServerOptions& options)
        : stop_signals_(open_stop_signals()),
          store_(options.address.directory()),
          broadcaster_(publish_),
          learner_(store_.restore(options.model, accounts_), options.model,
                   {options.max_memory_mib << 20U, options.label_window}, store_, accounts_, broadcaster_),
          intake_(accounts_, learner_, broadcaster_),
          checkpoint_interval_(
              std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(options.checkpoint_seconds))) {
        feed_.set(zmq::sockopt::subscribe, "");
        feed_.set(zmq::sockopt::rcvhwm, feed_queue);
        feed_.set(zmq::sockopt::maxmsgsize, feed_frame_limit);
        // Else only the first subscriber to a topic would be seen, and the second would wait for its codebook.
        publish_.set(zmq::sockopt::xpub_verbose, true);
        publish_.set(zmq::sockopt::sndhwm, subscriber_queue);
        for (zmq::socket_t* socket : {&publish_, &control_}) {
            socket->set(zmq::sockopt::maxmsgsize, request_frame_limit);
            socket->set(zmq::sockopt::linger, parting_milliseconds);
        }
        const client::Endpoints endpoints = options.address.endpoints();
        attach(feed_, endpoints.feed, options.is_insecure_allowed);
        attach(publish_, endpoints.publish, options.is_insecure_allowed);
        attach(control_, endpoints.control, options.is_insecure_allowed);
        spdlog::info("ready: feed {}, publish {}, control {}", endpoints.feed, endpoints.publish, endpoints.control);
    }

    void run() {
        std::array<zmq::pollitem_t, 4> items{{{nullptr, *stop_signals_, ZMQ_POLLIN, 0},
                                              {feed_.handle(), 0, ZMQ_POLLIN, 0},
                                              {publish_.handle(), 0, ZMQ_POLLIN, 0},
                                              {control_.handle(), 0, ZMQ_POLLIN, 0}}};
        while (items[0].revents == 0) {
            zmq::poll(items, time_to_checkpoint());
            if (broadcaster_.read_subscriptions()) learner_.publish_codebook();
            for (int batches = 0; batches < batches_per_turn && message_.receive(feed_); ++batches) {
                intake_.take(message_);
                note_change();
            }
            if (items[3].revents != 0 && message_.receive(control_)) answer();
            if (checkpoint_due_ && Clock::now() >= *checkpoint_due_) checkpoint_or_log();
        }
        if (NamedModel* named = learner_.model()) store_.close(*named, accounts_);
        spdlog::info("stopped");
    }

private:
    void note_change() {
        if (!checkpoint_due_) checkpoint_due_ = Clock::now() + checkpoint_interval_;
    }

    std::chrono::milliseconds time_to_checkpoint() const {
        if (!checkpoint_due_) return std::chrono::milliseconds(-1);
        return std::chrono::ceil<std::chrono::milliseconds>(
            std::max(*checkpoint_due_ - Clock::now(), Clock::duration()));
    }

    void checkpoint_or_log() {
        checkpoint_due_.reset();
        try {
            if (NamedModel* named = learner_.model()) store_.checkpoint(*named, accounts_);
        } catch (const std::exception& error) {
            spdlog::error("{}; the last checkpoint stays, and learning goes on", error.what());
            note_change();
        }
    }

    void carry_out(const v1::Request& request) {
        if (request.verb() == v1::Request::STATUS) return;
        if (request.verb() == v1::Request::VERB_UNSPECIFIED || !v1::Request::Verb_IsValid(request.verb()))
            fail("the daemon does not know this verb");
        NamedModel* named = learner_.model();
        if (named == nullptr) fail("the daemon has no model yet: feed it some samples first");
        if (request.verb() == v1::Request::CHECKPOINT) return store_.checkpoint(*named, accounts_);
        if (request.verb() == v1::Request::SETTLE) named->model.settle();
        if (request.verb() == v1::Request::RESET_EXPERT) {
            learner_.reset_expert(request.expert());
            // A crash must not bring the old expert back.
            return checkpoint_or_log();
        }
        note_change();
    }

    void answer() {
        v1::Reply reply;
        try {
            v1::Request request;
            if (!wire::decode(message_.body(), request) || request.protocol() != wire::protocol)
                fail("this is not a Request of protocol 1");
            carry_out(request);
            learner_.report(reply);
        } catch (const std::exception& error) {
            reply.set_error(error.what());
        }
        control_.send(message_.first, zmq::send_flags::sndmore);
        control_.send(zmq::message_t(), zmq::send_flags::sndmore);
        control_.send(wire::encode(reply), zmq::send_flags::none);
    }

    Descriptor stop_signals_;
    Store store_;
    zmq::context_t context_;
    zmq::socket_t feed_{context_, zmq::socket_type::sub};
    zmq::socket_t publish_{context_, zmq::socket_type::xpub};
    zmq::socket_t control_{context_, zmq::socket_type::router};
    wire::Envelope message_;
    Accounts accounts_;
    Broadcaster broadcaster_;
    Learner learner_;
    Intake intake_;
    Clock::duration checkpoint_interval_;
    /// Set while there is something that the saved state lacks.
    std::optional<Clock::time_point> checkpoint_due_;
};

}  // namespace

void serve(const ServerOptions& options) {
    options.model.check();
    // The sockets and the state are for their owner alone.
    ::umask(S_IRWXG | S_IRWXO);
    // A closed log pipe must not end the daemon.
    std::signal(SIGPIPE, SIG_IGN);
    spdlog::set_default_logger(spdlog::stderr_color_st("ambitd"));
    spdlog::set_pattern("%Y-%m-%d %T %^%l%$ %v");
    Server(options).run();
}

}  // namespace ambit::service
