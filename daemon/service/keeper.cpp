#include "service/keeper.hpp"

#include "service/log.hpp"
#include "service/shapes.hpp"

namespace ambit::service {
namespace {

/// How often the writing thread is asked whether it has finished.
constexpr std::chrono::milliseconds writing_poll(2);
constexpr std::chrono::minutes longest_write(1);

}  // namespace

Keeper::Keeper(const Options& options, const Store& store, Reservation& reservation, LiveModel& live,
               Accounts& accounts)
    : options_(options),
      store_(store),
      reservation_(reservation),
      live_(live),
      accounts_(accounts),
      interval_(
          std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(options.checkpoint_seconds))) {}

void Keeper::note_change() {
    if (!next_ && store_.keeps_state()) next_ = Job{Clock::now() + interval_};
}

void Keeper::request(Waiter waiter) {
    if (!store_.keeps_state()) return waiter({});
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
    Checkpoint checkpoint{live_.named() != nullptr ? snapshot_of(*live_.named()) : std::vector<std::byte>(),
                          accounts_.state()};
    checkpoint.state["lineage"] = reservation_.lineage();
    checkpoint.state["is_on_probation"] = live_.probation.is_running();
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

std::filesystem::path Keeper::reset() {
    std::optional<NamedModel> seed;
    if (!options_.model.resume.empty()) seed = options_.model.read_agreeing(options_.model.resume);
    check_model(options_, seed);
    finish_writing();
    std::filesystem::path path = store_.set_aside(copy_state(), store_.fresh_tag("reset"), /*spares_larger=*/false);
    live_.replace(std::move(seed));
    note_change();
    return path;
}

std::filesystem::path Keeper::displace() {
    finish_writing();
    std::filesystem::path path = store_.set_aside(copy_state(), "displaced", /*spares_larger=*/true);
    live_.replace(std::nullopt);
    note_change();
    return path;
}

void Keeper::load(NamedModel named) {
    finish_writing();
    if (live_.named() != nullptr) store_.keep_copy(copy_state(), "replaced");
    live_.load(std::move(named));
}

void Keeper::close() {
    finish_writing();
    store_.write(copy_state());
    reservation_.close(live_.named() != nullptr ? live_.named()->model.codebook().version() : 0);
    for (const Waiter& waiter : next_.value_or(Job()).waiters) waiter({});
}

std::string Keeper::error() const {
    if (written_.valid() && Clock::now() - writing_.due > longest_write)
        return "the disk has not answered for a minute";
    return error_.empty() ? reservation_.error() : error_;
}

}  // namespace ambit::service
