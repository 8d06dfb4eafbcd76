#pragma once

#include <future>

#include "service/accounts.hpp"
#include "service/live_model.hpp"
#include "service/store.hpp"

namespace ambit::service {

/// Keeps the state on disk. Learning pauses only while it is copied; another thread writes the copy.
class Keeper {
public:
    using Clock = std::chrono::steady_clock;
    /// Gets the reason if the checkpoint has failed, and else nothing.
    using Waiter = std::function<void(const std::string& error)>;

    /// Keeps the references.
    Keeper(const Options& options, const Store& store, Reservation& reservation, LiveModel& live, Accounts& accounts);

    /// A checkpoint follows within the interval.
    void note_change();
    /// Starts one as soon as it can.
    void request(Waiter waiter);
    /// Starts and finishes what is due. Returns when to call it again.
    Clock::time_point tend();

    /// Moves the model to a file of its own, which it returns, and starts afresh. Fails, and changes
    /// nothing, if that file cannot be written.
    std::filesystem::path reset();
    /// The same for a model on probation. Only the largest is kept, so that they cannot pile up.
    std::filesystem::path displace();
    /// Goes on with this model. The one before is kept in a file, until the next time.
    void load(NamedModel named);
    /// The last checkpoint. Fails if it cannot be written.
    void close();

    /// Empty while checkpoints succeed.
    std::string error() const;

private:
    /// A checkpoint that is due, or is being written.
    struct Job {
        Clock::time_point due;
        std::vector<Waiter> waiters = {};
    };

    Checkpoint copy_state() const;
    void finish_writing();

    const Options& options_;
    const Store& store_;
    Reservation& reservation_;
    LiveModel& live_;
    Accounts& accounts_;
    Clock::duration interval_;

    std::optional<Job> next_;
    Job writing_;
    /// Valid while `writing_` is.
    std::future<void> written_;
    std::string error_;
};

}  // namespace ambit::service
