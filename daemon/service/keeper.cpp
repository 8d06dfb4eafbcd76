#include "service/keeper.hpp"

#include "ambit/snapshot.hpp"
#include "service/log.hpp"

namespace ambit::service {
namespace {

/// How often the writing thread is asked whether it has finished.
constexpr std::chrono::milliseconds writing_poll(2);
constexpr std::chrono::minutes longest_write(1);

}  // namespace

Keeper::Keeper(const Options& options, const Store& store, Reservation& reservation, Learner& learner,
               Accounts& accounts)
    : store_(store),
      reservation_(reservation),
      learner_(learner),
      accounts_(accounts),
      interval_(
          std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(options.checkpoint_seconds))) {}

void Keeper::note_change() {
    if (!next_ && store_.keeps_state()) next_ = Job{Clock::now() + interval_};
}

void Keeper::request(Waiter waiter) {
    if (!store_.keeps_state())
        return waiter("this daemon runs with --no-state; 'ambit ctl model -o FILE' saves a copy");
    note_change();
    next_->due = Clock::now();
    next_->waiters.push_back(std::move(waiter));
}

Keeper::Clock::time_point Keeper::tend() {
    if (written_.valid() && written_.wait_for(Clock::duration()) == std::future_status::ready) finish_writing();
    if (!written_.valid() && next_ && Clock::now() >= next_->due) {
        writing_ = *std::exchange(next_, std::nullopt);
        written_ = std::async(std::launch::async, [this, checkpoint = copy_state()] { store_.write(checkpoint); });
    }
    if (written_.valid()) return Clock::now() + writing_poll;
    return next_ ? next_->due : Clock::time_point::max();
}

Checkpoint Keeper::copy_state() const {
    Checkpoint checkpoint{{}, {}, accounts_.state()};
    if (const NamedModel* named = learner_.model()) {
        checkpoint.snapshot = save(named->model);
        checkpoint.channels = named->channels;
    }
    checkpoint.state["lineage"] = reservation_.lineage();
    checkpoint.state["is_on_probation"] = learner_.probation().is_running();
    return checkpoint;
}

void Keeper::finish_writing() {
    if (!written_.valid()) return;
    try {
        written_.get();
        if (!std::exchange(error_, {}).empty()) log(Level::info, "checkpoints are written again");
        // In case that failed for the same cause.
        reservation_.record();
    } catch (const std::exception& error) {
        error_ = error.what();
        log(Level::error, "{}; the last checkpoint stays, and learning goes on", error_);
        note_change();
    }
    for (const Waiter& waiter : std::exchange(writing_.waiters, {})) waiter(error_);
}

std::filesystem::path Keeper::set_aside(const std::string& tag) {
    finish_writing();
    std::filesystem::path path = store_.set_aside(copy_state(), tag);
    learner_.start_afresh();
    note_change();
    return path;
}

void Keeper::close() {
    finish_writing();
    store_.write(copy_state());
    reservation_.close(learner_.model() != nullptr ? learner_.model()->model.codebook().version() : 0);
    for (const Waiter& waiter : next_.value_or(Job()).waiters) waiter({});
}

std::string Keeper::error() const {
    return written_.valid() && Clock::now() - writing_.due > longest_write ? "the disk has not answered for a minute"
                                                                           : error_;
}

}  // namespace ambit::service
