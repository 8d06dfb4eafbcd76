#include "service/sockets.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>

#include "common/files.hpp"
#include "common/text.hpp"

namespace ambit::service {
namespace {

bool is_listening(const std::filesystem::path& path) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    path.string().copy(address.sun_path, sizeof address.sun_path - 1);
    const Descriptor probe(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    return ::connect(*probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

void check_bindable(const std::string& endpoint, bool is_insecure_allowed) {
    const std::string_view ipc = "ipc://";
    if (endpoint.starts_with(ipc) && !endpoint.starts_with("ipc://@")) {
        // ZeroMQ would delete whatever is there.
        const std::filesystem::path path = endpoint.substr(ipc.size());
        if (exists(path) && !is_socket(path)) fail("cannot bind {}: a file of another kind is in the way", endpoint);
        if (is_listening(path)) fail("cannot bind {}: another program is listening there", endpoint);
        return;
    }
    const bool is_loopback = endpoint.starts_with("tcp://127.0.0.1:") || endpoint.starts_with("tcp://[::1]:") ||
                             endpoint.starts_with("tcp://lo:");
    if (endpoint.starts_with(ipc) || is_loopback || is_insecure_allowed) return;
    fail("{} may be open to other machines; bind to tcp://127.0.0.1:PORT, or allow it with --insecure", endpoint);
}

}  // namespace

void attach(zmq::socket_t& socket, const std::string& endpoint, bool is_insecure_allowed) {
    const std::string_view connect = "connect:";
    socket.set(zmq::sockopt::ipv6, endpoint.find('[') != std::string::npos);
    socket.set(zmq::sockopt::tcp_keepalive, 1);
    try {
        if (endpoint.starts_with(connect)) return socket.connect(endpoint.substr(connect.size()));
        check_bindable(endpoint, is_insecure_allowed);
        socket.bind(endpoint);
    } catch (const zmq::error_t& error) {
        fail("cannot use {}: {}{}", endpoint, error.what(),
             error.num() == ENAMETOOLONG ? "; choose a shorter --dir" : "");
    }
}

}  // namespace ambit::service
