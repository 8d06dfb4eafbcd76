#pragma once

#include <string>

#include "service/options.hpp"

namespace ambit::service {

/// An endpoint as the options write it: ZeroMQ's own to bind, or that after "connect:".
struct Endpoint {
    /// Fails if it is neither ipc nor tcp with a port.
    explicit Endpoint(const std::string& text);

    bool is_ipc() const;
    /// Whether other machines cannot reach it.
    bool is_local() const;
    /// Fails if binding would destroy a file, or take a socket from another program.
    void check_vacant() const;

    bool is_bound;
    std::string address;
};

/// The socket of this name in the directory, then those that are given. Where others are given, one that the
/// directory cannot hold is left out.
Names endpoints_of(const std::string& name, const Names& given, const std::filesystem::path& directory);

}  // namespace ambit::service
