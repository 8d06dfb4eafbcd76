#include "ambit/client/control.hpp"
#include "cli/commands.hpp"
#include "cli/printing.hpp"

namespace ambit::cli {

void Ctl::run() const {
    if ((verb == "reset-expert") == expert.empty())
        fail("reset-expert takes the name of an expert, and no other verb takes one");
    v1::Request request;
    request.set_verb(verb == "settle"         ? v1::Request::SETTLE
                     : verb == "checkpoint"   ? v1::Request::CHECKPOINT
                     : verb == "reset-expert" ? v1::Request::RESET_EXPERT
                                              : v1::Request::STATUS);
    request.set_expert(expert);
    const v1::Reply reply = client::request(daemon.address.endpoints(), request, daemon.timeout());
    if (verb == "status") {
        fmt::print("{}\n", as_json(reply));
    } else if (verb == "settle") {
        print_model(reply.model(), wants_json);
    }
}

}  // namespace ambit::cli
