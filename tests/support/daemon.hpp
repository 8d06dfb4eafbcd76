#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "ambit/client/control.hpp"

namespace ambit::test {

/// An ambitd in a temporary directory.
class Daemon {
public:
    Daemon() {
        if (::mkdtemp(directory_.data()) == nullptr) throw std::runtime_error("cannot create " + directory_);
    }
    Daemon(const Daemon&) = delete;
    Daemon& operator=(const Daemon&) = delete;
    ~Daemon() {
        // A sanitizer's finding in the daemon must fail the test. One that is stopped as it starts dies of the signal.
        if (const int status = stop(); WIFEXITED(status) && WEXITSTATUS(status) != 0) std::abort();
        std::error_code ignored;
        std::filesystem::remove_all(directory_, ignored);
    }

    client::Endpoints endpoints() const { return client::Endpoints::in(directory_); }
    v1::Reply status() const { return client::request(endpoints(), v1::Request::STATUS); }

    void start(std::string option = "--contexts=auto") {
        std::string program = AMBITD;
        std::string directory = "--dir=" + directory_;
        char* arguments[] = {program.data(), directory.data(), option.data(), nullptr};
        if (::posix_spawn(&process_, AMBITD, nullptr, nullptr, arguments, environ) != 0)
            throw std::runtime_error("cannot start " AMBITD);
    }

    /// The next start makes a fresh model.
    void forget() const { std::filesystem::remove(directory_ + "/model.ambit"); }

    /// Returns the wait status.
    int stop() {
        int status = 0;
        if (process_ == 0) return status;
        ::kill(process_, SIGTERM);
        ::waitpid(std::exchange(process_, 0), &status, 0);
        return status;
    }

private:
    std::string directory_ = std::filesystem::temp_directory_path() / "ambit-XXXXXX";
    pid_t process_ = 0;
};

}  // namespace ambit::test
