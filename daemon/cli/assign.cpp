#include <fmt/compile.h>

#include "cli/commands.hpp"
#include "cli/table_reader.hpp"

namespace ambit::cli {
namespace {

/// The results for a block, as CSV.
class ResultRows {
public:
    ResultRows(const Codebook& codebook, bool wants_memberships)
        : codebook_(codebook),
          membership_columns_(codebook.contexts().first(wants_memberships ? codebook.contexts().size() : 0)) {}

    void print_header() const {
        fmt::print("context,distance,novelty,outlier");
        for (const Context& context : membership_columns_) fmt::print(",membership_{}", context.id);
        fmt::print("\n");
    }

    /// Returns how many were rejected.
    std::uint64_t print(const Samples& samples) {
        ids_.resize(samples.count);
        distances_.resize(samples.count);
        novelties_.resize(samples.count);
        outliers_.resize(samples.count);
        memberships_.resize(membership_columns_.empty() ? 0 : samples.count * codebook_.capacity());
        const Tally tally = *codebook_.assign(samples, {ids_, {}, distances_, novelties_, outliers_, memberships_});
        text_.clear();
        for (std::size_t i = 0; i < samples.count; ++i) write_row(i);
        fmt::print("{}", fmt::string_view(text_.data(), text_.size()));
        return tally.rejected;
    }

private:
    void write_row(std::size_t i) {
        const fmt::appender out(text_);
        if (ids_[i] == no_context) {
            // An empty row, so that the others stay beside their samples.
            fmt::format_to(out, "{}\n", std::string(3 + membership_columns_.size(), ','));
            return;
        }
        fmt::format_to(out, FMT_COMPILE("{},{},{},{}"), ids_[i], distances_[i], novelties_[i], outliers_[i]);
        for (const Context& context : membership_columns_) {
            fmt::format_to(out, FMT_COMPILE(",{}"), memberships_[i * codebook_.capacity() + context.slot]);
        }
        text_.push_back('\n');
    }

    Codebook codebook_;
    std::span<const Context> membership_columns_;
    std::vector<ContextId> ids_;
    std::vector<float> distances_, novelties_, memberships_;
    std::vector<std::uint8_t> outliers_;
    fmt::memory_buffer text_;
};

}  // namespace

void Assign::run() const {
    constexpr std::size_t block = 1024;
    const NamedModel named = read_model(model);
    if (named.model.codebook().contexts().empty()) fail("{}: {}", model, describe(Status::not_ready));
    TableReader reader(table, &named);
    ResultRows results(named.model.codebook(), wants_memberships);
    results.print_header();
    std::uint64_t rows = 0;
    std::uint64_t rejected = 0;
    while (const std::optional<Samples> samples = reader.next()) {
        for (std::size_t first = 0; first < samples->count; first += block) {
            rejected += results.print(samples->slice(first, std::min(block, samples->count - first)));
        }
        rows += samples->count;
        std::fflush(stdout);
    }
    report_rejected(reader.name(), rejected, rows);
}

}  // namespace ambit::cli
