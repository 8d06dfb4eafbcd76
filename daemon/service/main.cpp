#include <fmt/format.h>

#include <charconv>

#include "ambit/backlog.hpp"
#include "client/wire.hpp"
#include "common/command_line.hpp"
#include "common/files.hpp"
#include "service/config_file.hpp"
#include "service/server.hpp"

namespace ambit::service {
namespace {

struct Invocation {
    Options options;
    std::string config_file;
    bool only_checks = false;
};

Shape parse_shape(const Names& words) {
    Shape shape;
    const std::string& first = words.front();
    if (words.size() > 1 ||
        std::from_chars(first.data(), first.data() + first.size(), shape.channels).ptr != first.data() + first.size())
        shape = {static_cast<std::uint32_t>(words.size()), words};
    if (shape.channels == 0 || shape.channels > channel_limit) fail("--channels: {}", describe(Status::bad_channels));
    for (const std::string& name : shape.names) {
        if (name.size() > wire::channel_name_limit || !is_utf8(name) || std::ranges::count(words, name) > 1)
            fail("--channels: each name must be UTF-8, of at most 256 bytes, and given once");
    }
    return shape;
}

CLI::Option* add_list(CLI::App& program, const char* name, const char* value_name, Names& values, const char* help) {
    return program.add_option(name, values, help)->allow_extra_args(false)->type_name(value_name);
}

void add_state_options(CLI::App& program, Options& options) {
    program.option_defaults()->group("State and limits");
    add_directory_option(program, options.given_directory);
    program.add_option("--checkpoint-interval", options.checkpoint_seconds, "Save a change within this time [60]")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.01, 1e6).description(""));
    program.add_flag_callback(
        "--no-state", [&options] { options.keeps_state = false; },
        "Neither read nor save a state, as on a read-only device");
    program.add_option("--max-memory", options.max_memory_mib, "Refuse a model larger than this [32]")
        ->type_name("MIB")
        ->check(CLI::Range(1, 1 << 20).description(""));
    program.add_option("--max-connections", options.max_connections, "To each endpoint [128]")
        ->type_name("N")
        ->check(CLI::Range(1, 1 << 16).description(""));
    program
        .add_option_function<std::uint32_t>(
            "--label-window", [&options](std::uint32_t window) { options.label_window = window; },
            "Keep so many for labels that come later [10000, or as many as fit in 8 MiB]")
        ->type_name("SAMPLES")
        ->check(CLI::Range(0U, Backlog::window_limit).description(""));
}

void add_socket_options(CLI::App& program, Options& options) {
    program.option_defaults()->group("Sockets");
    add_list(program, "--feed", "ENDPOINT", options.feed, "Take samples here too, beside ipc://DIR/feed");
    add_list(program, "--publish", "ENDPOINT", options.publish, "Publish here too, beside ipc://DIR/publish");
    add_list(program, "--control", "ENDPOINT", options.control, "Take commands here too, beside ipc://DIR/control");
    program
        .add_option_function<std::string>(
            "--format",
            [&options](const std::string& name) {
                options.format = name == "floats" ? Format::floats : name == "json" ? Format::json : Format::protobuf;
            },
            "Of the messages on --feed: Batch, little-endian float32, or JSON arrays [protobuf]")
        ->type_name("protobuf|floats|json")
        ->check(CLI::IsMember({"protobuf", "floats", "json"}).description(""));
    add_list(program, "--topic", "PREFIX", options.topics, "Take only the messages on --feed that start so [all]");
    program
        .add_option_function<Names>(
            "--channels", [&options](const Names& words) { options.shape = parse_shape(words); },
            "Take only samples with these channels [those of the first batch]")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("N|NAME,NAME");

    program.option_defaults()->group("Access over TCP");
    program
        .add_option("--key", options.keys.own, "The daemon's NAME.key_secret; each bound TCP endpoint then needs a key")
        ->type_name("FILE");
    add_list(program, "--allow", "FILE", options.keys.clients, "Public keys that may feed and watch");
    add_list(program, "--allow-control", "FILE", options.keys.controllers, "Public keys that may also give commands");
    program.add_flag("--insecure", options.is_insecure_allowed, "Allow binding beyond loopback without keys");
}

/// Gives each option that the command line has left out its value from the file.
void apply_config(CLI::App& program, const std::string& file) {
    std::map<std::string, CLI::Option*> by_key;
    Names keys;
    for (CLI::Option* option : program.get_options([](CLI::Option* each) { return each->get_configurable(); })) {
        for (const Names& names : {option->get_lnames(), option->get_snames()}) {
            for (const std::string& name : names) by_key[keys.emplace_back(name)] = option;
        }
    }
    const std::vector<std::byte> text = read_file(file, config_byte_limit + 1);
    std::set<const CLI::Option*> taken;
    for (const Setting& setting : parse_config({reinterpret_cast<const char*>(text.data()), text.size()}, file, keys)) {
        CLI::Option& option = *by_key.at(setting.key);
        if (!taken.insert(&option).second) fail("{}, line {}: {} is set twice", file, setting.line, option.get_name());
        if (option.count() != 0 || setting.values.empty()) continue;
        const std::string joined = fmt::to_string(fmt::join(setting.values, ","));
        try {
            if (option.get_expected_max() == 0 && joined != "true" && joined != "false")
                fail("{} takes true or false", setting.key);
            option.add_result(option.get_expected_max() > 1 ? setting.values : Names{joined})->run_callback();
        } catch (const std::runtime_error& error) {
            fail("{}, line {}: {}", file, setting.line, error.what());
        }
    }
}

void declare(CLI::App& program) {
    const auto invocation = std::make_shared<Invocation>();
    program.description(
        "Learns contexts from the samples on a ZeroMQ feed, and publishes centroids and assignments.\n"
        "It needs no options: the first batch sets the channels. It saves its state in its directory and\n"
        "goes on from there, with the model options that it had.");
    program.add_option("--config", invocation->config_file, "TOML with the flags' names as keys; a flag overrides it")
        ->type_name("FILE")
        ->configurable(false);
    program.add_flag("--check", invocation->only_checks, "Check the options, keys and saved state, and do not start")
        ->configurable(false);
    add_model_options(program, invocation->options.model);
    add_state_options(program, invocation->options);
    add_socket_options(program, invocation->options);
    program.footer(
        "An endpoint is bound; write connect:ENDPOINT to connect to it instead. Endpoints, topics and\n"
        "allowed keys can be given several times.\n\n"
        "Examples:\n"
        "  ambitd -k 4 &\n"
        "  ambit feed log.csv && ambit status\n"
        "  ambitd --feed connect:tcp://plc:5556 --format json --topic pump7");
    program.callback([&program, invocation] {
        if (!invocation->config_file.empty()) apply_config(program, invocation->config_file);
        if (std::isnan(invocation->options.checkpoint_seconds)) fail("--checkpoint-interval must be a number");
        if (!invocation->only_checks) return serve(invocation->options);
        check(invocation->options);
        fmt::print(stderr, "ambitd: the options are sound\n");
    });
}

}  // namespace
}  // namespace ambit::service

int main(int argc, char** argv) { return ambit::run_program("ambitd", argc, argv, ambit::service::declare); }
