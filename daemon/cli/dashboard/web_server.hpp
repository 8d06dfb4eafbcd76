#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

struct MHD_Daemon;

namespace ambit::cli {

/// Serves ready-made documents on loopback, from a thread of its own. No request reaches anything else.
class WebServer {
public:
    struct Document {
        const char* type;
        std::string body;
    };

    /// It serves the `documents`, by path, from the start. With the port 0 it takes any that is free.
    WebServer(std::uint16_t port, std::map<std::string, Document> documents);

    std::uint16_t port() const;
    void replace(const std::string& path, std::string body);
    std::optional<Document> find(const std::string& path) const;

private:
    mutable std::mutex mutex_;
    std::map<std::string, Document> documents_;
    /// Last, so that its thread ends first.
    std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> daemon_;
};

}  // namespace ambit::cli
