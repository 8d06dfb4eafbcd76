#pragma once

#include "service/decoder.hpp"
#include "service/keeper.hpp"
#include "service/learner.hpp"

namespace ambit::service {

/// Takes the messages of the feed: accounts for their samples, passes the new ones to the learner, and answers with the
/// source's progress.
class Intake {
public:
    /// Keeps the references.
    Intake(const Options& options, Accounts& accounts, LiveModel& live, Learner& learner, Keeper& keeper,
           Broadcaster& broadcaster)
        : options_(options),
          accounts_(accounts),
          live_(live),
          learner_(learner),
          keeper_(keeper),
          broadcaster_(broadcaster) {}

    /// `pause` is called between the parts of a long batch.
    void take(wire::Envelope message, const Decoder& decoder, const Pause& pause);
    /// Call it when no more messages are at hand. Until then, short batches of one source share their answers.
    void flush();
    /// For a message that there was no room for.
    void count_shed();
    /// For a message so large that it ended its connection.
    void count_unread() { count_malformed("size"); }

private:
    void count_malformed(const char* reason);
    void take_batch(const Pause& pause);
    /// Why the model cannot take the batch, after it has given way if it should.
    std::string admit_shape();
    /// Learns the batch from the run's next index on.
    void take_new_part(std::uint64_t first, Account& account, std::string& refusal, const Pause& pause);
    void note_progress(const Account& account, const std::string& refusal);

    const Options& options_;
    Accounts& accounts_;
    LiveModel& live_;
    Learner& learner_;
    Keeper& keeper_;
    Broadcaster& broadcaster_;
    v1::Batch batch_;
    /// Of the messages that `batch_` has held.
    std::size_t batch_bytes_ = 0;
    v1::Progress progress_;
    /// The samples and beacons that `progress_` is yet to answer.
    std::size_t unanswered_ = 0;
};

}  // namespace ambit::service
