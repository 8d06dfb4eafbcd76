#include <fmt/format.h>

#include <future>

#include "ambit/client/control.hpp"
#include "cli/commands.hpp"
#include "cli/printing.hpp"

namespace ambit::cli {
namespace {

/// Where the systemd unit puts each daemon's directory.
constexpr const char* system_directories = "/var/lib/ambit";

/// Sorted by name.
Json reasons_json(const google::protobuf::Map<std::string, std::uint64_t>& reasons) {
    return std::map<std::string, std::uint64_t>(reasons.begin(), reasons.end());
}

Json counts_json(const v1::Counts& counts) {
    return {{"received", counts.received()},
            {"learned", counts.learned()},
            {"assigned", counts.assigned()},
            {"rejected", counts.rejected()},
            {"lost", counts.lost()},
            {"loss_unknown", counts.is_loss_unknown()},
            {"rejected_for", reasons_json(counts.rejected_for())},
            {"duplicates", counts.duplicates()},
            {"heard_at", counts.heard_at() != 0 ? Json(counts.heard_at()) : Json()},
            {"switch_rate", switch_rate(counts.switches(), counts.assignments())}};
}

Json status_json(const v1::Reply& status) {
    Json json = counts_json(status.totals());
    json["malformed"] = status.malformed();
    json["malformed_for"] = reasons_json(status.malformed_for());
    json["shed"] = status.shed();
    const v1::Health& health = status.health();
    json["crashes"] = health.crashes();
    json["checkpoint_error"] = health.checkpoint_error().empty() ? Json() : Json(health.checkpoint_error());
    json["dropped_for"] = reasons_json(health.dropped_for());
    json["unconnected"] = Names(health.unconnected().begin(), health.unconnected().end());
    json["alarms"] = Json::array();
    for (const v1::AlarmEvent& alarm : status.alarms()) {
        json["alarms"].push_back({{"source", alarm.source()},
                                  {"index", alarm.index()},
                                  {"channels", Names(alarm.channels().begin(), alarm.channels().end())}});
    }
    const v1::LabelCounts& labels = status.labels();
    json["labels"] = {{"learned", labels.learned()},
                      {"rejected", labels.rejected()},
                      {"late", labels.late()},
                      {"lost", labels.lost()},
                      {"window", labels.window()}};
    json["accuracies"] = Json::array();
    for (const v1::Accuracy& each : status.accuracies())
        json["accuracies"].push_back(
            {{"id", each.context()}, {"asked", each.asked()}, {"accuracy", number(each.accuracy())}});
    json["sources"] = Json::array();
    for (const v1::Source& source : status.sources()) {
        Json entry{{"source", source.source()}, {"run", fmt::format("{:016x}", source.run())}};
        entry.update(counts_json(source.counts()));
        // A 0 would say that nothing is missing.
        if (source.counts().is_loss_unknown() && source.counts().lost() == 0) entry["lost"] = nullptr;
        json["sources"].push_back(entry);
    }
    json["model"] = model_json(status.model());
    return json;
}

Names row_of(const Json& status) {
    const std::string name = printable(status["daemon"].get<std::string>());
    if (status.contains("error")) return {name, "-", "-", "-", "-", "-", "-", "-", "-", "silent"};
    const auto count = [&](const char* key) { return status[key].dump(); };
    return {name,
            fmt::to_string(status["model"]["contexts"].size()),
            count("received"),
            count("rejected"),
            count("lost") + (status["loss_unknown"] ? "+?" : ""),
            count("malformed"),
            count("crashes"),
            fmt::to_string(status["alarms"].size()),
            status["heard_at"].is_null()
                ? "-"
                : fmt::format("{}s", std::time(nullptr) - status["heard_at"].get<std::time_t>()),
            !status["checkpoint_error"].is_null() ? "unsaved"
            : !status["unconnected"].empty()      ? "unconnected"
                                                  : "ok"};
}

/// Those of this user and of systemd in which a daemon has run.
Names find_directories() {
    Names directories;
    for (const std::filesystem::path& parent : {client::default_directory().parent_path(), {system_directories}}) {
        std::error_code ignored;
        for (const std::filesystem::path& path : std::filesystem::directory_iterator(parent, ignored)) {
            // One that may not be entered is listed, so that the user learns of it.
            if (is_directory(path, ignored) &&
                status(path / "control", ignored).type() != std::filesystem::file_type::not_found)
                directories.push_back(path);
        }
    }
    if (directories.empty())
        fail("no daemon has run under {} or {}", client::default_directory().parent_path().string(),
             system_directories);
    std::ranges::sort(directories);
    return directories;
}

/// Asks all at once, so that the silent ones do not add up.
std::vector<Json> ask_each(const std::vector<std::pair<std::string, client::Endpoints>>& daemons,
                           std::chrono::milliseconds timeout) {
    std::vector<std::future<v1::Reply>> replies;
    replies.reserve(daemons.size());
    for (const auto& daemon : daemons) {
        replies.push_back(std::async(std::launch::async, [&daemon, timeout] {
            return client::request(daemon.second, v1::Request::STATUS, timeout);
        }));
    }
    std::vector<Json> statuses;
    for (std::size_t i = 0; i < daemons.size(); ++i) {
        Json& status = statuses.emplace_back(Json{{"daemon", daemons[i].first}});
        try {
            status.update(status_json(replies[i].get()));
        } catch (const client::Error& error) {
            status["error"] = error.what();
        }
    }
    return statuses;
}

}  // namespace

void ShowStatus::run() const {
    if (!wants_all && directories.empty() && !wants_text) {
        const v1::Reply reply =
            client::request(daemon.address.endpoints(), v1::Request::STATUS, daemon.timeout(answer_time));
        return fmt::print("{}\n", one_line(status_json(reply)));
    }
    std::vector<std::pair<std::string, client::Endpoints>> daemons;
    for (const std::string& directory : wants_all ? find_directories() : directories) {
        Address address = daemon.address;
        (directory.find("://") != std::string::npos ? address.given_endpoints.control : address.given_directory) =
            directory;
        daemons.emplace_back(directory, address.endpoints());
    }
    if (daemons.empty()) daemons.emplace_back(daemon.address.endpoints().control, daemon.address.endpoints());

    std::vector<Names> rows{
        {"daemon", "contexts", "received", "rejected", "lost", "malformed", "crashes", "alarms", "idle", "state"}};
    Names errors;
    for (const Json& status : ask_each(daemons, daemon.timeout(answer_time))) {
        if (!wants_text) fmt::print("{}\n", one_line(status));
        if (status.contains("error")) errors.push_back(status["error"]);
        rows.push_back(row_of(status));
    }
    if (wants_text) fmt::print("{}\n", aligned(rows).substr(1));
    std::fflush(stdout);
    if (!errors.empty()) fail("{} of {} are silent: {}", errors.size(), daemons.size(), errors.front());
}

}  // namespace ambit::cli
