#include "service/reservation.hpp"

#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "client/wire.hpp"
#include "common/files.hpp"
#include "common/model_file.hpp"
#include "service/log.hpp"

namespace ambit::service {
namespace {

// Learning waits for each write, so a block lasts for most of an hour at full speed. Ids are for people to read.
constexpr ContextId id_block = 1000;
constexpr std::uint64_t version_block = 10'000'000;
/// Within one sector, so that it is overwritten whole, and needs no room on a full disk.
constexpr std::size_t record_bytes = 160;
/// In seconds, from the time in a record to its file's.
constexpr double longest_record_write = 10;

/// Not the time of its contents, which a copy can keep.
double changed_at(const std::filesystem::path& path) {
    struct stat status {};
    ::stat(path.c_str(), &status);
    return static_cast<double>(status.st_ctime);
}

}  // namespace

Reservation::Reservation(std::filesystem::path path)
    : path_(std::move(path)),
      last_run_(read(path_)),
      on_disk_(last_run_),
      lineage_(wire::random_tag()),
      highest_id_(last_run_.id),
      reserved_id_(last_run_.id) {}

Reservation::Record Reservation::read(const std::filesystem::path& path) {
    if (!exists(path)) return {};
    try {
        const nlohmann::json json = parse_notes(read_file(path));
        Record record{json.at("lineage"), json.at("id"), json.at("version"), json.at("is_final")};
        if (!json.contains("time") || std::abs(changed_at(path) - json["time"].get<double>()) <= longest_record_write)
            return record;
        log(Level::warning, "{} is a copy, and may not know all ids that were used, so a new lineage starts",
            path.string());
        record.lineage = 0;
        return record;
    } catch (const nlohmann::json::exception&) {
        log(Level::warning, "{} is damaged, so a new lineage starts", path.string());
        return {.is_final = false};
    }
}

bool Reservation::resume(Model& model, std::uint64_t lineage) {
    // Without its file nobody knows which ids the lineage has used.
    if (lineage != last_run_.lineage) return false;
    lineage_ = lineage;
    reserved_version_ = last_run_.version;
    // The model is behind after a crash, and also when a backup has been put back.
    const bool is_behind = model.codebook().version() < last_run_.version;
    model.skip_past(highest_id_, last_run_.version);
    return is_behind;
}

void Reservation::start_lineage() {
    lineage_ = wire::random_tag();
    record();
}

void Reservation::cover(ContextId id, std::uint64_t version) {
    highest_id_ = std::max(highest_id_, id);
    if (id <= reserved_id_ && version <= reserved_version_) return;
    reserved_id_ = highest_id_ + id_block;
    reserved_version_ = version + version_block;
    record();
}

void Reservation::record() {
    if (write({lineage_, reserved_id_, reserved_version_, false}) || on_disk_.lineage != lineage_) return;
    log(Level::error, "a new lineage starts, since the ids of the old one can no longer be recorded");
    lineage_ = wire::random_tag();
}

void Reservation::close(std::uint64_t version) { write({lineage_, highest_id_, version, true}); }

bool Reservation::write(const Record& record) {
    if (path_.empty() || record == on_disk_) return true;
    const nlohmann::json json{{"lineage", record.lineage},
                              {"id", record.id},
                              {"version", record.version},
                              {"is_final", record.is_final},
                              {"time", std::time(nullptr)}};
    const std::string text = fmt::format("{:{}}\n", json.dump(), record_bytes - 1);
    try {
        const std::span<const std::byte> bytes = std::as_bytes(std::span(text));
        exists(path_) ? overwrite_file(path_, bytes) : replace_file(path_, bytes);
    } catch (const std::exception& error) {
        log(Level::error, "{}; learning goes on", error_ = error.what());
        return false;
    }
    on_disk_ = record;
    error_.clear();
    return true;
}

}  // namespace ambit::service
