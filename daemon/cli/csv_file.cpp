#include "cli/csv_file.hpp"

#include <algorithm>
#include <utility>

#include "common/text.hpp"

namespace ambit::cli {
namespace {

constexpr std::size_t cell_growth = 65536;
constexpr std::size_t cell_byte_limit = 1U << 20U;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace

CsvFile::CsvFile(const std::string& path) : file_(path) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_blk_size(&parser_, cell_growth);
}

CsvFile::~CsvFile() { csv_free(&parser_); }

std::string CsvFile::place() const { return fmt::format("{}, line {}", name(), line_); }

bool CsvFile::read(Handler& handler) {
    if (is_at_end_) return false;
    handler_ = &handler;
    std::string_view chunk = file_.read();
    is_at_end_ = chunk.empty();
    if (std::exchange(is_at_start_, false)) {
        if (chunk.find('\0') != std::string_view::npos) fail("{} is not UTF-8 text; save it as CSV in UTF-8", name());
        if (chunk.starts_with(byte_order_mark)) chunk.remove_prefix(byte_order_mark.size());
    }

    const bool is_well_formed =
        is_at_end_ ? csv_fini(&parser_, end_cell, end_row, this) == 0
                   : csv_parse(&parser_, chunk.data(), chunk.size(), end_cell, end_row, this) == chunk.size();
    if (failure_) std::rethrow_exception(failure_);
    if (!is_well_formed) fail("{}: a quote is misplaced or not closed, or the separator is not a comma", place());
    if (csv_get_buffer_size(&parser_) > cell_byte_limit) fail("{}: a cell is longer than 1 MiB", place());
    return true;
}

/// An exception must not pass through libcsv, so it waits until the parser has returned.
template <class Call>
void CsvFile::guarded(Call call) {
    if (failure_) return;
    try {
        call();
    } catch (const std::exception&) {
        failure_ = std::current_exception();
    }
}

void CsvFile::end_cell(void* text, std::size_t size, void* self) {
    CsvFile& file = *static_cast<CsvFile*>(self);
    const std::string_view cell(static_cast<const char*>(text), size);
    file.has_cells_ = true;
    file.guarded([&] { file.handler_->on_cell(cell); });
    for (const char character : cell) file.line_ += character == '\n' ? 1 : 0;
}

void CsvFile::end_row(int terminator, void* self) {
    CsvFile& file = *static_cast<CsvFile*>(self);
    const bool has_cells = std::exchange(file.has_cells_, false);
    if (has_cells) file.guarded([&] { file.handler_->on_row_end(); });
    const bool completes_line_end = terminator == '\n' && file.follows_return_ && !has_cells;
    file.follows_return_ = terminator == '\r';
    if (!completes_line_end) ++file.line_;
}

}  // namespace ambit::cli
