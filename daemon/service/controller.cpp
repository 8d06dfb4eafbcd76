#include "service/controller.hpp"

#include "ambit/snapshot.hpp"
#include "service/batch_check.hpp"
#include "service/log.hpp"
#include "service/shapes.hpp"

namespace ambit::service {
namespace {

/// Beside a snapshot.
constexpr std::size_t request_byte_limit = 256U << 10U;
/// A snapshot from a daemon has its accounts too.
constexpr std::size_t notes_byte_limit = 4U << 20U;
/// Each way. A client waits for its reply, and either can hold a whole model.
constexpr int control_queue = 4;

v1::Request read_request(std::string_view encoded) {
    v1::Request request;
    if (bloat_of(encoded, /*is_request=*/true)) fail("the request has too many fields");
    if (!request.ParseFromArray(encoded.data(), static_cast<int>(encoded.size())) ||
        request.protocol() != wire::protocol)
        fail("this is not a Request of protocol 1");
    if (encoded.size() - request.snapshot().size() > request_byte_limit) fail("a request may have at most 256 KiB");
    if (request.verb() == v1::Request::VERB_UNSPECIFIED || !v1::Request::Verb_IsValid(request.verb()))
        fail("the daemon does not know this verb");
    return request;
}

void require(Status status) {
    if (status != Status::ok) fail("{}", describe(status));
}

/// Gives a model that is about to be loaded what the operator has set for the one before.
void inherit(NamedModel& named, const NamedModel& old, const std::string& name) {
    const std::string mismatch = mismatch_of(shape_of(named), shape_of(old), "the daemon's model");
    if (!mismatch.empty()) fail("in {}, {}; its sources would be refused, so reset the daemon first", name, mismatch);
    if (named.channels.empty()) named.channels = old.channels;

    SignalConfig signal = *named.model.config().signal;
    if (signal.dwell == SignalConfig().dwell) signal.dwell = old.model.config().signal->dwell;
    if (signal.sensitivity == SignalConfig().sensitivity) signal.sensitivity = old.model.config().signal->sensitivity;
    adjust(named.model, signal);

    if (old.model.is_frozen()) named.model.freeze();
    const Baseline& healthy = *old.model.baseline();
    if (healthy.is_commissioned() && named.model.baseline()->take_over(healthy) != Status::ok)
        fail("{} has other windows, another metric or too few contexts to keep what is healthy; decommission first",
             name);
}

}  // namespace

Controller::Controller(zmq::context_t& context, const Options& options, LiveModel& live, Learner& learner,
                       Keeper& keeper, std::function<void(v1::Health&)> report_health)
    : port_(context, zmq::socket_type::router, "control",
            static_cast<std::int64_t>(std::min<std::size_t>(options.max_memory() + notes_byte_limit, INT_MAX)),
            options.max_connections),
      options_(options),
      live_(live),
      learner_(learner),
      keeper_(keeper),
      report_health_(std::move(report_health)) {
    port_.socket().set(zmq::sockopt::rcvhwm, control_queue);
    port_.socket().set(zmq::sockopt::sndhwm, 2 * control_queue);
}

void Controller::answer() {
    wire::Envelope message;
    if (!message.receive(port_.socket())) return;
    const std::string client = message.first.to_string();
    try {
        carry_out(read_request(message.body().to_string_view()), client);
    } catch (const std::exception& error) {
        reply_with_error(client, error.what());
    }
}

void Controller::carry_out(const v1::Request& request, const std::string& client) {
    const v1::Request::Verb verb = request.verb();
    if (verb == v1::Request::STATUS) return reply_with_state(client);
    if (verb == v1::Request::LOAD) {
        load(request.snapshot());
        return reply_when_saved(client);
    }
    NamedModel* named = live_.named();
    if (named == nullptr) fail("the daemon has no model yet: feed it some samples first");

    v1::Reply reply;
    if (verb == v1::Request::ASSIGN) {
        if (const std::optional<Flaw> flaw = flaw_of(request.batch())) fail("the batch is malformed: {}", flaw->text);
        learner_.assign(request.batch(), reply);
        return send(client, reply);
    }
    if (verb == v1::Request::MODEL) {
        const std::vector<std::byte> snapshot = snapshot_of(*named);
        reply.set_snapshot(snapshot.data(), snapshot.size());
        return reply_with_state(client, std::move(reply));
    }
    if (verb == v1::Request::RESET) {
        reply.set_set_aside(keeper_.reset().filename().string());
        log(Level::info, "reset{}", reply.set_aside().empty() ? "" : "; the old model is kept as " + reply.set_aside());
        return reply_with_state(client, std::move(reply));
    }

    // Somebody cares for this model.
    live_.probation.end();
    if (verb == v1::Request::SETTLE) {
        named->model.settle();
        keeper_.note_change();
        return reply_with_state(client);
    }
    if (verb == v1::Request::CHECKPOINT && !options_.keeps_state)
        fail("this daemon runs with --no-state; 'ambit ctl model -o FILE' saves a copy");
    if (verb != v1::Request::CHECKPOINT) change(request, *named);
    reply_when_saved(client);
}

void Controller::change(const v1::Request& request, NamedModel& named) {
    Model& model = named.model;
    if (request.name().size() > name_limit) fail("a context's name may have at most 63 bytes");
    switch (request.verb()) {
        case v1::Request::RESET_EXPERT:
            if (model.fusion() == nullptr || model.fusion()->reset_expert(request.expert()) != Status::ok)
                fail("{}: {}", in_quotes(request.expert()), describe(Status::unknown_expert));
            return live_.waiting_room.forget_scores();
        case v1::Request::FREEZE:
            require(model.freeze());
            break;
        case v1::Request::RESUME:
            model.resume();
            break;
        case v1::Request::COMMISSION:
            // With the samples of the open mini-batch.
            live_.announce_change();
            for (const Context& context : model.codebook().contexts()) {
                if (model.baseline()->is_alarming(context.id))
                    fail("context {} is alarming, and would become healthy; accept it, reset, or decommission first",
                         context.id);
            }
            require(model.baseline()->commission());
            break;
        case v1::Request::DECOMMISSION:
            model.baseline()->decommission();
            break;
        case v1::Request::ACCEPT:
            require(model.baseline()->accept(request.context()));
            if (!request.name().empty()) named.context_names[request.context()] = request.name();
            break;
        default:
            if (std::ranges::count(model.codebook().contexts(), request.context(), &Context::id) == 0)
                require(Status::unknown_context);
            named.context_names[request.context()] = request.name();
    }
    log(Level::info, "carried out {}{}", v1::Request::Verb_Name(request.verb()),
        request.context() != 0 ? fmt::format(" for context {}", request.context()) : "");
    live_.announce_change();
}

void Controller::load(const std::string& snapshot) {
    const std::string name = "the file to load";
    const std::span<const std::byte> bytes = std::as_bytes(std::span(snapshot));
    if (const Result<SnapshotInfo> info = inspect(bytes); info && info->model_bytes > options_.max_memory())
        fail("{} is larger than --max-memory", name);
    // One that contradicted the daemon's options would keep it from starting again.
    NamedModel named = options_.model.agreeing(model_from(bytes, name), name);
    check_model(options_, named);
    if (named.model.codebook().contexts().empty()) fail("{}: {}", name, describe(Status::not_ready));
    if (live_.named() != nullptr) inherit(named, *live_.named(), name);
    keeper_.load(std::move(named));
    log(Level::info, "loaded a model of {} samples", live_.named()->model.tally().accepted);
}

void Controller::reply_when_saved(const std::string& client) {
    keeper_.request([this, client](const std::string& error) {
        error.empty() ? reply_with_state(client)
                      : reply_with_error(client, error + "; a restart would undo what is not saved");
    });
}

void Controller::reply_with_state(const std::string& client, v1::Reply reply) {
    learner_.report(reply);
    report_health_(*reply.mutable_health());
    send(client, reply);
}

void Controller::reply_with_error(const std::string& client, const std::string& error) {
    v1::Reply reply;
    reply.set_error(error);
    send(client, reply);
}

void Controller::send(const std::string& client, const v1::Reply& reply) {
    port_.socket().send(zmq::buffer(client), zmq::send_flags::sndmore);
    port_.socket().send(zmq::message_t(), zmq::send_flags::sndmore);
    port_.socket().send(wire::encode(reply), zmq::send_flags::none);
}

}  // namespace ambit::service
