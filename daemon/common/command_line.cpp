#include "common/command_line.hpp"

#include <google/protobuf/stubs/logging.h>

#include <cstdio>

#include "common/files.hpp"

namespace ambit {

void add_model_options(CLI::App& command, GivenOptions& given, bool only_adjustable) {
    const char* group = "Model options";
    for (const ModelOption& option : model_options()) {
        if (only_adjustable && !option.is_adjustable) continue;
        const std::string flags =
            fmt::format("{}{}--{}", option.short_flag, *option.short_flag != 0 ? "," : "", option.name);
        const auto take = [&given, &option](const std::string& value) { given.values[option.name] = value; };
        if (*option.value_name == 0) {
            command
                .add_flag_callback(
                    flags, [take] { take("on"); }, option.help)
                ->disable_flag_override()
                ->group(group);
            continue;
        }
        command
            .add_option_function<std::string>(
                flags, take, fmt::format("{} [{}]", option.help, only_adjustable ? "the model's" : option.show({})))
            ->type_name(option.value_name)
            ->group(group);
    }
    if (only_adjustable) return;
    command
        .add_flag("--freeze", given.freezes,
                  "Hold the contexts still once they are learned; with --resume, from the start")
        ->group(group);
    command.add_option("--resume", given.resume, "Go on from this model, with its settings")
        ->type_name("MODEL")
        ->group(group);
}

CLI::Option* add_directory_option(CLI::App& command, std::string& directory) {
    return command
        .add_option("--dir", directory, "Holds the daemon's sockets and state [$XDG_STATE_HOME/ambit/default]")
        ->type_name("DIR");
}

void add_address_options(CLI::App& command, Address& address) {
    const char* group = "Where the daemon is";
    add_directory_option(command, address.given_directory)->group(group);
    const auto add_socket = [&](const char* name, std::string& endpoint) {
        command
            .add_option(fmt::format("--{}", name), endpoint,
                        fmt::format("The ZeroMQ endpoint of its {0} socket [ipc://DIR/{0}]", name))
            ->type_name("ENDPOINT")
            ->group(group);
    };
    add_socket("feed", address.given_endpoints.feed);
    add_socket("publish", address.given_endpoints.publish);
    add_socket("control", address.given_endpoints.control);
    CLI::Option* key =
        command.add_option("--key", address.key_file, "This client's NAME.key_secret, for TCP endpoints");
    CLI::Option* daemon_key = command.add_option("--daemon-key", address.daemon_key_file, "The daemon's NAME.key");
    key->type_name("FILE")->group(group)->needs(daemon_key);
    daemon_key->type_name("FILE")->group(group)->needs(key);
}

int run_program(const char* name, int argc, char** argv, void (*declare)(CLI::App& program)) {
    // Else Protobuf logs every bad string that a peer sends.
    google::protobuf::SetLogHandler(nullptr);
    try {
        CLI::App program("", name);
        program.set_version_flag("--version", fmt::format("{} {}", name, AMBIT_VERSION));
        declare(program);
        try {
            program.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            if (error.get_exit_code() == 0) return program.exit(error);
            fmt::print(stderr, "{0}: {1}; see '{0} --help'\n", name, printable(error.what()));
            return 2;
        }
        if (std::fflush(stdout) != 0) fail_with_errno("write", "the output");
        return 0;
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}: {}\n", name, printable(error.what()));
        return 1;
    }
}

}  // namespace ambit
