#include "cli/contrast.hpp"
#include "cli/dashboard/views.hpp"

namespace ambit::cli {
namespace {

class Metrics {
public:
    /// One whose name ends in _total is a counter.
    Metrics& family(std::string_view name, std::string_view help) {
        name_ = name;
        text += fmt::format("# HELP ambit_{0} {1}\n# TYPE ambit_{0} {2}\n", name, help,
                            name.ends_with("_total") ? "counter" : "gauge");
        return *this;
    }

    template <class Number>
    Metrics& value(Number number) {
        text += fmt::format("ambit_{} {}\n", name_, +number);
        return *this;
    }

    template <class Number>
    Metrics& value(Number number, std::string_view label, std::string_view raw) {
        std::string quoted;
        for (const char character : raw) {
            if (character == '\\' || character == '"' || character == '\n') quoted += '\\';
            quoted += character == '\n' ? 'n' : character;
        }
        text += fmt::format("ambit_{}{{{}=\"{}\"}} {}\n", name_, label, quoted, +number);
        return *this;
    }

    std::string text;

private:
    std::string_view name_;
};

void add_sources(const History& history, Metrics& metrics) {
    const auto each_source = [&](std::string_view name, std::string_view help, auto field) {
        metrics.family(name, help);
        for (const auto& [source, counts] : history.sources()) metrics.value(counts.*field, "source", source);
    };
    each_source("source_received_samples_total", "Samples that came from a source.", &History::Source::received);
    each_source("source_rejected_samples_total", "Those that the model could not take.", &History::Source::rejected);
    each_source("source_lost_samples_total", "Samples that a source sent and that never came.", &History::Source::lost);
    each_source("source_loss_unknown", "Whether more may be lost.", &History::Source::is_loss_unknown);
    each_source("source_heard_timestamp_seconds", "When its last sample came.", &History::Source::heard_at);

    std::map<std::string_view, bool> alarms;
    for (const auto& [source, counts] : history.sources()) alarms[source] = false;
    for (const v1::AlarmEvent& alarm : history.status().alarms()) alarms[alarm.source()] = true;
    metrics.family("source_alarm", "Whether its alarm is on.");
    for (const auto& [source, is_on] : alarms) metrics.value(is_on, "source", source);
}

void add_contexts(const History& history, Metrics& metrics) {
    const v1::Codebook& model = history.status().model();
    const auto each_context = [&](std::string_view name, std::string_view help, auto value_of) {
        metrics.family(name, help);
        for (int i = 0; i < model.contexts_size(); ++i)
            metrics.value(value_of(i), "context", fmt::to_string(model.contexts(i).id()));
    };
    const std::vector<double> shares = shares_of(model);
    each_context("context_share_ratio", "A context's share of the model's weight.", [&](int i) { return shares[i]; });
    each_context("context_drift_radii", "How far its centroid is from where the dashboard first saw it.",
                 [&](int i) { return history.drift_of(model.contexts(i).id()).back(); });
    each_context("context_alarming", "Whether it lies outside what was commissioned.",
                 [&](int i) { return model.contexts(i).is_alarming(); });
    metrics.family("context_accuracy_ratio", "How often its classifier was right lately.");
    for (const v1::Accuracy& each : history.status().accuracies())
        metrics.value(each.accuracy(), "context", fmt::to_string(each.context()));
}

}  // namespace

std::string metrics_view(const History& history) {
    Metrics metrics;
    metrics.family("up", "Whether the daemon answers.").value(history.is_alive());
    // Old figures would pass for current ones.
    if (!history.is_alive()) return metrics.text;

    const v1::Reply& status = history.status();
    metrics.family("samples_total", "Samples of all sources, by what became of them.")
        .value(status.totals().learned(), "outcome", "learned")
        .value(status.totals().assigned(), "outcome", "assigned")
        .value(status.totals().rejected(), "outcome", "rejected")
        .value(status.totals().lost(), "outcome", "lost");
    metrics.family("malformed_messages_total", "Messages that could not be read.").value(status.malformed());
    metrics.family("crashes_total", "Starts from an older state than the last.").value(status.health().crashes());
    metrics.family("checkpoint_failing", "Whether the state is not being saved.")
        .value(!status.health().checkpoint_error().empty());
    metrics.family("contexts", "How many the model has.").value(status.model().contexts_size());
    metrics.family("outliers_total", "Samples that fitted no context.").value(status.model().outliers());
    metrics.family("alarms", "How many sources have theirs on.").value(status.alarms_size());

    Moment lately;
    for (const Moment& moment : history.moments()) {
        if (moment.end > -60) lately.append(moment);
    }
    if (lately.samples != 0) {
        metrics.family("novelty", "Over the last minute; about 1 is ordinary, and 1000 the most.")
            .value(lately.usual_novelty(), "statistic", "usual")
            .value(lately.highest_novelty, "statistic", "highest");
    }
    add_sources(history, metrics);
    add_contexts(history, metrics);
    return metrics.text;
}

}  // namespace ambit::cli
