#include "service/intake.hpp"

#include "service/log.hpp"
#include "service/shapes.hpp"

namespace ambit::service {

void Intake::take(wire::Envelope message, const Decoder& decoder, const Pause& pause) {
    batch_bytes_ += message.bytes;
    // The frames are freed before their batch is learned.
    const std::optional<Flaw> flaw = decoder.decode(std::exchange(message, {}), batch_);
    if (flaw) {
        count_malformed(flaw->reason);
        const bool is_named = !batch_.source().empty() && is_utf8(batch_.source());
        log(Level::warning, "malformed message{}: {}", is_named ? " from source " + in_quotes(batch_.source()) : "",
            flaw->text);
    } else {
        take_batch(pause);
    }
    // A reused message keeps the memory of the largest that each of its strings has been.
    if (batch_bytes_ < wire::batch_byte_limit) return;
    batch_ = v1::Batch();
    batch_bytes_ = 0;
}

void Intake::count_shed() {
    ++accounts_.shed;
    log(Level::warning, "shed a message: large batches come faster than they are learned");
}

void Intake::count_malformed(const char* reason) {
    ++accounts_.malformed;
    ++accounts_.malformed_for[reason];
    keeper_.note_change();
}

void Intake::take_batch(const Pause& pause) {
    std::string refusal = admit_shape();
    const std::uint64_t gone_before = batch_.has_kept_from() ? batch_.kept_from() : batch_.first_index();
    Account& account = (batch_.has_late() ? accounts_.labels : accounts_.samples)
                           .account_of(batch_.source(), batch_.run(), gone_before);
    const std::uint64_t index_before = account.next_index();
    if (gone_before > index_before) {
        log(Level::warning, "source {}: lost {} {}", in_quotes(batch_.source()), gone_before - index_before,
            batch_.has_late() ? "labels" : "samples");
        account.lost += gone_before - index_before;
    }

    const std::uint64_t next = account.next_index();
    const std::uint64_t first = batch_.has_first_index() ? batch_.first_index() : next;
    const std::uint64_t end = first + wire::length_of(batch_);
    if (first < std::min(next, end)) {
        account.duplicates += std::min(next, end) - first;
        if (!batch_.has_kept_from()) {
            log(Level::warning, "source {}: ignored samples from {} on, which came before; a new count needs a new run",
                in_quotes(batch_.source()), first);
        }
    }
    // A batch beyond `next` will be sent again, after those that are missing.
    if (first <= next && next < end) take_new_part(first, account, refusal, pause);
    if (first == end && !refusal.empty())
        log(Level::warning, "source {} is refused: {}", in_quotes(batch_.source()), refusal);
    if (first != end) account.heard_at = std::time(nullptr);
    // A beacon that tells nothing new need not wear the disk.
    if (first != end || account.next_index() != index_before) keeper_.note_change();
    note_progress(account, refusal);
}

std::string Intake::admit_shape() {
    std::string refusal = refusal_of(batch_, live_.named(), options_);
    if (refusal.empty() || live_.named() == nullptr || !live_.probation.is_running()) return refusal;
    if (!live_.probation.note_refused(shape_of(batch_)) || !refusal_of(batch_, nullptr, options_).empty())
        return refusal;
    try {
        const std::filesystem::path aside = keeper_.displace();
        log(Level::warning, "the model has hardly been fed, and gives way to source {}, of which {}{}",
            in_quotes(batch_.source()), refusal, aside.empty() ? "" : "; it is kept as " + aside.string());
    } catch (const std::exception& error) {
        log(Level::error, "{}; so the model cannot give way to source {}", error.what(), in_quotes(batch_.source()));
    }
    return refusal_of(batch_, live_.named(), options_);
}

void Intake::take_new_part(std::uint64_t first, Account& account, std::string& refusal, const Pause& pause) {
    const std::uint64_t next = account.next_index();
    const std::uint64_t count = first + wire::length_of(batch_) - next;
    const Learner::Outcome outcome = !refusal.empty()    ? Learner::Outcome{0, {{"channels", count}}, refusal}
                                     : batch_.has_late() ? learner_.teach(batch_, next - first)
                                                         : learner_.learn(batch_, next - first, next, pause);
    refusal = outcome.refusal;
    (outcome.is_only_assigned ? account.assigned : account.learned) += outcome.taken;
    account.rejected += count - outcome.taken;
    account.assignments += outcome.assignments;
    account.switches += outcome.switches;
    add_reasons(account.rejected_for, outcome.rejected_for);
    account.rejected_labels += outcome.rejected_labels;
    account.is_loss_unknown |= !batch_.has_first_index();

    const auto source = [&] { return in_quotes(batch_.source()); };
    if (!refusal.empty()) {
        log(Level::warning, "source {}: refused {} samples: {}", source(), count, refusal);
    } else {
        for (const auto& [reason, rejected] : outcome.rejected_for)
            log(Level::warning, "source {}: rejected {} samples whose {} is missing or out of range", source(),
                rejected, reason);
    }
    if (!outcome.complaint.empty()) log(Level::warning, "source {}: {}", source(), outcome.complaint);
}

void Intake::flush() {
    live_.reporter.flush();
    if (std::exchange(unanswered_, 0) == 0) return;
    const std::string topic = wire::progress_topic(progress_.source());
    if (broadcaster_.is_wanted(topic)) broadcaster_.send(topic, progress_);
}

void Intake::note_progress(const Account& account, const std::string& refusal) {
    if (unanswered_ != 0 && (progress_.source() != batch_.source() || progress_.run() != batch_.run())) flush();
    progress_.set_source(batch_.source());
    progress_.set_run(batch_.run());
    progress_.set_next_index(account.next_index());
    progress_.set_rejected(account.rejected);
    progress_.set_rejected_labels(account.rejected_labels);
    progress_.set_lost(account.lost);
    progress_.set_refusal(refusal);
    // A sender that hears nothing for long takes its batches for lost.
    unanswered_ += std::max<std::size_t>(1, wire::length_of(batch_));
    if (!refusal.empty() || unanswered_ >= Reporter::worthwhile_assignments) flush();
}

}  // namespace ambit::service
