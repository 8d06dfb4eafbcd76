#include "cli/printing.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cli/contrast.hpp"

namespace ambit::cli {
namespace {

Json numbers(const google::protobuf::RepeatedField<float>& values) {
    Json array = Json::array();
    for (const float value : values) array.push_back(number(value));
    return array;
}

const char* kind_name(const v1::Event& event) {
    switch (event.kind()) {
        case v1::Event::BORN:
            return "born";
        case v1::Event::SPLIT:
            return "split";
        case v1::Event::MERGED:
            return "merged";
        case v1::Event::RETIRED:
            return "retired";
        default:
            return "changed";
    }
}

std::string classifiers_text(const v1::Codebook& model) {
    if (model.classes().empty()) return "";
    std::string text = fmt::format("\n{}labels: {}, classes: {}", model.error_trained() ? "error-trained, " : "",
                                   model.labels(), listed({model.classes().begin(), model.classes().end()}));
    if (model.contexts(0).experts().empty()) return text;
    std::vector<Names> rows{{"context", "best expert"}};
    for (const v1::ExpertRecord& expert : model.contexts(0).experts())
        rows[0].push_back(printable(expert.name()) + " errs");
    for (const v1::Context& context : model.contexts()) {
        Names& row = rows.emplace_back(Names{fmt::to_string(context.id()), printable(context.best_expert())});
        for (const v1::ExpertRecord& expert : context.experts()) row.push_back(percent(expert.error()));
        row.resize(rows[0].size());
    }
    return text + aligned(rows);
}

void add_signal_settings(const v1::Codebook& model, Json& json) {
    if (model.has_window()) json["window"] = {{"length", model.window().length()}, {"hop", model.window().hop()}};
    if (model.dwell() != 0) json["dwell"] = model.dwell();
    if (model.sensitivity() != 1 && model.sensitivity() != 0) json["sensitivity"] = number(model.sensitivity());
    if (model.is_frozen()) json["frozen"] = true;
    if (model.is_commissioned()) json["commissioned"] = true;
    if (!model.contexts().empty()) json["fingerprint"] = fmt::format("{:016x}", model.fingerprint());
}

std::string holding_text(const v1::Codebook& model) {
    return (model.is_commissioned() ? ", commissioned" : "") +
           (model.is_frozen() ? fmt::format(", frozen with the fingerprint {:016x}", model.fingerprint()) : "");
}

}  // namespace

std::string readable(float value, float scale) {
    const double ratio = scale > 0 && value != 0 ? std::abs(value) / scale : 1;
    const double digits =
        std::max<double>(std::ceil(std::log10(ratio)) + 2, std::floor(std::log10(std::abs(value) + 1)) + 1);
    return fmt::format("{:.{}g}", value, static_cast<int>(std::clamp(digits, 4.0, 9.0)));
}

std::string title_of(const v1::Context& context) {
    return fmt::format("{}{}{}{}", context.id(), context.name().empty() ? "" : " ", printable(context.name()),
                       context.is_alarming() ? " (alarming)" : "");
}

std::vector<Names> context_table(const v1::Codebook& model) {
    const bool has_several = model.contexts_size() > 1;
    std::vector<Names> rows{{"context", "share"}};
    if (has_several) rows[0].emplace_back("set apart by");
    for (const std::string& name : channel_names(model)) rows[0].push_back(printable(name));
    const std::vector<double> shares = shares_of(model);
    const Names distinctions = distinctions_of(model);
    for (int i = 0; i < model.contexts_size(); ++i) {
        const v1::Context& context = model.contexts(i);
        Names& row = rows.emplace_back(Names{title_of(context), percent(shares[i])});
        if (has_several) row.push_back(distinctions[i]);
        for (int c = 0; c < std::min(context.centroid_size(), model.scales_size()); ++c)
            row.push_back(std::isinf(model.scales(c)) ? "-" : readable(context.centroid(c), model.scales(c)));
        row.resize(rows[0].size());
    }
    return rows;
}

Names channel_names(const v1::Codebook& model) {
    if (model.channel_names().empty()) return numbered_names(model.scales_size());
    return {model.channel_names().begin(), model.channel_names().end()};
}

Json model_json(const v1::Codebook& model) {
    Json contexts = Json::array();
    for (const v1::Context& context : model.contexts()) {
        contexts.push_back({{"id", context.id()},
                            {"centroid", numbers(context.centroid())},
                            {"weight", context.weight()},
                            {"radius", number(context.radius())},
                            {"slot", context.slot()}});
        for (const v1::ExpertRecord& expert : context.experts())
            contexts.back()["experts"][expert.name()] = {{"error", number(expert.error())},
                                                         {"labels", number(expert.labels())}};
        if (model.grid_columns() != 0) contexts.back()["node"] = context.node();
        if (!context.best_expert().empty()) contexts.back()["best_expert"] = context.best_expert();
        if (!context.name().empty()) contexts.back()["name"] = context.name();
        if (model.is_commissioned()) contexts.back()["alarming"] = context.is_alarming();
    }
    Json json{{"samples", model.samples()},   {"channels", channel_names(model)},
              {"contexts", contexts},         {"scales", numbers(model.scales())},
              {"outliers", model.outliers()}, {"algorithm", model.algorithm().empty() ? "kmeans" : model.algorithm()},
              {"version", model.version()}};
    if (model.fuzziness() != 0) json["fuzziness"] = number(model.fuzziness());
    if (!model.classes().empty()) {
        json["classes"] = Names(model.classes().begin(), model.classes().end());
        json["labels"] = model.labels();
    }
    if (!model.metric().empty() && model.metric() != "euclidean") json["metric"] = model.metric();
    if (!model.linkage().empty() && model.linkage() != "centre") json["linkage"] = model.linkage();
    if (model.grid_columns() != 0) json["grid_columns"] = model.grid_columns();
    if (model.error_trained()) json["error_trained"] = true;
    add_signal_settings(model, json);
    if (model.lineage() != 0) json["lineage"] = model.lineage();
    return json;
}

std::string as_json(const v1::Codebook& model) { return one_line(model_json(model)); }

std::string as_json(const v1::Event& event) {
    Json json{
        {"event", kind_name(event)}, {"id", event.id()}, {"slot", event.slot()}, {"version", event.codebook_version()}};
    if (event.other() != 0) json["other"] = event.other();
    return one_line(json);
}

std::string as_json(const v1::AlarmEvent& event) {
    return one_line({{"event", event.is_on() ? "alarm_started" : "alarm_ended"},
                     {"source", event.source()},
                     {"index", event.index()},
                     {"channels", Names(event.channels().begin(), event.channels().end())}});
}

std::string as_json(const v1::Entry& entry) {
    return one_line({{"event", "entered"},
                     {"source", entry.source()},
                     {"index", entry.index()},
                     {"id", entry.context()},
                     {"other", entry.previous()}});
}

std::string as_text(const v1::AlarmEvent& event) {
    return fmt::format("source {}: alarm {} at index {}, for {}", in_quotes(event.source()),
                       event.is_on() ? "started" : "ended", event.index(),
                       listed({event.channels().begin(), event.channels().end()}));
}

std::string as_text(const v1::Entry& entry) {
    return fmt::format("source {} entered context {} at index {}", in_quotes(entry.source()), entry.context(),
                       entry.index());
}

std::string as_text(const v1::Codebook& model) {
    if (model.contexts().empty()) return "no contexts yet";
    return fmt::format("{}: {}, outliers: {}, contexts: {}{}{}", model.has_window() ? "windows" : "samples",
                       model.samples(), model.outliers(), model.contexts_size(),
                       model.geometry().empty() ? ""
                                                : printable(fmt::format(" ({}, {}, {})", model.algorithm(),
                                                                        model.metric(), model.linkage())),
                       holding_text(model) + wrapped(context_table(model), model.contexts_size() > 1 ? 2 : SIZE_MAX) +
                           classifiers_text(model));
}

std::string as_text(const v1::Event& event) {
    std::string text = fmt::format("context {} {}", event.id(), kind_name(event));
    if (event.other() == 0) return text;
    return fmt::format("{} {} {}", text, event.kind() == v1::Event::SPLIT ? "from" : "into", event.other());
}

void print_model(const v1::Codebook& model, bool wants_json, const std::vector<IdMap>& merged) {
    Json json = model_json(model);
    std::string text = as_text(model);
    for (const IdMap& map : merged) {
        Json ids = Json::object();
        text += fmt::format("\n{}:", printable(map.model));
        for (const auto& [old_id, new_id] : map.ids) {
            ids[fmt::to_string(old_id)] = new_id;
            text += fmt::format(" {}->{}", old_id, new_id);
        }
        json["merged"].push_back({{"model", map.model}, {"ids", ids}});
    }
    fmt::print("{}\n", wants_json ? one_line(json) : text);
}

}  // namespace ambit::cli
