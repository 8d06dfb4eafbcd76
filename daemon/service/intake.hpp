#pragma once

#include <chrono>

#include "service/learner.hpp"

namespace ambit::service {

/// Takes the messages of the feed: checks each, accounts for its samples, passes the new ones to the learner, and
/// answers with the source's progress.
class Intake {
public:
    /// Keeps the references.
    Intake(Accounts& accounts, Learner& learner, Broadcaster& broadcaster)
        : accounts_(accounts), learner_(learner), broadcaster_(broadcaster) {}

    void take(const wire::Envelope& message);

private:
    void take_batch();
    /// Logs a few lines a second at most, so that a broken source cannot fill the disk.
    void complain(const std::string& message);

    Accounts& accounts_;
    Learner& learner_;
    Broadcaster& broadcaster_;
    v1::Batch batch_;
    std::chrono::steady_clock::time_point second_started_;
    std::uint64_t complaints_this_second_ = 0;
};

}  // namespace ambit::service
