#include "service/endpoint.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <charconv>

#include "client/wire.hpp"
#include "common/files.hpp"

namespace ambit::service {
namespace {

constexpr std::string_view connect_prefix = "connect:";
constexpr std::string_view ipc_prefix = "ipc://";
constexpr std::size_t socket_path_limit = sizeof sockaddr_un::sun_path - 1;

bool is_listening(const std::filesystem::path& path) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    path.string().copy(address.sun_path, socket_path_limit);
    const Descriptor probe(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    return ::connect(*probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

/// ZeroMQ would take 70000 for port 4464, and 55x for 55.
bool has_port(std::string_view address) {
    const std::string_view text = address.substr(address.rfind(':') + 1);
    std::uint16_t port = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
    return text == "*" || (error == std::errc() && end == text.end());
}

}  // namespace

Endpoint::Endpoint(const std::string& text)
    : is_bound(!text.starts_with(connect_prefix)), address(text.substr(is_bound ? 0 : connect_prefix.size())) {
    if (is_ipc() && address.size() - ipc_prefix.size() > socket_path_limit)
        fail("cannot use {}: a socket's path has at most {} bytes; choose a shorter --dir", text, socket_path_limit);
    if (!is_ipc() && !(address.starts_with("tcp://") && has_port(address)))
        fail("{} is not an endpoint; write tcp://HOST:PORT or ipc://PATH, or connect: before one", in_quotes(text));
}

bool Endpoint::is_ipc() const { return address.starts_with(ipc_prefix); }

bool Endpoint::is_local() const {
    return is_ipc() || address.starts_with("tcp://127.0.0.1:") || address.starts_with("tcp://[::1]:") ||
           address.starts_with("tcp://lo:");
}

void Endpoint::check_vacant() const {
    if (!wire::is_file(address)) return;
    // ZeroMQ would delete whatever is there.
    const std::filesystem::path path = address.substr(ipc_prefix.size());
    if (exists(path) && !is_socket(path)) fail("cannot bind {}: a file of another kind is in the way", address);
    if (is_listening(path)) fail("cannot bind {}: another program is listening there", address);
}

Names endpoints_of(const std::string& name, const Names& given, const std::filesystem::path& directory) {
    const std::filesystem::path path = directory / name;
    const auto is_own = [&](const std::string& endpoint) {
        return endpoint.starts_with(ipc_prefix) &&
               std::filesystem::weakly_canonical(std::filesystem::absolute(endpoint.substr(ipc_prefix.size()))) ==
                   weakly_canonical(absolute(path));
    };
    const bool fits = ::access(directory.c_str(), W_OK) == 0 && path.string().size() <= socket_path_limit;
    Names endpoints = given;
    if (given.empty() || (fits && std::ranges::none_of(given, is_own)))
        endpoints.insert(endpoints.begin(), std::string(ipc_prefix) + path.string());
    return endpoints;
}

}  // namespace ambit::service
