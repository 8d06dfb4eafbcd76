#pragma once

#include <chrono>

#include "ambit/client/endpoints.hpp"
#include "ambit/v1/control.pb.h"

namespace ambit::client {

/// Has the daemon carry out one request. Throws `Error` if it fails, or does not answer in time.
v1::Reply request(const Endpoints& daemon, v1::Request::Verb verb,
                  std::chrono::milliseconds timeout = std::chrono::seconds(10));

/// The same for a verb that needs more, such as an expert's name. It sets the protocol.
v1::Reply request(const Endpoints& daemon, v1::Request request,
                  std::chrono::milliseconds timeout = std::chrono::seconds(10));

}  // namespace ambit::client
