#include "service/store.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>

#include <nlohmann/json.hpp>
#include <random>

namespace ambit::service {
namespace fs = std::filesystem;
namespace {

constexpr ContextId id_block = 1000;
constexpr std::uint64_t version_block = 100000;

int open_lock(const fs::path& directory) {
    std::error_code error;
    if (fs::create_directories(directory, error)) fs::permissions(directory, fs::perms::owner_all);
    if (error) fail("cannot create {}: {}", directory.string(), error.message());
    const int lock = ::open((directory / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0) fail_with_errno("use", directory);
    return lock;
}

/// An empty object if the file is missing or unreadable.
nlohmann::json read_reservation(const fs::path& path) {
    nlohmann::json reservation = fs::exists(path) ? parse_notes(read_file(path)) : nlohmann::json();
    return reservation.is_object() ? reservation : nlohmann::json::object();
}

/// Below 2^53, so that every reader of JSON gets it exactly.
std::uint64_t random_lineage() {
    std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>(1, (1ULL << 53U) - 1)(device);
}

}  // namespace

Store::Store(const fs::path& directory)
    : model_path_(directory / "model.ambit"),
      reserved_path_(directory / "reserved.json"),
      lock_(open_lock(directory)),
      lineage_(random_lineage()) {
    if (::flock(*lock_, LOCK_EX | LOCK_NB) != 0) fail("another ambitd is using {}", directory.string());
    for (const fs::path& path : fs::directory_iterator(directory)) {
        const fs::path intended = directory / path.stem().stem();
        if (path.extension() == draft_extension && (intended == model_path_ || intended == reserved_path_))
            fs::remove(path);
    }
}

std::optional<NamedModel> Store::restore(const GivenOptions& options, Accounts& accounts) {
    const nlohmann::json reserved = read_reservation(reserved_path_);
    const bool has_crashed = fs::exists(reserved_path_) && !reserved.value("is_final", false);
    if (!fs::exists(model_path_)) {
        if (has_crashed) spdlog::warn("the last run did not stop cleanly, and had saved nothing yet");
        if (options.resume.empty()) return std::nullopt;
        return options.read_agreeing(options.resume);
    }
    if (has_crashed) spdlog::warn("the last run did not stop cleanly; going on from its last checkpoint");
    if (!options.resume.empty()) spdlog::warn("--resume is not used, because there is a saved state to go on from");
    NamedModel named = options.read_agreeing(model_path_);
    if (named.daemon_state.empty()) return named;

    const auto state = nlohmann::json::parse(named.daemon_state);
    accounts.restore(state);
    // Without its reservation nobody knows which ids the lineage has used, so the model starts a new one.
    if (reserved.value("lineage", nlohmann::json()) != state.at("lineage")) return named;
    lineage_ = state.at("lineage");
    // The model is behind after a crash, and also when a backup has been put back.
    if (reserved.at("version") != named.model.codebook().version())
        named.model.skip_past(reserved.at("id"), reserved.at("version"));
    reserved_id_ = reserved.at("id");
    return named;
}

void Store::checkpoint(NamedModel& named, const Accounts& accounts) {
    nlohmann::json state{{"lineage", lineage_}};
    accounts.save(state);
    named.daemon_state = state.dump();
    write_model(model_path_, named);
}

void Store::close(NamedModel& named, const Accounts& accounts) {
    checkpoint(named, accounts);
    reserved_version_ = named.model.codebook().version();
    write_reservation(true);
}

void Store::reserve(ContextId id, std::uint64_t version) {
    if (id <= reserved_id_ && version <= reserved_version_) return;
    reserved_id_ = std::max(reserved_id_, id + id_block);
    reserved_version_ = version + version_block;
    write_reservation(false);
}

void Store::write_reservation(bool is_final) {
    const std::string text = nlohmann::json{
        {"lineage", lineage_},
        {"id", reserved_id_},
        {"version", reserved_version_},
        {"is_final", is_final}}.dump();
    try {
        replace_file(reserved_path_, std::as_bytes(std::span(text)));
    } catch (const std::exception& error) {
        // Learning goes on. An empty file needs no room, and tells the next start that ids are unaccounted for.
        spdlog::error("{}", error.what());
        const Descriptor emptied(::open(reserved_path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    }
}

}  // namespace ambit::service
