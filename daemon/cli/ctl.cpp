#include "ambit/client/control.hpp"
#include "cli/commands.hpp"
#include "cli/printing.hpp"

namespace ambit::cli {

void Ctl::run() const {
    const v1::Request::Verb request = verb == "settle"       ? v1::Request::SETTLE
                                      : verb == "checkpoint" ? v1::Request::CHECKPOINT
                                                             : v1::Request::STATUS;
    const v1::Reply reply = client::request(daemon.address.endpoints(), request, daemon.timeout());
    if (verb == "status") {
        fmt::print("{}\n", as_json(reply));
    } else if (verb != "checkpoint") {
        print_model(reply.model(), wants_json);
    }
}

}  // namespace ambit::cli
