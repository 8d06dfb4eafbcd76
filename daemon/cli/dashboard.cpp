#include "ambit/client/control.hpp"
#include "cli/dashboard/views.hpp"
#include "cli/dashboard/web_server.hpp"
#include "cli/listening.hpp"
#include "cli/printing.hpp"

namespace ambit::cli {
namespace {

constexpr const char* html = "text/html; charset=utf-8";

// The build makes a string of each file.
constexpr const char* index_html =
#include "dashboard/index.html.inc"
    ;
constexpr const char* style_css =
#include "dashboard/style.css.inc"
    ;
constexpr const char* refresh_js =
#include "dashboard/refresh.js.inc"
    ;

std::optional<v1::Reply> status_of(const Peer& daemon) {
    try {
        return client::request(daemon.address.endpoints(), v1::Request::STATUS, answer_time);
    } catch (const client::Error&) {
        return std::nullopt;
    }
}

}  // namespace

void Dashboard::run() const {
    using Clock = std::chrono::steady_clock;

    History history;
    const auto note = [&](const auto& event) { history.note(as_text(event)); };
    const auto note_gap = [&](const client::Subscriber::Gap& gap) {
        if (const std::string text = gap_text(gap); !text.empty()) history.note(text);
    };
    Listening listening(daemon, {.on_event = note,
                                 .on_assignments = [&](const v1::Assignments& some) { history.take(some); },
                                 .on_gap = note_gap,
                                 .on_alarm = note,
                                 .on_entry = note});
    history.tick(client::request(daemon.address.endpoints(), v1::Request::STATUS, daemon.timeout(answer_time)));
    WebServer server(port, {{"/", {html, index_html}},
                            {"/style.css", {"text/css", style_css}},
                            {"/refresh.js", {"text/javascript", refresh_js}},
                            {"/live", {html, live_view(history)}},
                            {"/metrics", {"text/plain; version=0.0.4; charset=utf-8", metrics_view(history)}}});
    warn("serving http://127.0.0.1:{}/", server.port());

    for (;;) {
        for (const Clock::time_point end = Clock::now() + std::chrono::seconds(1); Clock::now() < end;)
            listening.poll();
        history.tick(status_of(daemon));
        server.replace("/live", live_view(history));
        server.replace("/metrics", metrics_view(history));
    }
}

}  // namespace ambit::cli
