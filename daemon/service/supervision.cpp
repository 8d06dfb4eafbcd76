#include "service/supervision.hpp"

#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>

#include <csignal>

namespace ambit::service {
namespace {

int open_stop_signal() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    // A closed terminal is a stop like any other, unless nohup has asked to ignore it.
    struct sigaction on_hang_up {};
    sigaction(SIGHUP, nullptr, &on_hang_up);
    if (on_hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

}  // namespace

Supervision::Supervision() : stop_signal_(open_stop_signal()) {
    // Neither a closed log pipe nor a limit on file sizes may end the daemon.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    sd_watchdog_enabled(/*unset_environment=*/0, &watchdog_microseconds_);
}

std::chrono::microseconds Supervision::alive_interval(std::chrono::microseconds otherwise) const {
    if (watchdog_microseconds_ == 0) return otherwise;
    return std::min(otherwise, std::chrono::microseconds(watchdog_microseconds_ / 4));
}

void Supervision::report_ready() { sd_notify(0, "READY=1"); }
void Supervision::report_alive() { sd_notify(0, "WATCHDOG=1"); }
void Supervision::report_stopping() { sd_notify(0, "STOPPING=1"); }

}  // namespace ambit::service
