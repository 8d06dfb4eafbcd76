#pragma once

#include "service/keeper.hpp"
#include "service/port.hpp"

namespace ambit::service {

/// The control socket: carries out each request, and replies.
class Controller {
public:
    /// Keeps the references. `count_dropped` adds up the connections that the daemon has ended.
    Controller(zmq::context_t& context, std::size_t max_connections, Learner& learner, Keeper& keeper,
               std::function<Reasons()> count_dropped);

    Port& port() { return port_; }
    /// Takes one request, if one waits.
    void answer();

private:
    void carry_out(const v1::Request& request, const std::string& client);
    void reply_with_state(const std::string& client, v1::Reply reply = {});
    void reply_with_error(const std::string& client, const std::string& error);
    void send(const std::string& client, const v1::Reply& reply);

    Port port_;
    Learner& learner_;
    Keeper& keeper_;
    std::function<Reasons()> count_dropped_;
};

}  // namespace ambit::service
