#pragma once

#include "service/keeper.hpp"
#include "service/learner.hpp"
#include "service/port.hpp"

namespace ambit::service {

/// The control socket: carries out each request, and replies.
class Controller {
public:
    /// Keeps the references.
    Controller(zmq::context_t& context, const Options& options, LiveModel& live, Learner& learner, Keeper& keeper,
               std::function<void(v1::Health&)> report_health);

    Port& port() { return port_; }
    /// Takes one request, if one waits.
    void answer();

private:
    void carry_out(const v1::Request& request, const std::string& client);
    /// For the verbs that change a setting of the model.
    void change(const v1::Request& request, NamedModel& named);
    void load(const std::string& snapshot);

    /// So that a crash cannot take back what the client was told.
    void reply_when_saved(const std::string& client);
    void reply_with_state(const std::string& client, v1::Reply reply = {});
    void reply_with_error(const std::string& client, const std::string& error);
    void send(const std::string& client, const v1::Reply& reply);

    Port port_;
    const Options& options_;
    LiveModel& live_;
    Learner& learner_;
    Keeper& keeper_;
    std::function<void(v1::Health&)> report_health_;
};

}  // namespace ambit::service
