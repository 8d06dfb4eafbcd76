#pragma once

#include <set>
#include <zmq.hpp>

#include "service/options.hpp"
#include "service/reasons.hpp"

namespace ambit::service {

/// Who may do what, by CURVE key.
struct Access {
    /// Reads the files, and fails on options that make no sense together.
    explicit Access(const Options& options);

    /// Fails unless the endpoint can be bound or connected as the options stand.
    void check(const std::string& endpoint) const;

    /// Empty without `--key`.
    std::string secret_key;
    std::set<std::string> clients;
    std::set<std::string> controllers;
    bool is_insecure_allowed;
};

/// Admits the keys that are listed. Without it, ZeroMQ would admit any client that knows the daemon's public key.
class Gatekeeper {
public:
    /// It must exist before a guarded socket is bound.
    Gatekeeper(zmq::context_t& context, Access access);

    /// Makes a socket's later binds ask for a key, if there are keys. `name` is "feed", "publish" or "control".
    void guard(zmq::socket_t& socket, const std::string& name) const;

    bool is_needed() const { return !access_.secret_key.empty(); }
    zmq::socket_t& socket() { return socket_; }
    /// Answers the handshakes that wait.
    void answer();
    const Reasons& dropped() const { return dropped_; }

private:
    Access access_;
    zmq::socket_t socket_;
    Reasons dropped_;
};

}  // namespace ambit::service
