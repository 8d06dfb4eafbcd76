#include "service/controller.hpp"

#include "service/batch_check.hpp"
#include "service/log.hpp"

namespace ambit::service {
namespace {

constexpr std::size_t request_byte_limit = 256U << 10U;
/// Up to here a request that is too large gets an answer.
constexpr std::int64_t request_frame_limit = 4 * request_byte_limit;
/// Each way. A client waits for its reply, and a reply can hold a whole model.
constexpr int control_queue = 8;

}  // namespace

Controller::Controller(zmq::context_t& context, std::size_t max_connections, Learner& learner, Keeper& keeper,
                       std::function<Reasons()> count_dropped)
    : port_(context, zmq::socket_type::router, "control", request_frame_limit, max_connections),
      learner_(learner),
      keeper_(keeper),
      count_dropped_(std::move(count_dropped)) {
    port_.socket().set(zmq::sockopt::rcvhwm, control_queue);
    port_.socket().set(zmq::sockopt::sndhwm, control_queue);
}

void Controller::answer() {
    wire::Envelope message;
    if (!message.receive(port_.socket())) return;
    const std::string client = message.first.to_string();
    try {
        v1::Request request;
        if (message.body().size() > request_byte_limit) fail("a request may have at most 256 KiB");
        if (!wire::decode(message.body(), request) || request.protocol() != wire::protocol)
            fail("this is not a Request of protocol 1");
        if (request.verb() == v1::Request::VERB_UNSPECIFIED || !v1::Request::Verb_IsValid(request.verb()))
            fail("the daemon does not know this verb");
        carry_out(request, client);
    } catch (const std::exception& error) {
        reply_with_error(client, error.what());
    }
}

void Controller::carry_out(const v1::Request& request, const std::string& client) {
    if (request.verb() == v1::Request::STATUS) return reply_with_state(client);
    NamedModel* named = learner_.model();
    if (named == nullptr) fail("the daemon has no model yet: feed it some samples first");

    v1::Reply reply;
    switch (request.verb()) {
        case v1::Request::CHECKPOINT:
            return keeper_.request([this, client](const std::string& error) {
                error.empty() ? reply_with_state(client) : reply_with_error(client, error);
            });
        case v1::Request::RESET_EXPERT:
            learner_.reset_expert(request.expert());
            // A crash must not bring the old expert back.
            return keeper_.request([this, client](const std::string& /*logged*/) { reply_with_state(client); });
        case v1::Request::ASSIGN:
            if (const std::optional<Flaw> flaw = flaw_of(request.batch()))
                fail("the batch is malformed: {}", flaw->text);
            learner_.assign(request.batch(), reply);
            return send(client, reply);
        case v1::Request::MODEL: {
            const std::vector<std::byte> snapshot = snapshot_of(named->model, named->channels);
            reply.set_snapshot(snapshot.data(), snapshot.size());
            break;
        }
        case v1::Request::RESET:
            reply.set_set_aside(keeper_.reset().filename().string());
            log(Level::info, "reset{}",
                reply.set_aside().empty() ? "" : "; the old model is kept as " + reply.set_aside());
            break;
        default:
            named->model.settle();
            keeper_.note_change();
    }
    reply_with_state(client, std::move(reply));
}

void Controller::reply_with_state(const std::string& client, v1::Reply reply) {
    learner_.report(reply);
    reply.mutable_health()->set_checkpoint_error(keeper_.error());
    add_reasons(*reply.mutable_health()->mutable_dropped_for(), count_dropped_());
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
