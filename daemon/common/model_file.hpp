#pragma once

#include <filesystem>

#include "ambit/model.hpp"
#include "common/text.hpp"

namespace ambit {

/// A model as the programs keep it: a snapshot whose notes hold the rest, as a JSON object.
struct NamedModel {
    Model model;
    /// Empty if the channels have no names.
    Names channels;
    /// What a daemon needs to go on, as JSON; empty otherwise.
    std::string daemon_state = {};
};

NamedModel read_model(const std::filesystem::path& path);
void write_model(const std::filesystem::path& path, const NamedModel& named);

}  // namespace ambit
