#include "service/intake.hpp"

#include <spdlog/spdlog.h>

namespace ambit::service {
namespace {

constexpr std::uint64_t complaints_per_second = 5;
/// Leaves room to add up many runs.
constexpr std::uint64_t index_limit = 1ULL << 53U;

/// Reads a message into `batch`. Returns what keeps it from being one, or null.
const char* read_batch(const wire::Envelope& message, v1::Batch& batch) {
    if (message.frames != 1) return "it has several frames";
    if (message.body().size() > wire::batch_byte_limit) return "it is larger than 4 MiB";
    if (!wire::decode(message.body(), batch)) return "it is not a Batch in Protobuf's encoding";
    return batch.protocol() != wire::protocol ? "its protocol field is not 1" : nullptr;
}

/// What is wrong within a batch, or null.
const char* flaw_of(const v1::Batch& batch) {
    if (batch.source().size() > wire::source_name_limit) return "its source has more than 128 bytes";
    if (batch.first_index() > index_limit || batch.kept_from() > batch.first_index())
        return "its indices are impossible";
    if (batch.channels() > channel_limit) return "it has more than 4096 channels";

    if (batch.has_late()) {
        if (batch.channels() != 0 || !batch.values().empty()) return "it has both samples and late labels";
        return batch.late().indices_size() != batch.late().labels_size() ? "it does not have one index per late label"
                                                                         : nullptr;
    }

    using wire::none_or;
    const std::size_t count = wire::length_of(batch);
    if (!none_or(batch.values_size(), count * batch.channels())) return "its values are not a whole number of samples";
    if (!none_or(batch.weights_size(), count)) return "it does not have one weight per sample";
    if (!none_or(batch.times_size(), count)) return "it does not have one time per sample";
    if (!none_or(batch.labels_size(), count)) return "it does not have one label per sample";
    if (batch.score_columns_size() > int{input_limit}) return "it has more than 1024 score columns";
    if (wire::span_of(batch.scores()).size() != count * batch.score_columns_size())
        return "it does not have one score per sample and column";
    if (batch.channels() != 0 && !none_or(batch.channel_names_size(), batch.channels()))
        return "it does not have one name per channel";
    const auto is_long = [](const std::string& name) { return name.size() > wire::channel_name_limit; };
    return std::ranges::any_of(batch.channel_names(), is_long) ? "a channel's name has more than 256 bytes" : nullptr;
}

}  // namespace

void Intake::take(const wire::Envelope& message) {
    if (const char* obstacle = read_batch(message, batch_)) {
        complain(fmt::format("malformed message: {}", obstacle));
    } else if (const char* flaw = flaw_of(batch_)) {
        complain(fmt::format("malformed batch from source {}: {}", in_quotes(batch_.source()), flaw));
    } else {
        return take_batch();
    }
    accounts_.samples.count_malformed();
    // A reused message keeps the memory that a bad one made it take.
    batch_ = v1::Batch();
}

void Intake::take_batch() {
    Account& account =
        (batch_.has_late() ? accounts_.labels : accounts_.samples).account_of(batch_.source(), batch_.run());
    const std::uint64_t first = batch_.has_first_index() ? batch_.first_index() : account.next_index();
    const std::uint64_t gone_before = batch_.has_kept_from() ? batch_.kept_from() : first;
    if (gone_before > account.next_index()) {
        complain(fmt::format("source {}: lost {} {}", in_quotes(batch_.source()), gone_before - account.next_index(),
                             batch_.has_late() ? "labels" : "samples"));
        account.lost += gone_before - account.next_index();
    }

    Learner::Outcome outcome{.tally = {}, .refusal = learner_.refusal_of(batch_)};
    const std::uint64_t next = account.next_index();
    const std::uint64_t end = first + wire::length_of(batch_);
    // A batch beyond `next` will be sent again, after those that are missing; one before it is a duplicate.
    if (first <= next && next < end) {
        outcome.tally.rejected = end - next;
        if (outcome.refusal.empty())
            outcome =
                batch_.has_late() ? learner_.teach(batch_, next - first) : learner_.learn(batch_, next - first, next);
        account.learned += outcome.tally.accepted;
        account.rejected += outcome.tally.rejected;
        account.rejected_labels += outcome.rejected_labels;
        if (outcome.tally.rejected != 0 && !batch_.has_late()) {
            complain(fmt::format("source {}: rejected {} samples: {}", in_quotes(batch_.source()),
                                 outcome.tally.rejected,
                                 outcome.refusal.empty() ? "a value, weight or time is out of range, or all are missing"
                                                         : outcome.refusal));
        }
        if (!outcome.complaint.empty())
            complain(fmt::format("source {}: {}", in_quotes(batch_.source()), outcome.complaint));
    }

    const std::string topic = wire::progress_topic(batch_.source());
    if (!broadcaster_.is_wanted(topic)) return;
    v1::Progress progress;
    progress.set_source(batch_.source());
    progress.set_run(batch_.run());
    progress.set_next_index(account.next_index());
    progress.set_rejected(account.rejected);
    progress.set_rejected_labels(account.rejected_labels);
    progress.set_lost(account.lost);
    progress.set_refusal(outcome.refusal);
    broadcaster_.send(topic, progress);
}

void Intake::complain(const std::string& message) {
    const auto now = std::chrono::steady_clock::now();
    if (now - second_started_ >= std::chrono::seconds(1)) {
        second_started_ = now;
        complaints_this_second_ = 0;
    }
    if (++complaints_this_second_ > complaints_per_second) return;
    spdlog::warn("{}{}", message,
                 complaints_this_second_ == complaints_per_second ? " (more in this second are only counted)" : "");
}

}  // namespace ambit::service
