#pragma once

#include "common/address.hpp"
#include "common/model_options.hpp"

namespace ambit::service {

/// How the frames of a feed are written.
enum class Format : std::uint8_t { protobuf, floats, json };

/// The channels of a model or a batch.
struct Shape {
    /// 0 for any number.
    std::uint32_t channels = 0;
    /// Empty for any names.
    Names names;

    bool operator==(const Shape&) const = default;
};

/// Files of CURVE keys.
struct KeyFiles {
    std::string own;
    /// Of those who may feed and watch.
    Names clients;
    /// Of those who may also give commands.
    Names controllers;
};

/// Everything that the flags and the config file can say.
struct Options {
    GivenOptions model;
    Shape shape;
    std::size_t max_memory_mib = 32;
    std::optional<std::uint32_t> label_window;

    std::string given_directory;
    bool keeps_state = true;
    double checkpoint_seconds = 60;

    /// Endpoints beside those in the directory.
    Names feed, publish, control;
    Format format = Format::protobuf;
    Names topics;
    std::size_t max_connections = 128;
    KeyFiles keys;
    bool is_insecure_allowed = false;

    std::size_t max_memory() const { return max_memory_mib << 20U; }
    /// For all sources' windows and alarms, beside the model.
    std::size_t max_track_memory() const { return max_memory() / 2; }

    /// Empty if the daemon needs none.
    std::filesystem::path directory() const {
        if (!given_directory.empty()) return given_directory;
        return keeps_state || feed.empty() || publish.empty() || control.empty() ? client::default_directory() : "";
    }
};

}  // namespace ambit::service
