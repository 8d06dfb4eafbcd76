#include "service/gatekeeper.hpp"

#include <zmq_addon.hpp>

#include "ambit/client/keys.hpp"
#include "service/endpoint.hpp"
#include "service/log.hpp"

namespace ambit::service {
namespace {

/// ZMQ_ZAP_ENFORCE_DOMAIN, which libzmq names only in its draft headers. It admits nobody if the gatekeeper is gone.
constexpr int enforce_domain = 93;

/// The frames of a request in ZeroMQ's RFC 27.
enum ZapFrame { zap_version, zap_request, zap_domain, zap_address, zap_identity, zap_mechanism, zap_key, zap_frames };

std::set<std::string> keys_in(const Names& files) {
    std::set<std::string> keys;
    for (const std::string& file : files) {
        for (const std::string& key : client::read_public_keys(file)) keys.insert(key);
    }
    return keys;
}

/// Empty if the request has none.
std::string key_of(const std::vector<zmq::message_t>& request) {
    constexpr std::size_t key_bytes = 32;
    std::array<char, 41> text{};
    if (request.size() != zap_frames || request[zap_key].size() != key_bytes) return {};
    return zmq_z85_encode(text.data(), request[zap_key].data<std::uint8_t>(), key_bytes);
}

}  // namespace

Access::Access(const Options& options)
    : secret_key(options.keys.own.empty() ? "" : client::read_secret_key(options.keys.own)),
      clients(keys_in(options.keys.clients)),
      controllers(keys_in(options.keys.controllers)),
      is_insecure_allowed(options.is_insecure_allowed) {
    clients.insert(controllers.begin(), controllers.end());
    if (secret_key.empty() != clients.empty())
        fail("--key and a list of allowed keys, --allow or --allow-control, go together; see 'ambit keygen --help'");
    if (!secret_key.empty() && is_insecure_allowed) fail("--insecure contradicts --key");
    for (const Names* endpoints : {&options.feed, &options.publish, &options.control}) {
        for (const std::string& endpoint : *endpoints) {
            check(endpoint);
            if (std::ranges::count(*endpoints, endpoint) > 1) fail("{} is given twice", endpoint);
        }
    }
}

void Access::check(const std::string& endpoint) const {
    const Endpoint parsed(endpoint);
    if (parsed.is_bound && !parsed.is_local() && secret_key.empty() && !is_insecure_allowed) {
        fail("{} may be open to other machines; bind to tcp://127.0.0.1:PORT, or give --key and --allow, or --insecure",
             endpoint);
    }
}

Gatekeeper::Gatekeeper(zmq::context_t& context, Access access)
    : access_(std::move(access)), socket_(context, zmq::socket_type::rep) {
    socket_.set(zmq::sockopt::linger, 0);
    socket_.bind("inproc://zeromq.zap.01");
}

void Gatekeeper::guard(zmq::socket_t& socket, const std::string& name) const {
    if (!is_needed()) return;
    socket.set(zmq::sockopt::curve_secretkey, access_.secret_key);
    socket.set(zmq::sockopt::curve_server, true);
    socket.set(zmq::sockopt::zap_domain, name);
    socket.set(zmq::sockopt::integral_option<enforce_domain, int>(), 1);
}

void Gatekeeper::answer() {
    for (std::vector<zmq::message_t> request;
         zmq::recv_multipart(socket_, std::back_inserter(request), zmq::recv_flags::dontwait); request.clear()) {
        const std::string socket_name = request.at(zap_domain).to_string();
        const std::string key = key_of(request);
        // A guarded endpoint speaks only CURVE, so one without a mechanism is one that the daemon connects to.
        const bool is_allowed = request.at(zap_mechanism).to_string_view() == "NULL" ||
                                (socket_name == "control" ? access_.controllers : access_.clients).contains(key);
        if (!is_allowed) {
            ++dropped_["key"];
            log(Level::warning, "refused {} on the {} socket: its key {} is not in --{}",
                request.at(zap_address).to_string(), socket_name, key,
                socket_name == "control" ? "allow-control" : "allow");
        }
        const zmq::const_buffer empty;
        zmq::send_multipart(
            socket_, std::array{zmq::str_buffer("1.0"), zmq::buffer(request.at(zap_request).to_string_view()),
                                is_allowed ? zmq::str_buffer("200") : zmq::str_buffer("400"), empty, empty, empty});
    }
}

}  // namespace ambit::service
