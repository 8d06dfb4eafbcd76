#include "cli/dashboard/web_server.hpp"

#include <arpa/inet.h>
#include <microhttpd.h>

#include "common/files.hpp"
#include "common/text.hpp"

namespace ambit::cli {
namespace {

constexpr unsigned most_connections = 64;
constexpr unsigned idle_seconds = 10;

/// Another site can point its own name at 127.0.0.1, and a browser then sends that name. Any port will do, for tunnels.
bool is_loopback(std::string_view host) {
    const std::size_t colon = host.find_last_not_of("0123456789");
    if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
    return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

MHD_Result send(MHD_Connection* connection, unsigned status, WebServer::Document document) {
    MHD_Response* response =
        MHD_create_response_from_buffer(document.body.size(), document.body.data(), MHD_RESPMEM_MUST_COPY);
    if (response == nullptr) return MHD_NO;
    const std::pair<const char*, const char*> headers[] = {
        {"Content-Type", document.type},
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; frame-ancestors "
         "'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cache-Control", "no-store"},
        {"Allow", "GET, HEAD"}};
    for (const auto& [name, value] : headers) MHD_add_response_header(response, name, value);
    const MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

MHD_Result answer(void* server, MHD_Connection* connection, const char* path, const char* method,
                  const char* /*version*/, const char* /*upload*/, std::size_t* /*upload_size*/, void** /*state*/) {
    constexpr const char* text = "text/plain; charset=utf-8";
    const char* host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    if (host == nullptr || !is_loopback(host))
        return send(connection, MHD_HTTP_FORBIDDEN, {text, "Ask for it as 127.0.0.1 or localhost.\n"});
    if (std::string_view(method) != "GET" && std::string_view(method) != "HEAD")
        return send(connection, MHD_HTTP_METHOD_NOT_ALLOWED, {text, "The dashboard is read-only.\n"});
    std::optional<WebServer::Document> found = static_cast<const WebServer*>(server)->find(path);
    return found ? send(connection, MHD_HTTP_OK, *std::move(found))
                 : send(connection, MHD_HTTP_NOT_FOUND, {text, "There are / and /metrics.\n"});
}

}  // namespace

WebServer::WebServer(std::uint16_t port, std::map<std::string, Document> documents)
    : documents_(std::move(documents)), daemon_(nullptr, MHD_stop_daemon) {
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    daemon_.reset(MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, port, nullptr, nullptr, answer, this,
                                   MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_CONNECTION_LIMIT, most_connections,
                                   MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, MHD_OPTION_END));
    if (daemon_ == nullptr) fail_with_errno("listen on", fmt::format("127.0.0.1:{} (--port chooses another)", port));
}

std::uint16_t WebServer::port() const { return MHD_get_daemon_info(daemon_.get(), MHD_DAEMON_INFO_BIND_PORT)->port; }

void WebServer::replace(const std::string& path, std::string body) {
    const std::scoped_lock lock(mutex_);
    documents_.at(path).body = std::move(body);
}

std::optional<WebServer::Document> WebServer::find(const std::string& path) const {
    const std::scoped_lock lock(mutex_);
    const auto found = documents_.find(path);
    return found != documents_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace ambit::cli
