#include "ambit/client/control.hpp"
#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "common/files.hpp"

namespace ambit::cli {

v1::Reply ask(const Peer& daemon, v1::Request::Verb verb, v1::Request request) {
    constexpr std::chrono::minutes working_time(1);
    const client::Endpoints endpoints = daemon.address.endpoints();
    client::request(endpoints, v1::Request::STATUS, daemon.timeout(answer_time));
    request.set_verb(verb);
    return client::request(endpoints, std::move(request), daemon.timeout(working_time));
}

void Ctl::run(const Peer& daemon) const {
    if (!output.path.empty()) check_model_path(output.path);
    if (!is_utf8(name) || !is_utf8(expert)) fail("a name must be UTF-8");
    v1::Request request;
    request.set_expert(expert);
    request.set_context(context);
    request.set_name(name);
    if (verb == v1::Request::LOAD) {
        // Without the accounts of the daemon that it may come from.
        NamedModel named = read_model(file_to_load);
        named.daemon_state.clear();
        const std::vector<std::byte> snapshot = snapshot_of(named);
        request.set_snapshot(snapshot.data(), snapshot.size());
    }
    const v1::Reply reply = ask(daemon, verb, std::move(request));
    if (!output.path.empty()) replace_file(output.path, std::as_bytes(std::span(reply.snapshot())));
    if (verb == v1::Request::SETTLE || verb == v1::Request::MODEL || verb == v1::Request::FREEZE ||
        verb == v1::Request::COMMISSION || verb == v1::Request::LOAD)
        print_model(reply.model(), output.wants_json);
    if (!reply.set_aside().empty()) warn("the old model is kept as {} in the daemon's directory", reply.set_aside());
}

}  // namespace ambit::cli
