#pragma once

#include <chrono>

#include "common/files.hpp"

namespace ambit::service {

/// The daemon's dealings with whoever runs it: stop signals, and systemd's readiness and watchdog.
class Supervision {
public:
    /// It must come before any thread starts, so that they all leave the signals to it.
    Supervision();

    /// Readable once the daemon should stop. A handler would only interrupt ZeroMQ's calls.
    int stop_signal() const { return *stop_signal_; }
    /// How often `report_alive` is due; `otherwise` if that is often enough.
    std::chrono::microseconds alive_interval(std::chrono::microseconds otherwise) const;

    // These do nothing unless systemd has asked for them.
    static void report_ready();
    static void report_alive();
    static void report_stopping();

private:
    Descriptor stop_signal_;
    /// 0 if there is no watchdog.
    std::uint64_t watchdog_microseconds_ = 0;
};

}  // namespace ambit::service
