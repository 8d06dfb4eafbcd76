#include "ambit/backlog.hpp"
#include "common/command_line.hpp"
#include "service/server.hpp"

namespace {

void declare(CLI::App& program) {
    const auto options = std::make_shared<ambit::service::ServerOptions>();
    program.description(
        "Learns contexts from the samples on a ZeroMQ feed, and publishes centroids and assignments.\n"
        "It needs no options: the first batch sets the channels. It saves its state in its directory and\n"
        "goes on from there, with the model options that it had.");
    ambit::add_model_options(program, options->model);
    ambit::add_address_options(program, options->address);
    program.add_option("--max-memory", options->max_memory_mib, "Refuse a model larger than this [32]")
        ->type_name("MIB")
        ->check(CLI::Range(1, 1 << 20).description(""));
    program.add_option("--checkpoint-interval", options->checkpoint_seconds, "Save a change within this time [60]")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.01, 1e6).description(""));
    program
        .add_option_function<std::uint32_t>(
            "--label-window", [options](std::uint32_t window) { options->label_window = window; },
            "Keep so many for labels that come later [10000, or as many as fit in 8 MiB]")
        ->type_name("SAMPLES")
        ->check(CLI::Range(0U, ambit::Backlog::window_limit).description(""));
    program.add_flag("--insecure", options->is_insecure_allowed,
                     "Allow binding beyond loopback, with no authentication");
    program.footer(
        "An endpoint is bound; write connect:ENDPOINT to connect to it instead.\n\n"
        "Example:\n"
        "  ambitd -k 4 &\n"
        "  ambit feed log.csv && ambit status");
    program.callback([options] { ambit::service::serve(*options); });
}

}  // namespace

int main(int argc, char** argv) { return ambit::run_program("ambitd", argc, argv, declare); }
