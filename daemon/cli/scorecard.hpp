#pragma once

#include <map>

#include "ambit/events.hpp"
#include "ambit/samples.hpp"
#include "cli/layout.hpp"

namespace ambit::cli {

/// Counts the answers of the local classifiers and of the global one, by class and by context. As a model's listener,
/// it hands a merged context's counts to its heir.
class Scorecard final : public Listener {
public:
    /// An empty answer is none. Fails when there are more classes than a model can have.
    void count(std::string_view truth, ContextId context, std::string_view local, std::string_view global);
    /// Counts for each expert that has a score whether its highest was right.
    void count_experts(std::string_view truth, std::span<const ScoreColumn> columns, std::span<const float> scores);
    void on_event(const Event& event) override;

    std::uint64_t rows() const;
    Json as_json() const;
    std::string as_text() const;

private:
    /// How often each answer was given, by the true label.
    using Confusion = std::map<std::string, std::map<std::string, std::uint64_t, std::less<>>, std::less<>>;

    struct Line {
        std::uint64_t rows = 0, local_hits = 0, global_hits = 0;

        double accuracy(std::uint64_t hits) const { return static_cast<double>(hits) / static_cast<double>(rows); }
    };

    /// Every label that was true or was given, with numbers in their order.
    Names classes() const;

    Confusion local_, global_;
    /// `no_context` has the rows that had none, and those of contexts that expired.
    std::map<ContextId, Line> lines_;
    /// An expert has only `local_hits`.
    std::map<std::string, Line, std::less<>> experts_;
};

}  // namespace ambit::cli
