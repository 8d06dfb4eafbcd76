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

std::optional<NamedModel> Store::restore(const GivenOptions& options, Sources& sources) {
    if (!fs::exists(model_path_)) {
        if (options.resume.empty()) return std::nullopt;
        return options.read_agreeing(options.resume);
    }
    if (!options.resume.empty())
        spdlog::warn("--resume is not used, because there is a saved state to go on from");
    NamedModel named = options.read_agreeing(model_path_);
    if (named.daemon_state.empty()) return named;

    const auto state = nlohmann::json::parse(named.daemon_state);
    sources.restore(state.at("sources"));
    if (state.at("is_final").get<bool>() && !fs::exists(reserved_path_)) {
        lineage_ = state.at("lineage");
        return named;
    }
    const std::vector<std::byte> text =
        fs::exists(reserved_path_) ? read_file(reserved_path_) : std::vector<std::byte>();
    const auto* characters = reinterpret_cast<const char*>(text.data());
    const auto reserved =
        nlohmann::json::parse(characters, characters + text.size(), nullptr, /*allow_exceptions=*/false);
    // Without its reservation, nobody knows which ids the lineage has used, so the model starts a new one.
    if (reserved.is_object() && reserved.value("lineage", nlohmann::json()) == state.at("lineage")) {
        lineage_ = state.at("lineage");
        named.model.skip_past(reserved.at("id"), reserved.at("version"));
    }
    spdlog::warn("the last run did not stop cleanly; going on from its last checkpoint");
    return named;
}

void Store::checkpoint(NamedModel& named, const Sources& sources) { write(named, sources, false); }

void Store::close(NamedModel& named, const Sources& sources) {
    write(named, sources, true);
    fs::remove(reserved_path_);
}

void Store::write(NamedModel& named, const Sources& sources, bool is_final) {
    named.daemon_state =
        nlohmann::json{{"lineage", lineage_}, {"is_final", is_final}, {"sources", sources.state()}}.dump();
    write_model(model_path_, named);
}

void Store::reserve(ContextId id, std::uint64_t version) {
    if (id <= reserved_id_ && version <= reserved_version_) return;
    reserved_id_ = std::max(reserved_id_, id + id_block);
    reserved_version_ = version + version_block;
    const std::string text =
        nlohmann::json{{"lineage", lineage_}, {"id", reserved_id_}, {"version", reserved_version_}}.dump();
    try {
        replace_file(reserved_path_, std::as_bytes(std::span(text)));
    } catch (const std::exception& error) {
        // Learning goes on. An empty file needs no room, and tells the next start that ids are unaccounted
        // for.
        spdlog::error("{}", error.what());
        const Descriptor emptied(
            ::open(reserved_path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    }
}

}  // namespace ambit::service
