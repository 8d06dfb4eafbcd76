#include "ambit/client/control.hpp"

#include "client/wire.hpp"

namespace ambit::client {

v1::Reply request(const Endpoints& daemon, v1::Request::Verb verb, std::chrono::milliseconds timeout) {
    v1::Request message;
    message.set_verb(verb);
    return request(daemon, message, timeout);
}

v1::Reply request(const Endpoints& daemon, v1::Request request, std::chrono::milliseconds timeout) {
    zmq::context_t context;
    zmq::socket_t socket = wire::connect(context, zmq::socket_type::req, daemon.control, daemon.keys);
    request.set_protocol(wire::protocol);
    socket.send(wire::encode(request), zmq::send_flags::none);

    wire::Envelope answer;
    if (!answer.receive(socket, timeout)) throw Error(wire::silence_at(daemon.control));
    v1::Reply reply;
    if (!wire::decode(answer.body(), reply)) throw Error("the answer from " + daemon.control + " is not from ambitd");
    if (!reply.error().empty()) throw Error(reply.error());
    return reply;
}

}  // namespace ambit::client
