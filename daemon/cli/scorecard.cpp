#include "cli/scorecard.hpp"

#include <cstring>
#include <set>

#include "ambit/config.hpp"

namespace ambit::cli {
namespace {

/// A wider matrix is of no use on a screen.
constexpr std::size_t most_printed_classes = 32;

template <class Map>
typename Map::mapped_type& entry(Map& map, std::string_view key) {
    const auto found = map.find(key);
    return found != map.end() ? found->second : map[std::string(key)];
}

template <class Confusion>
std::uint64_t cell(const Confusion& confusion, const std::string& truth, const std::string& answer) {
    const auto row = confusion.find(truth);
    return row != confusion.end() && row->second.contains(answer) ? row->second.at(answer) : 0;
}

struct Accuracies {
    double plain;
    /// The mean over the true classes.
    double balanced;
};

template <class Confusion>
Accuracies accuracies_of(const Confusion& confusion) {
    double rows = 0;
    double hits = 0;
    double recalls = 0;
    for (const auto& [truth, answers] : confusion) {
        double own_rows = 0;
        for (const auto& [answer, count] : answers) own_rows += static_cast<double>(count);
        const auto own_hits = static_cast<double>(cell(confusion, truth, truth));
        rows += own_rows;
        hits += own_hits;
        recalls += own_hits / own_rows;
    }
    return {hits / rows, recalls / static_cast<double>(confusion.size())};
}

template <class Confusion>
Json summary_json(const Confusion& confusion, const Names& classes) {
    const Accuracies accuracies = accuracies_of(confusion);
    Json json{{"accuracy", accuracies.plain}, {"balanced_accuracy", accuracies.balanced}};
    for (const std::string& truth : classes) {
        Json row = Json::array();
        for (const std::string& answer : classes) row.push_back(cell(confusion, truth, answer));
        json["confusion"].push_back(row);
        json["unanswered"].push_back(cell(confusion, truth, ""));
    }
    return json;
}

template <class Confusion>
std::string matrix_text(const char* title, const Confusion& confusion, const Names& classes) {
    std::vector<Names> rows{{"true \\ answer"}};
    for (const std::string& answer : classes) rows[0].push_back(printable(answer));
    rows[0].emplace_back("(none)");
    for (const auto& truth : classes) {
        if (!confusion.contains(truth)) continue;
        Names& row = rows.emplace_back(Names{printable(truth)});
        for (const std::string& answer : classes) row.push_back(std::to_string(cell(confusion, truth, answer)));
        row.push_back(std::to_string(cell(confusion, truth, "")));
    }
    return fmt::format("\n\n{}{}", title, aligned(rows));
}

}  // namespace

void Scorecard::count(std::string_view truth, ContextId context, std::string_view local, std::string_view global) {
    ++entry(entry(local_, truth), local);
    ++entry(entry(global_, truth), global);
    if (local_.size() > class_limit)
        fail("there are more than {} different labels; is that column a measurement?", class_limit);
    Line& line = lines_[context];
    ++line.rows;
    line.local_hits += local == truth ? 1 : 0;
    line.global_hits += global == truth ? 1 : 0;
}

void Scorecard::count_experts(std::string_view truth, std::span<const ScoreColumn> columns,
                              std::span<const float> scores) {
    std::map<std::string_view, std::size_t> tops;
    for (std::size_t column = 0; column < columns.size(); ++column) {
        if (std::isnan(scores[column])) continue;
        std::size_t& top = tops.try_emplace(columns[column].expert, column).first->second;
        if (scores[column] > scores[top]) top = column;
    }
    for (const auto& [expert, top] : tops) {
        Line& line = entry(experts_, expert);
        ++line.rows;
        line.local_hits += columns[top].label == truth ? 1 : 0;
    }
}

void Scorecard::on_event(const Event& event) {
    if (event.kind != Event::Kind::merged && event.kind != Event::Kind::retired) return;
    const auto gone = lines_.extract(event.id);
    if (gone.empty()) return;
    Line& heir = lines_[event.other];
    heir = {heir.rows + gone.mapped().rows, heir.local_hits + gone.mapped().local_hits,
            heir.global_hits + gone.mapped().global_hits};
}

std::uint64_t Scorecard::rows() const {
    std::uint64_t total = 0;
    for (const auto& [id, line] : lines_) total += line.rows;
    return total;
}

Names Scorecard::classes() const {
    std::set<std::string> all;
    for (const Confusion* confusion : {&local_, &global_}) {
        for (const auto& [truth, answers] : *confusion) {
            all.insert(truth);
            for (const auto& [answer, count] : answers) all.insert(answer);
        }
    }
    all.erase("");
    Names classes(all.begin(), all.end());
    std::ranges::stable_sort(
        classes, [](const std::string& a, const std::string& b) { return ::strverscmp(a.c_str(), b.c_str()) < 0; });
    return classes;
}

Json Scorecard::as_json() const {
    const Names names = classes();
    Json json{{"rows", rows()}, {"classes", names}};
    json.update(summary_json(local_, names));
    json["global"] = summary_json(global_, names);
    for (const auto& [name, line] : experts_)
        json["experts"][name] = {{"rows", line.rows}, {"accuracy", line.accuracy(line.local_hits)}};
    for (const auto& [id, line] : lines_) {
        json["contexts"].push_back({{"id", id},
                                    {"rows", line.rows},
                                    {"accuracy", line.accuracy(line.local_hits)},
                                    {"global_accuracy", line.accuracy(line.global_hits)}});
    }
    return json;
}

std::string Scorecard::as_text() const {
    const Accuracies local = accuracies_of(local_);
    const Accuracies global = accuracies_of(global_);
    std::string text = fmt::format("labelled rows: {}", rows());
    text += aligned({{"", "accuracy", "balanced accuracy"},
                     {"with contexts", percent(local.plain), percent(local.balanced)},
                     {"one global classifier", percent(global.plain), percent(global.balanced)}});

    for (const auto& [name, line] : experts_)
        text += fmt::format("\nexpert {} alone: {} of its {} rows", in_quotes(name),
                            percent(line.accuracy(line.local_hits)), line.rows);

    std::vector<Names> lines{{"context", "rows", "accuracy", "global"}};
    for (const auto& [id, line] : lines_) {
        lines.push_back({id != no_context ? std::to_string(id) : "(none)", std::to_string(line.rows),
                         percent(line.accuracy(line.local_hits)), percent(line.accuracy(line.global_hits))});
    }
    text += '\n' + aligned(lines);

    const Names names = classes();
    if (names.size() > most_printed_classes)
        return fmt::format("{}\n\n--json has the confusion matrices of the {} classes", text, names.size());
    return text + matrix_text("With contexts:", local_, names) + matrix_text("One global classifier:", global_, names);
}

}  // namespace ambit::cli
