#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>

#include "ambit/model.hpp"
#include "common/text.hpp"

namespace ambit {

/// A model as the programs keep it: a snapshot whose notes hold the rest, as a JSON object.
struct NamedModel {
    Model model;
    /// Of the sources, before any window. Empty if they have no names.
    Names channels;
    /// Whether its half-life and expiry are in seconds.
    bool is_timed = false;
    /// What a daemon needs to go on, as JSON; empty otherwise.
    std::string daemon_state = {};
    std::map<ContextId, std::string> context_names = {};

    /// The names of the model's own channels: with a window, those of the features.
    Names inputs() const;
};

/// Not an object if the bytes are not a JSON object.
nlohmann::json parse_notes(std::span<const std::byte> text);

/// The bytes of a model file.
std::vector<std::byte> snapshot_of(const NamedModel& named);
/// `name` is for the errors.
NamedModel model_from(std::span<const std::byte> snapshot, const std::string& name);

/// Gives a model this dwell and sensitivity.
void adjust(Model& model, const SignalConfig& signal);

NamedModel read_model(const std::filesystem::path& path);
bool is_model_file(const std::filesystem::path& path);
/// Fails now if `write_model` is bound to fail, or would destroy a file that is not a model.
void check_model_path(const std::filesystem::path& path);
void write_model(const std::filesystem::path& path, const NamedModel& named);

}  // namespace ambit
