#pragma once

#include <optional>

#include "common/files.hpp"
#include "common/model_options.hpp"
#include "service/accounts.hpp"

namespace ambit::service {

/// The daemon's directory, locked for as long as this lives, and the state in it.
class Store {
public:
    /// Creates the directory, private to its owner. Fails if another daemon has it.
    explicit Store(const std::filesystem::path& directory);

    /// New, unless `restore` finds a saved one.
    std::uint64_t lineage() const { return lineage_; }

    /// The saved model, else the one that `--resume` names, else none. Fails if the options contradict it.
    std::optional<NamedModel> restore(const GivenOptions& options, Accounts& accounts);
    void checkpoint(NamedModel& named, const Accounts& accounts);
    /// The checkpoint at shutdown, after which ids go on without a jump.
    void close(NamedModel& named, const Accounts& accounts);

    /// Call it before publishing an id or a version. A crash takes the model back to its checkpoint, and this keeps it
    /// from giving them out a second time.
    void reserve(ContextId id, std::uint64_t version);

private:
    void write_reservation(bool is_final);

    std::filesystem::path model_path_;
    std::filesystem::path reserved_path_;
    Descriptor lock_;
    std::uint64_t lineage_;
    ContextId reserved_id_ = 0;
    std::uint64_t reserved_version_ = 0;
};

}  // namespace ambit::service
