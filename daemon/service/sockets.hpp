#pragma once

#include <string>
#include <zmq.hpp>

namespace ambit::service {

/// Binds a socket, or connects it if the endpoint starts with "connect:". Binding to an address that other machines can
/// reach needs `is_insecure_allowed`.
void attach(zmq::socket_t& socket, const std::string& endpoint, bool is_insecure_allowed);

}  // namespace ambit::service
