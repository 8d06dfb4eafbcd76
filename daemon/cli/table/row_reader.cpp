#include "cli/table/row_reader.hpp"

namespace ambit::cli {

RowReader::RowReader(TableReader& table, const WindowConfig& window)
    : table_(table), window_(window), source_channels_(table.channel_count()), source_names_(table.channel_names()) {
    Names behind = channels_behind(source_names_, window);
    if (behind.empty()) return;
    window_ = {};
    source_channels_ = static_cast<std::uint32_t>(behind.size());
    source_names_ = std::move(behind);
}

std::optional<Block> RowReader::next(std::size_t block) {
    if (!has_windows()) return table_.next(block);
    constexpr std::size_t usual_block = 1024;
    rows_.clear();
    origins_.clear();
    cells_.clear();
    // Without a block it takes what has come, so that a slow pipe gets its answers.
    while (fill(block != 0 ? block : usual_block) && rows_.count() < std::max<std::size_t>(block, 1)) {
    }
    if (rows_.count() == 0 && !has_given_rows_)
        fail("{} has no {} usable rows in a row, so it has no window", table_.name(), window_.length);
    has_given_rows_ = true;
    if (rows_.count() == 0) return std::nullopt;
    return Block{rows_.rows(), origins_, cells_, rows_.indices()};
}

Windows& RowReader::windows_of(Provenance origin) {
    if (origin.source == windows_.size()) {
        Result<Windows> windows = Windows::create({source_channels_, window_});
        if (!windows) fail("{}", describe(windows.error()));
        windows_.push_back(*std::move(windows));
    }
    if (origin.follows_gap) windows_[origin.source].restart();
    return windows_[origin.source];
}

bool RowReader::fill(std::size_t most) {
    if (pending_.count() == 0) pending_ = table_.next().value_or(Block());
    if (pending_.count() == 0) return false;
    const Block run = pending_.first_run();
    const std::size_t before = rows_.count();
    const WindowRows::Progress progress = rows_.take(windows_of(run.origin()), run.samples, samples_, most);
    for (const std::uint64_t index : rows_.indices().subspan(before)) {
        if (!run.origins.empty()) origins_.push_back({run.origin().source});
        if (!run.cells.empty()) cells_.push_back(run.cells[index - samples_]);
    }
    pending_.drop_first(progress.samples);
    samples_ += progress.samples;
    rejected_ += progress.has_rejected ? 1 : 0;
    return true;
}

}  // namespace ambit::cli
