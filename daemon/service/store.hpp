#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "common/files.hpp"
#include "service/options.hpp"

namespace ambit::service {

/// Creates the daemon's directory, private to its owner, and keeps other daemons out of it.
class DirectoryLock {
public:
    /// An empty path locks nothing.
    explicit DirectoryLock(const std::filesystem::path& directory);

private:
    Descriptor directory_;
};

/// A copy of the daemon's state, which another thread can write.
struct Checkpoint {
    /// Empty while there is no model.
    std::vector<std::byte> snapshot;
    /// The accounts and the lineage.
    nlohmann::json state;
};

/// The files of the daemon's state. With `--no-state` there are none, and it writes nothing.
class Store {
public:
    /// What a daemon starts from.
    struct Saved {  // NOLINT(bugprone-exception-escape): the destructor of a JSON value allocates.
        std::optional<NamedModel> named = {};
        /// Null if there is none.
        nlohmann::json state = {};
        /// The model is the one that `--resume` names, and the state is not of it.
        bool is_resumed = false;
        /// Why the newest checkpoint was passed over; empty if it was not.
        std::string damage = {};
    };

    explicit Store(const Options& options);

    bool keeps_state() const { return !directory_.empty(); }
    std::filesystem::path reservation_path() const { return path_of("reserved.json"); }

    /// The newest whole checkpoint, else the model that `--resume` names, else nothing. It fails if the options
    /// contradict that model, or every checkpoint is damaged. It changes no file.
    Saved read(const Options& options) const;
    /// Clears away what a crash has left, and moves a damaged checkpoint aside.
    void tidy(const Saved& saved) const;

    /// Whatever happens, a whole checkpoint stays on disk. The one that is replaced is kept too.
    void write(const Checkpoint& checkpoint) const;
    /// Writes a checkpoint to `model.TAG.ambit`.
    void keep_copy(const Checkpoint& checkpoint, const std::string& tag) const;
    /// The same, but it returns the path, and leaves the directory without a model. If it
    /// `spares_larger`, a model of more samples in that file stays in its place.
    std::filesystem::path set_aside(const Checkpoint& checkpoint, const std::string& tag, bool spares_larger) const;
    /// `word` and the time, so that no file has this tag yet.
    std::string fresh_tag(const std::string& word) const;

private:
    std::filesystem::path path_of(const std::string& name) const { return keeps_state() ? directory_ / name : ""; }
    std::filesystem::path tagged(const std::string& tag) const { return path_of("model." + tag + ".ambit"); }

    std::filesystem::path directory_;
    std::filesystem::path model_path_;
    std::filesystem::path previous_path_;
    std::filesystem::path accounts_path_;
};

}  // namespace ambit::service
