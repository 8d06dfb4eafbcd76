#include <fmt/compile.h>

#include <cmath>
#include <csignal>
#include <set>

#include "ambit/client/subscriber.hpp"
#include "cli/commands.hpp"
#include "cli/listening.hpp"
#include "cli/printing.hpp"
#include "cli/table/recording.hpp"
#include "common/files.hpp"

namespace ambit::cli {
namespace {

volatile std::sig_atomic_t is_interrupted = 0;

std::string title_of(const v1::ScoreColumn& column) { return column.expert() + ':' + column.label(); }

/// Writes the rows in each source's order, though they come in a message for each context.
class Recorder {
public:
    explicit Recorder(const Record& options) : options_(options) {}

    void take(const v1::ContextSamples& message, const v1::Codebook& codebook) {
        const v1::Batch& batch = message.batch();
        if (!options_.sources.empty() && std::ranges::count(options_.sources, batch.source()) == 0) return;
        if (message.group() != std::exchange(group_, message.group())) flush();
        if (channels_.empty()) write_header(batch, codebook);
        if (channel_names(codebook) != channels_) fail("the daemon's model has other channels now");
        run_ = {batch.source(), batch.run()};
        step_ = std::max(codebook.window().hop(), 1U);

        // For each of the header's scores, its place among the batch's.
        std::vector<int> places(score_titles_.size(), -1);
        for (int column = 0; column < batch.score_columns_size(); ++column) {
            const auto known = std::ranges::find(score_titles_, title_of(batch.score_columns(column)));
            if (known != score_titles_.end()) places[known - score_titles_.begin()] = column;
            if (known == score_titles_.end() && late_experts_.insert(batch.score_columns(column).expert()).second)
                warn("expert {} came after the header was written, and is left out",
                     in_quotes(batch.score_columns(column).expert()));
        }
        const std::string source = csv_cell(batch.source());
        for (int i = 0; i < message.indices_size(); ++i)
            lines_.emplace_back(message.indices(i), line_of(message, i, source, places));
    }

    void note_gap(const client::Subscriber::Gap& gap) {
        if (!gap.topic.empty() && !gap.topic.starts_with("samples/")) return;
        ++gaps_;
        warn("gap: {}", gap_text(gap));
    }

    void flush() {
        std::ranges::sort(lines_);
        for (const auto& [index, line] : lines_) {
            if (is_done()) break;
            check_index(index);
            fmt::print("{}", line);
            ++rows_;
        }
        lines_.clear();
    }

    bool is_done() const { return options_.count != 0 && rows_ == options_.count; }
    void summarise() const { warn("recorded {} rows, with {} gaps", rows_, gaps_); }

private:
    void write_header(const v1::Batch& batch, const v1::Codebook& codebook) {
        channels_ = channel_names(codebook);
        std::set<std::string> titles;
        for (const v1::ScoreColumn& column : codebook.score_columns()) titles.insert(title_of(column));
        for (const v1::ScoreColumn& column : batch.score_columns()) titles.insert(title_of(column));
        score_titles_.assign(titles.begin(), titles.end());
        fmt::print("{}", fmt::join(recording_columns, ","));
        for (const std::string& title : titles) fmt::print(",{}", csv_cell(title));
        fmt::print(",{}", recorded_weight);
        for (const std::string& name : channels_) fmt::print(",{}", csv_cell(name));
        fmt::print("\n");
    }

    static std::string line_of(const v1::ContextSamples& message, int i, const std::string& source,
                               std::span<const int> places) {
        const v1::Batch& batch = message.batch();
        std::string line = fmt::format(
            FMT_COMPILE("{},{},{},{},{}"), batch.times().empty() ? message.taken_at() : batch.times(i), source,
            message.indices(i), message.context(), batch.labels().empty() ? "" : csv_cell(batch.labels(i)));
        const auto append = [&](float value) {
            line += ',';
            if (!std::isnan(value)) fmt::format_to(std::back_inserter(line), FMT_COMPILE("{}"), value);
        };
        for (const int place : places)
            append(place < 0 ? std::nanf("") : batch.scores(i * batch.score_columns_size() + place));
        append(batch.weights().empty() ? 1 : batch.weights(i));
        const auto channels = static_cast<int>(batch.channels());
        for (int c = 0; c < channels; ++c) append(batch.values(i * channels + c));
        return line += '\n';
    }

    /// With only some contexts, the others' samples would all seem to be missing.
    void check_index(std::uint64_t index) {
        constexpr std::size_t most_runs = 4096;
        if (!options_.contexts.empty()) return;
        if (last_indices_.size() > most_runs) last_indices_.clear();
        const auto [last, is_new] = last_indices_.try_emplace(run_, index);
        const std::uint64_t before = std::exchange(last->second, index);
        if (is_new || index <= before + step_) return;
        ++gaps_;
        warn("gap: source {} has nothing between the indices {} and {}", in_quotes(run_.first), before, index);
    }

    using Run = std::pair<std::string, std::uint64_t>;

    const Record& options_;
    Names channels_;
    Names score_titles_;
    std::set<std::string> late_experts_;
    std::map<Run, std::uint64_t> last_indices_;
    std::uint64_t rows_ = 0;
    std::uint64_t gaps_ = 0;

    // The group that is not written yet.
    std::uint64_t group_ = 0;
    Run run_;
    std::uint32_t step_ = 1;
    std::vector<std::pair<std::uint64_t, std::string>> lines_;
};

}  // namespace

void Record::run() const {
    Recorder recorder(*this);
    const v1::Codebook* codebook = nullptr;
    Listening listening(daemon, {.on_samples = [&](const v1::ContextSamples& some) { recorder.take(some, *codebook); },
                                 .contexts = contexts,
                                 .on_gap = [&](const client::Subscriber::Gap& gap) { recorder.note_gap(gap); }});
    codebook = &listening.codebook();
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        // It stays ignored under nohup.
        if (std::signal(signal, [](int /*signal*/) { is_interrupted = 1; }) == SIG_IGN && signal == SIGHUP)
            std::signal(signal, SIG_IGN);
    }
    warn("recording");
    // What has arrived at an interrupt is written, within reason.
    for (int parting_messages = 5000; !recorder.is_done() && parting_messages != 0;
         parting_messages -= is_interrupted) {
        // The signal cuts a wait short, so only one that began after it shows that nothing is on its way.
        const bool is_parting = is_interrupted != 0;
        if (listening.poll()) continue;
        recorder.flush();
        if (std::fflush(stdout) != 0) fail_with_errno("write", "the output");
        if (is_parting || Listening::has_reader_left()) break;
    }
    recorder.flush();
    recorder.summarise();
}

}  // namespace ambit::cli
