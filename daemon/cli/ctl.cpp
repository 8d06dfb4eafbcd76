#include "ambit/client/control.hpp"
#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "common/files.hpp"

namespace ambit::cli {

v1::Reply ask(const Peer& daemon, v1::Request::Verb verb, const std::string& expert) {
    constexpr std::chrono::minutes working_time(1);
    const client::Endpoints endpoints = daemon.address.endpoints();
    client::request(endpoints, v1::Request::STATUS, daemon.timeout(answer_time));
    v1::Request request;
    request.set_verb(verb);
    request.set_expert(expert);
    return client::request(endpoints, request, daemon.timeout(working_time));
}

void Ctl::run(const Peer& daemon) const {
    if (!output.path.empty()) check_model_path(output.path);
    const v1::Reply reply = ask(daemon, verb, expert);
    if (!output.path.empty()) replace_file(output.path, std::as_bytes(std::span(reply.snapshot())));
    if (verb == v1::Request::SETTLE || verb == v1::Request::MODEL) print_model(reply.model(), output.wants_json);
    if (!reply.set_aside().empty()) warn("the old model is kept as {} in the daemon's directory", reply.set_aside());
}

}  // namespace ambit::cli
