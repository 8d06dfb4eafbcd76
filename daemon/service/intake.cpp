#include "service/intake.hpp"

#include <spdlog/spdlog.h>

namespace ambit::service {
namespace {

constexpr std::uint64_t complaints_per_second = 5;
/// Leaves room to add up many runs.
constexpr std::uint64_t index_limit = 1ULL << 53U;

std::size_t sample_count(const v1::Batch& batch) {
    return batch.channels() == 0 ? 0 : batch.values_size() / batch.channels();
}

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

    const std::size_t count = sample_count(batch);
    const auto none_or = [](std::size_t size, std::size_t expected) { return size == 0 || size == expected; };
    if (!none_or(batch.values_size(), count * batch.channels())) return "its values are not a whole number of samples";
    if (!none_or(batch.weights_size(), count)) return "it does not have one weight per sample";
    if (!none_or(batch.times_size(), count)) return "it does not have one time per sample";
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
    sources_.count_malformed();
    // A reused message keeps the memory that a bad one made it take.
    batch_ = v1::Batch();
}

void Intake::take_batch() {
    Account& account = sources_.account_of(batch_.source(), batch_.run());
    const std::uint64_t first = batch_.has_first_index() ? batch_.first_index() : account.next_index();
    const std::uint64_t gone_before = batch_.has_kept_from() ? batch_.kept_from() : first;
    if (gone_before > account.next_index()) {
        complain(
            fmt::format("source {}: lost {} samples", in_quotes(batch_.source()), gone_before - account.next_index()));
        account.lost += gone_before - account.next_index();
    }

    const std::string refusal = learner_.refusal_of(batch_);
    const std::uint64_t next = account.next_index();
    const std::uint64_t end = first + sample_count(batch_);
    // A batch beyond `next` will be sent again, after those that are missing; one before it is a duplicate.
    if (first <= next && next < end) {
        const Tally tally =
            refusal.empty() ? learner_.learn(batch_, next - first, next) : Tally{.rejected = end - next};
        account.learned += tally.accepted;
        account.rejected += tally.rejected;
        if (tally.rejected != 0) {
            complain(
                fmt::format("source {}: rejected {} samples: {}", in_quotes(batch_.source()), tally.rejected,
                            refusal.empty() ? "a value, weight or time is out of range, or all are missing" : refusal));
        }
    }

    const std::string topic = wire::progress_topic(batch_.source());
    if (!broadcaster_.is_wanted(topic)) return;
    v1::Progress progress;
    progress.set_source(batch_.source());
    progress.set_run(batch_.run());
    progress.set_next_index(account.next_index());
    progress.set_rejected(account.rejected);
    progress.set_lost(account.lost);
    progress.set_refusal(refusal);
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
