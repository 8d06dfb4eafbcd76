#pragma once

// The subcommands. Their flags and help are in main.cpp, the one file that is slow to compile.

#include <algorithm>
#include <chrono>
#include <thread>

#include "ambit/fit.hpp"
#include "ambit/v1/control.pb.h"
#include "cli/table/table_options.hpp"
#include "common/address.hpp"
#include "common/model_options.hpp"

namespace ambit::cli {

/// Where a command's model goes: to standard output, and to a file if one is named.
struct ModelOutput {
    std::string path;
    bool wants_json = false;
};

/// A daemon that says nothing for so long is taken to be away. `feed` waits longer, since one may be starting.
inline constexpr std::chrono::seconds answer_time(3);

/// A daemon, and how long to wait for it.
struct Peer {
    Address address;
    std::optional<double> timeout_seconds;

    std::chrono::milliseconds timeout(std::chrono::seconds otherwise) const {
        if (!timeout_seconds) return otherwise;
        return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(*timeout_seconds));
    }
};

/// Gives up soon if no daemon is there, but gives one that is the time to carry out a long request.
v1::Reply ask(const Peer& daemon, v1::Request::Verb verb, v1::Request request = {});

/// What `learn` and `eval` have in common.
struct StudyOptions {
    TableOptions table;
    GivenOptions model;
    /// Of the model that is resumed.
    Names reset_experts;
    ModelOutput output;
};

struct Learn : StudyOptions {
    void run() const;
};

struct Fit {
    TableOptions table;
    GivenOptions model;
    ModelOutput output;
    /// A name, or a table of centres.
    std::string start = "swap";
    std::uint32_t restarts = 0;
    std::uint32_t max_iterations = FitOptions().max_iterations;
    std::uint32_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
    std::string path_file;
    bool wants_memberships = false;
    void run() const;
};

struct Eval : StudyOptions {
    std::size_t block = 100;
    void run() const;
};

struct Assign {
    std::string model;
    TableOptions table;
    /// Those that override the model's.
    GivenOptions settings;
    bool wants_memberships = false;
    bool wants_probabilities = false;
    void run() const;
    /// With the daemon's model in place of a file.
    void run(const Peer& daemon) const;
};

struct Plot : StudyOptions {
    /// Or the table, if only one file is given.
    std::string model_path;
    std::string kind = "overview";
    Names axes;
    std::string path_file;
    std::string picture;
    void run();
};

struct Show {
    std::string model;
    bool wants_json = false;
    void run() const;
};

struct Export {
    std::string model;
    /// Of the constant in C.
    std::string name = "model";
    std::string path;
    void run() const;
};

struct Merge {
    Names models;
    ModelOutput output;
    void run() const;
};

struct Feed {
    TableOptions table;
    Peer daemon;
    std::string source;
    double samples_per_second = 0;
    void run() const;
};

struct Watch {
    Peer daemon;
    bool wants_json = false;
    bool wants_text = false;
    void run() const;
};

struct Dashboard {
    Peer daemon;
    /// 0 for any that is free.
    std::uint16_t port = 8642;
    void run() const;
};

struct Record {
    Peer daemon;
    /// Empty for all.
    std::vector<std::uint64_t> contexts;
    Names sources;
    /// 0 for no end.
    std::uint64_t count = 0;
    void run() const;
};

struct ShowStatus {
    Peer daemon;
    /// Of several daemons.
    Names directories;
    bool wants_all = false;
    bool wants_json = false;
    bool wants_text = false;
    void run() const;
};

/// The verbs of `ctl` that need only the daemon's reply.
struct Ctl {
    v1::Request::Verb verb;
    std::string expert = {};
    std::uint64_t context = 0;
    std::string name = {};
    std::string file_to_load = {};
    ModelOutput output = {};
    void run(const Peer& daemon) const;
};

struct Keygen {
    std::string name;
    void run() const;
};

}  // namespace ambit::cli
