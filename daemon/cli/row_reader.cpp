#include "cli/row_reader.hpp"

namespace ambit::cli {

RowReader::RowReader(TableReader& table, const WindowConfig& window) : table_(table), window_length_(window.length) {
    if (window.length == 0 || table.has_features()) return;
    Result<Windows> windows = Windows::create({table.channel_count(), window});
    if (!windows) fail("{}", describe(windows.error()));
    windows_ = *std::move(windows);
}

std::optional<Samples> RowReader::next(std::size_t block) {
    if (!windows_) {
        const std::optional<Samples> samples = table_.next(block);
        samples_ += samples ? samples->count : 0;
        return samples;
    }
    constexpr std::size_t usual_block = 1024;
    rows_.clear();
    // Without a block it takes what has come, so that a slow pipe gets its answers.
    while (fill(block != 0 ? block : usual_block) && rows_.count() < std::max<std::size_t>(block, 1)) {
    }
    if (rows_.count() == 0 && !has_given_rows_)
        fail("{} has no {} usable rows in a row, so it has no window", table_.name(), window_length_);
    has_given_rows_ = true;
    return rows_.count() != 0 ? std::optional(rows_.rows()) : std::nullopt;
}

bool RowReader::fill(std::size_t most) {
    if (pending_.count == 0) {
        pending_ = table_.next().value_or(Samples());
        pending_gaps_ = table_.gaps();
        if (pending_.count == 0) return false;
    }
    std::size_t unbroken = pending_.count;
    if (!pending_gaps_.empty()) {
        if (pending_gaps_[0] != 0) windows_->restart();
        unbroken = std::find(pending_gaps_.begin() + 1, pending_gaps_.end(), 1) - pending_gaps_.begin();
    }
    const WindowRows::Progress progress = rows_.take(*windows_, pending_.slice(0, unbroken), samples_, most);
    pending_ = pending_.slice(progress.samples, pending_.count - progress.samples);
    if (!pending_gaps_.empty()) pending_gaps_ = pending_gaps_.subspan(progress.samples);
    samples_ += progress.samples;
    rejected_ += progress.has_rejected ? 1 : 0;
    return true;
}

void RowReader::report(std::uint64_t rejected) const { report_rejected(table_.name(), rejected_ + rejected, samples_); }

}  // namespace ambit::cli
