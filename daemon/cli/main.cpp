#include "cli/commands.hpp"
#include "common/command_line.hpp"

namespace ambit::cli {
namespace {

/// A subcommand's flags, and the struct that they fill and that then runs.
template <class Command>
struct Declared {
    CLI::App& flags;
    Command& command;
};

template <class Command>
Declared<Command> add(CLI::App& program, const char* name, const char* summary, const char* more) {
    const auto command = std::make_shared<Command>();
    return {*program.add_subcommand(name, summary)->footer(more)->callback([command] { command->run(); }), *command};
}

void add_table_options(CLI::App& flags, TableOptions& table) {
    const char* group = "Table options";
    const auto add_text = [&](const char* name, auto& value, const char* type, const char* help) {
        return flags.add_option(name, value, help)->allow_extra_args(false)->type_name(type)->group(group);
    };
    add_text("--label", table.label, "COL", "A column of labels for the classifiers; it is never a channel");
    add_text("--weight", table.weight, "COL", "A column of sample weights");
    add_text("--time", table.time, "COL,COL",
             "The time stamps, in one column or several; the half-life is then a duration")
        ->delimiter(',');
    add_text("--columns", table.columns, "COL,COL", "The channels [all but text, time stamps and row counters]")
        ->delimiter(',');
    add_text("--ignore", table.ignored, "COL,COL", "Columns to leave out")->delimiter(',');
    add_text("--experts", table.experts, "NAME,NAME",
             "Outside classifiers, whose scores are in columns named EXPERT:LABEL")
        ->delimiter(',');
    add_text("--missing", table.missing, "VALUE", "A number or a word that stands for no value; it can be repeated");

    group = "How the table is written, if its first lines leave a doubt";
    const auto add_character = [&](const char* name, std::optional<char>& value,
                                   const std::map<std::string, char>& choices, const char* help) {
        flags
            .add_option_function<std::string>(
                name, [&value, choices](const std::string& text) { value = choices.at(text); }, help)
            ->check(CLI::IsMember(choices).description(""))
            ->type_name("CHAR")
            ->group(group);
    };
    add_character("--separator", table.separator, {{",", ','}, {";", ';'}, {"|", '|'}, {"tab", '\t'}, {"space", ' '}},
                  "One of , ; | tab space");
    add_character("--decimal", table.decimal_mark, {{".", '.'}, {",", ','}}, "The decimal mark: . or ,");
    add_text("--header", table.header_line, "LINE", "The line that has the names; 0 for none");
    add_text("--time-format", table.time_format, "FORMAT", "As for strptime, such as '%d/%m/%Y %H:%M'")
        ->needs("--time");
}

void add_table(CLI::App& flags, TableOptions& table) {
    flags.add_option("FILE", table.path, "A table with a row per sample, plain or gzipped; - is standard input")
        ->required()
        ->type_name("");
    add_table_options(flags, table);
}

void add_json_flag(CLI::App& flags, bool& wants_json) {
    flags.add_flag("--json", wants_json, "Print JSON instead of a table");
}

void add_output_options(CLI::App& flags, ModelOutput& output) {
    flags.add_option("-o,--output", output.path, "Save the model here")->type_name("MODEL");
    add_json_flag(flags, output.wants_json);
}

void add_peer_options(CLI::App& flags, Peer& daemon,
                      const char* timeout_help = "Give up on a daemon that is silent this long [3]") {
    add_address_options(flags, daemon.address);
    flags
        .add_option_function<double>(
            "--timeout", [&daemon](double seconds) { daemon.timeout_seconds = seconds; }, timeout_help)
        ->type_name("SECONDS")
        ->check(CLI::Range(0.01, 1e9).description(""));
}

void add_assign_options(CLI::App& flags, Assign& assign) {
    add_table(flags, assign.table);
    add_model_options(flags, assign.settings, /*only_adjustable=*/true);
    flags.add_flag("--keep", assign.table.keeps_cells, "Print the table's own columns before the results");
    flags.add_flag("--memberships", assign.wants_memberships,
                   "Add a column per context with the row's membership there");
    flags.add_flag("--probabilities", assign.wants_probabilities, "Add a column per class with its probability");
}

void add_study_options(CLI::App& flags, StudyOptions& study) {
    add_table(flags, study.table);
    add_model_options(flags, study.model);
    flags.add_option("--reset-expert", study.reset_experts, "With --resume: forget these, because they were retrained")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAME,NAME")
        ->needs("--resume")
        ->group("Model options");
    add_output_options(flags, study.output);
}

void add_study_commands(CLI::App& program) {
    const auto learn =
        add<Learn>(program, "learn", "Learn the contexts of a table, in one pass and fixed memory",
                   "Rows are learned in order, just as ambitd would; a thorough search then settles the contexts.\n"
                   "Channels may be in any units. An empty cell, NA or NaN is a missing value.\n"
                   "With --label, each context also gets a classifier.\n\n"
                   "Examples:\n"
                   "  ambit learn log.csv -o pump.ambit\n"
                   "  ambit learn tomorrow.csv --resume pump.ambit -o pump.ambit");
    add_study_options(learn.flags, learn.command);

    const auto eval =
        add<Eval>(program, "eval", "Score the classifiers on a table: predict a block, then learn it",
                  "It scores the model that 'ambit learn' makes with the same options, beside one global classifier,\n"
                  "which shows whether the contexts help. A labelled row without an answer counts as wrong.\n\n"
                  "Examples:\n"
                  "  ambit eval log.csv --label activity\n"
                  "  ambit eval scored.csv --label fault --experts cnn,rules");
    add_study_options(eval.flags, eval.command);
    eval.flags.get_option("--label")->required();
    eval.flags.add_option("--block", eval.command.block, "Predict so many rows before learning them [100]")
        ->type_name("ROWS")
        ->check(CLI::Range(1, 1 << 20).description(""));
}

void add_fit_command(CLI::App& program) {
    const auto fit = add<Fit>(
        program, "fit", "Cluster a whole table to convergence, by any method, and report its indices",
        "With -k 2..20 it compares those numbers of contexts, and keeps the one with the highest silhouette.\n"
        "With --label it also reports how well the contexts match the labels, and teaches their classifiers.\n\n"
        "Examples:\n"
        "  ambit fit log.csv -k 2..20\n"
        "  ambit fit shapes.csv -k 3 --algorithm geodesic -o shapes.ambit\n"
        "  ambit fit faults.csv --label fault -k 6 --error-trained -o faults.ambit");
    add_table(fit.flags, fit.command.table);
    add_model_options(fit.flags, fit.command.model);
    fit.flags.remove_option(fit.flags.get_option("--resume"));
    const char* group = "Solver options";
    fit.flags
        .add_option("--init", fit.command.start,
                    "Start from a swap search, kmeans++, random samples, or the centres in a table [swap]")
        ->type_name("swap|kmeans++|random|FILE")
        ->group(group);
    fit.flags
        .add_option("--restarts", fit.command.restarts, "Keep the best of so many starts from kmeans++ or random [10]")
        ->type_name("N")
        ->check(CLI::Range(1, 100000).description(""))
        ->group(group);
    fit.flags.add_option("--max-iterations", fit.command.max_iterations, "Of each start [300]")
        ->type_name("N")
        ->check(CLI::Range(1, 1000000).description(""))
        ->group(group);
    fit.flags.add_option("--threads", fit.command.threads, "They change no result [one for each core, up to 8]")
        ->type_name("N")
        ->check(CLI::Range(1, 256).description(""))
        ->group(group);
    fit.flags.add_option("--path", fit.command.path_file, "Write the centres after each iteration here, as CSV")
        ->type_name("FILE")
        ->group(group);
    add_output_options(fit.flags, fit.command.output);
    fit.flags.add_flag("--memberships", fit.command.wants_memberships, "Add each row's memberships to the JSON")
        ->needs("--json");
}

void add_file_commands(CLI::App& program) {
    const auto assign = add<Assign>(
        program, "assign", "Tell the context of each row of a table",
        "Prints CSV with a row per sample: the context's id, the distance to its centroid, the novelty\n"
        "(about 1 for an ordinary sample) whether it is an outlier, and whether the alarm is on. With windows\n"
        "it has a row for each, and the index of the sample that ended it. The model does not change.\n"
        "Columns are matched to its channels by name. A model with classifiers adds a label and its probability.\n\n"
        "Example:\n  ambit assign pump.ambit today.csv > contexts.csv");
    assign.flags.add_option("MODEL", assign.command.model, "A saved model")->required()->type_name("");
    add_assign_options(assign.flags, assign.command);

    const auto show = add<Show>(program, "show", "Print a saved model's contexts",
                                "Centroids are in raw units. A daemon's saved model is DIR/model.ambit.\n\n"
                                "Example:\n  ambit show pump.ambit --json");
    show.flags.add_option("MODEL", show.command.model, "A saved model")->required()->type_name("");
    add_json_flag(show.flags, show.command.wants_json);

    const auto merge =
        add<Merge>(program, "merge", "Combine models of different devices or shards",
                   "The result has the settings of the first model, and keeps its ids where contexts keep their\n"
                   "place. It is printed with the new id of every old context.\n\n"
                   "Example:\n  ambit merge pump1.ambit pump2.ambit pump3.ambit -o fleet.ambit");
    merge.flags.add_option("MODEL", merge.command.models, "Saved models with the same channels")
        ->required()
        ->type_name("");
    add_output_options(merge.flags, merge.command.output);
}

void add_plot_command(CLI::App& program) {
    const auto plot =
        add<Plot>(program, "plot", "Draw the contexts of a table or a model, as SVG",
                  "A table alone is learned first, as by 'ambit learn'. After a model, it is assigned by that.\n\n"
                  "Examples:\n"
                  "  ambit plot log.csv -o log.svg\n"
                  "  ambit plot pump.ambit today.csv --kind samples --axes flow,pressure -o today.svg\n"
                  "  ambit plot log.csv --kind index -k 2..12 -o index.svg");
    plot.flags.add_option("MODEL", plot.command.model_path, "A saved model, or a table to learn")
        ->required()
        ->type_name("");
    plot.flags.add_option("FILE", plot.command.table.path, "After a model: the table to draw")->type_name("");
    plot.flags.add_option("-o,--output", plot.command.picture, "Save the picture here [standard output]")
        ->type_name("SVG");
    plot.flags
        .add_option("--kind", plot.command.kind,
                    "overview, samples, time, profiles, memberships, index or map [overview]")
        ->check(
            CLI::IsMember({"overview", "samples", "time", "profiles", "memberships", "index", "map"}).description(""))
        ->type_name("KIND");
    plot.flags
        .add_option("--axes", plot.command.axes, "The channels to draw the samples by [the principal components]")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("X,Y");
    plot.flags
        .add_option("--path", plot.command.path_file, "Draw the centres' paths from this table of 'ambit fit --path'")
        ->type_name("FILE");
    add_table_options(plot.flags, plot.command.table);
    add_model_options(plot.flags, plot.command.model);
}

void add_export_command(CLI::App& program) {
    const auto to_c = add<Export>(
        program, "export", "Write a model as constant data, for a device that only assigns",
        "The result is a C header, which needs only ambit/fixed.h. It has the codebook and any classifiers.\n\n"
        "Example:\n  ambit export --c pump.ambit --name pump -o pump.h");
    to_c.flags.add_option("MODEL", to_c.command.model, "A saved model")->required()->type_name("");
    to_c.flags.add_flag("--c")->description("As C")->required();
    to_c.flags.add_option("--name", to_c.command.name, "Of the constant [model]")->type_name("NAME");
    to_c.flags.add_option("-o,--output", to_c.command.path, "Save it here [standard output]")->type_name("FILE");
}

void add_dashboard_command(CLI::App& program) {
    const auto dashboard =
        add<Dashboard>(program, "dashboard", "Serve a live page about the daemon, and /metrics for Prometheus",
                       "It listens on 127.0.0.1 only, changes nothing, and outlasts the daemon's restarts.\n\n"
                       "Example:\n  ambit dashboard --port 8642");
    dashboard.flags.add_option("--port", dashboard.command.port, "0 takes any that is free [8642]")->type_name("PORT");
    add_peer_options(dashboard.flags, dashboard.command.daemon,
                     "Give up if no daemon answers in this time at the start [3]");
}

void add_daemon_commands(CLI::App& program) {
    const auto feed =
        add<Feed>(program, "feed", "Send a table to the daemon",
                  "It loses nothing: it waits for a daemon that is starting or busy, and returns when the daemon\n"
                  "has every row.\n\n"
                  "Example:\n  ambit feed log.csv --rate 1000");
    feed.command.source = "feed";
    add_table(feed.flags, feed.command.table);
    feed.flags
        .add_option("--source", feed.command.source, "The name under which the daemon counts these samples [feed]")
        ->type_name("NAME");
    feed.flags
        .add_option("--rate", feed.command.samples_per_second, "Send this many samples a second [as fast as possible]")
        ->type_name("N")
        ->check(CLI::Range(1e-3, 1e9).description(""));
    add_peer_options(feed.flags, feed.command.daemon, "Give up on a daemon that is silent this long [10]");

    const auto watch =
        add<Watch>(program, "watch", "Follow the daemon's centroids and events, until interrupted",
                   "On a terminal it shows a live table. In a pipe it prints a line of JSON for each codebook,\n"
                   "like 'ambit show --json', and for each event and alarm.\n\n"
                   "Example:\n  ambit watch | jq -c 'select(.event)'");
    CLI::Option* json =
        watch.flags.add_flag("--json", watch.command.wants_json, "Print JSON lines, even on a terminal");
    watch.flags.add_flag("--text", watch.command.wants_text, "Print the events and, once a second, the table")
        ->excludes(json);
    add_peer_options(watch.flags, watch.command.daemon, "Give up if no daemon answers in this time at the start [3]");
}

void add_status_command(CLI::App& program) {
    const auto status =
        add<ShowStatus>(program, "status", "Print the counts, health and model of one daemon or several, as JSON",
                        "Received, learned, rejected and lost count samples; malformed counts messages.\n"
                        "Several daemons get a line each, and it fails if one is silent.\n\n"
                        "Examples:\n  ambit status | jq .lost\n  ambit status --all --text");
    add_peer_options(status.flags, status.command.daemon);
    CLI::Option* several =
        status.flags.add_option("DAEMON", status.command.directories, "Directories or control endpoints")
            ->type_name("")
            ->excludes("--dir")
            ->excludes("--control");
    status.flags.add_flag("--all", status.command.wants_all, "Those under $XDG_STATE_HOME/ambit and /var/lib/ambit")
        ->excludes(several)
        ->excludes("--dir")
        ->excludes("--control");
    status.flags.add_flag("--json", status.command.wants_json, "Changes nothing: the output is JSON anyway");
    status.flags.add_flag("--text", status.command.wants_text, "Print a table with a row per daemon")
        ->excludes("--json");
}

void add_ctl_command(CLI::App& program) {
    CLI::App& ctl = *program.add_subcommand("ctl", "Give the daemon a command")->require_subcommand(1)->fallthrough();
    ctl.footer("Examples:\n  ambit ctl model -o pump.ambit\n  echo 101325,4.2 | ambit ctl assign -");
    const auto daemon = std::make_shared<Peer>();
    const auto wants_json = std::make_shared<bool>();
    add_peer_options(ctl, *daemon, "Give up on a daemon that is silent this long [3, or 60 once it has the command]");
    add_json_flag(ctl, *wants_json);
    const auto add_verb = [&](const char* name, v1::Request::Verb verb, const char* summary) -> Declared<Ctl> {
        const auto command = std::make_shared<Ctl>(Ctl{verb});
        return {*ctl.add_subcommand(name, summary)->callback([command, daemon, wants_json] {
                    command->output.wants_json = *wants_json;
                    command->run(*daemon);
                }),
                *command};
    };

    const auto model = add_verb("model", v1::Request::MODEL, "Print its model");
    model.flags.add_option("-o,--output", model.command.output.path, "Save a copy here")->type_name("MODEL");
    const auto assign = std::make_shared<Assign>();
    add_assign_options(*ctl.add_subcommand("assign", "Tell the context of each row of a table; nothing is learned")
                            ->callback([assign, daemon] { assign->run(*daemon); }),
                       *assign);
    add_verb("settle", v1::Request::SETTLE, "Search thoroughly for better contexts, and print them");
    add_verb("checkpoint", v1::Request::CHECKPOINT, "Save the state now");
    add_verb("reset", v1::Request::RESET, "Start afresh; the old model is kept in the daemon's directory");
    const auto expert =
        add_verb("reset-expert", v1::Request::RESET_EXPERT, "Forget an expert that was retrained or is gone");
    expert.flags.add_option("NAME", expert.command.expert)->required()->type_name("");

    add_verb("freeze", v1::Request::FREEZE, "Hold the contexts still; labels still teach the classifiers");
    add_verb("resume", v1::Request::RESUME, "Let a frozen model learn again");
    const auto load = add_verb("load", v1::Request::LOAD, "Go on with a saved model, without losing a sample");
    load.flags.add_option("MODEL", load.command.file_to_load)->required()->type_name("");
    add_verb("commission", v1::Request::COMMISSION, "Declare the present contexts healthy; any later one alarms");
    add_verb("decommission", v1::Request::DECOMMISSION, "Take every context that is learned for healthy again");
    for (const auto& [flags, command] : {add_verb("accept", v1::Request::ACCEPT, "Declare a later context healthy too"),
                                         add_verb("name", v1::Request::NAME, "Give a context a name")}) {
        flags.add_option("ID", command.context)->required()->type_name("");
        flags.add_option("NAME", command.name)->required(command.verb == v1::Request::NAME)->type_name("");
    }
}

void add_record_command(CLI::App& program) {
    const auto record = add<Record>(
        program, "record", "Print the daemon's samples as CSV, until interrupted",
        "Each row has its time, source, index, context (0 for an outlier), label, scores, weight and channels.\n"
        "learn, fit, eval, assign and feed read it back. Gaps are reported on standard error.\n\n"
        "Example:\n  ambit record --contexts 3,4 > running.csv");
    record.flags.add_option("--contexts", record.command.contexts, "Only the samples of these [all]")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("ID,ID");
    record.flags
        .add_option("--source", record.command.sources, "Only the samples of this one; it can be repeated [all]")
        ->allow_extra_args(false)
        ->type_name("NAME");
    record.flags.add_option("--count", record.command.count, "End after so many rows")
        ->type_name("N")
        ->check(CLI::PositiveNumber.description(""));
    add_peer_options(record.flags, record.command.daemon, "Give up if no daemon answers in this time at the start [3]");
}

void add_keygen_command(CLI::App& program) {
    const auto keygen =
        add<Keygen>(program, "keygen", "Make a pair of keys for a daemon or a client on the network",
                    "It writes NAME.key, which is public, and NAME.key_secret. pyzmq and CZMQ read both.\n\n"
                    "Example:\n"
                    "  ambit keygen gateway && ambit keygen laptop\n"
                    "  ambitd --publish 'tcp://*:5557' --key gateway.key_secret --allow laptop.key\n"
                    "  ambit watch --publish tcp://gateway:5557 --key laptop.key_secret --daemon-key gateway.key");
    keygen.flags.add_option("NAME", keygen.command.name)->required()->type_name("");
}

void declare(CLI::App& program) {
    program.description("Learns the operating regimes (contexts) of sensor data, and tells each sample's context.");
    program.require_subcommand(0, 1);
    program.callback([&program] {
        if (program.get_subcommands().empty()) throw CLI::RequiredError("A subcommand");
    });
    add_study_commands(program);
    add_fit_command(program);
    add_file_commands(program);
    add_plot_command(program);
    add_export_command(program);
    add_daemon_commands(program);
    add_dashboard_command(program);
    add_record_command(program);
    add_status_command(program);
    add_ctl_command(program);
    add_keygen_command(program);
    program.footer(
        "A first look: ambit plot log.csv -o log.svg\n"
        "With files:   ambit learn log.csv -o pump.ambit && ambit assign pump.ambit today.csv\n"
        "Live:         ambitd &   then   ambit feed log.csv   and   ambit watch\n"
        "'ambit SUBCOMMAND --help' tells more.");
}

}  // namespace
}  // namespace ambit::cli

int main(int argc, char** argv) { return ambit::run_program("ambit", argc, argv, ambit::cli::declare); }
