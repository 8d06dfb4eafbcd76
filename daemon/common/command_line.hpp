#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "common/address.hpp"
#include "common/model_options.hpp"

namespace ambit {

void add_model_options(CLI::App& command, GivenOptions& given, bool only_adjustable = false);
CLI::Option* add_directory_option(CLI::App& command, std::string& directory);
/// For a client.
void add_address_options(CLI::App& command, Address& address);

/// Has `declare` set up the options, parses them and runs their callbacks. Turns any failure into one line on standard
/// error, and returns the exit status.
int run_program(const char* name, int argc, char** argv, void (*declare)(CLI::App& program));

}  // namespace ambit
