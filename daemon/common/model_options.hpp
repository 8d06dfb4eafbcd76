#pragma once

#include <map>
#include <optional>
#include <span>

#include "common/classifiers.hpp"
#include "common/model_file.hpp"

namespace ambit {

/// A config that owns its scales, and has the settings for classifiers even while it has none.
struct Settings {
    Config config;
    std::vector<float> scales;
    FusionConfig fusion = default_fusion;
    SignalConfig signal = {};
    /// Whether the half-life or the expiry was given as a duration.
    bool is_timed = false;
};

/// An option that shapes a model. Its flag, its help and its check against a saved model all follow from this.
struct ModelOption {
    const char* name;
    const char* short_flag;
    /// Empty for a switch, whose value is "on".
    const char* value_name;
    const char* help;
    /// Returns false for text that is not a value of this option.
    bool (*parse)(std::string_view text, Settings& settings);
    std::string (*show)(const Settings& settings);
    /// It changes nothing that was learned, so it overrides a saved model's setting instead of contradicting it.
    bool is_adjustable = false;
};

std::span<const ModelOption> model_options();

/// The model options that a user gave.
struct GivenOptions {
    /// By the option's name.
    std::map<std::string, std::string> values;
    /// A model file to go on from.
    std::string resume;
    /// A model that is resumed is frozen before it takes samples, and any other when it has been made.
    bool freezes = false;

    /// Fails, by name, on a value that no number of channels would make right.
    void check() const;
    /// Why these options allow no model for a source of so many channels within `most_bytes`; empty if they do.
    std::string objection_to(std::uint32_t channels, std::size_t most_bytes = SIZE_MAX) const;
    /// Their config is whole, and points at their scales.
    Settings settings_for(std::uint32_t channels) const;
    WindowConfig window() const;
    /// Fails if the method needs a table.
    void check_for_stream() const;
    NamedModel create_model(std::uint32_t channels, Names names) const;
    /// Reads a model to go on from, and fails on an option that contradicts it.
    NamedModel read_agreeing(const std::filesystem::path& path) const {
        return agreeing(read_model(path), path.string());
    }
    /// The same for one that has been read.
    NamedModel agreeing(NamedModel named, const std::string& name) const;
};

}  // namespace ambit
