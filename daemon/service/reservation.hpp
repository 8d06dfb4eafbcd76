#pragma once

#include <filesystem>

#include "ambit/model.hpp"

namespace ambit::service {

/// The lineage, and a file with the highest id and version that may have been published. A crash takes the model back
/// to its checkpoint, and this keeps it from giving either out a second time.
class Reservation {
public:
    /// Reads what the last run left. With an empty path it keeps no file.
    explicit Reservation(std::filesystem::path path);

    bool follows_crash() const { return !last_run_.is_final; }
    std::uint64_t lineage() const { return lineage_; }
    /// Why the file could not be written; empty if it could.
    const std::string& error() const { return error_; }

    /// Goes on in a saved model's lineage, if the file is of that one, and moves the model past all that was published.
    /// Returns whether it was behind.
    bool resume(Model& model, std::uint64_t lineage);
    /// Makes the ids that a model gives out from now on follow all earlier ones, of any lineage.
    void admit(Model& model) const { model.skip_past(highest_id_, 0); }
    void start_lineage();

    /// Call it before an id or a version is published. If the file cannot be written, a new lineage starts.
    void cover(ContextId id, std::uint64_t version);
    /// Writes the file, unless it is up to date.
    void record();
    /// After the last checkpoint. Ids and versions then go on without a jump.
    void close(std::uint64_t version);

private:
    struct Record {
        std::uint64_t lineage = 0;
        ContextId id = 0;
        std::uint64_t version = 0;
        bool is_final = true;

        bool operator==(const Record&) const = default;
    };

    static Record read(const std::filesystem::path& path);
    bool write(const Record& record);

    std::filesystem::path path_;
    Record last_run_;
    Record on_disk_;
    std::uint64_t lineage_;
    ContextId highest_id_;
    ContextId reserved_id_;
    std::uint64_t reserved_version_ = 0;
    std::string error_;
};

}  // namespace ambit::service
