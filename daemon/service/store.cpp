#include "service/store.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>

#include "ambit/snapshot.hpp"
#include "service/log.hpp"

namespace ambit::service {
namespace fs = std::filesystem;
namespace {

int open_directory(const fs::path& directory) {
    if (directory.empty()) return -1;
    std::error_code error;
    if (fs::create_directories(directory, error)) fs::permissions(directory, fs::perms::owner_all);
    if (error) {
        fail("cannot create {}: {}; on a read-only device give --no-state, and a --dir under /run for the sockets",
             directory.string(), error.message());
    }
    const int descriptor = ::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) fail_with_errno("use", directory);
    return descriptor;
}

/// Empty if the file is whole, or is sound as far as this release can tell.
std::string damage_of(const fs::path& path) {
    std::vector<std::byte> bytes;
    try {
        bytes = read_file(path);
    } catch (const std::system_error& error) {
        if (error.code() != std::errc::io_error) throw;
        return error.what();
    }
    const Result<Model> model = load(bytes);
    if (model || model.error() == Status::snapshot_too_new || model.error() == Status::out_of_memory) return {};
    return fmt::format("{}: {}", path.string(), describe(model.error()));
}

nlohmann::json take_state(NamedModel& named) {
    return named.daemon_state.empty() ? nlohmann::json() : nlohmann::json::parse(std::exchange(named.daemon_state, {}));
}

/// Loading the copy also proves that the next start can.
NamedModel model_of(const Checkpoint& checkpoint) {
    NamedModel named = model_from(checkpoint.snapshot, "cannot save the model");
    named.daemon_state = checkpoint.state.dump();
    return named;
}

}  // namespace

DirectoryLock::DirectoryLock(const fs::path& directory) : directory_(open_directory(directory)) {
    if (directory.empty()) return;
    if (::flock(*directory_, LOCK_EX | LOCK_NB) != 0) fail("another ambitd is using {}", directory.string());
    if ((fs::status(directory).permissions() & fs::perms::others_write) != fs::perms::none)
        log(Level::warning, "every user can put files in {}; run chmod 700 on it", directory.string());
}

Store::Store(const Options& options)
    : directory_(options.keeps_state ? options.directory() : ""),
      model_path_(path_of("model.ambit")),
      previous_path_(tagged("previous")),
      accounts_path_(path_of("accounts.json")) {}

Store::Saved Store::read(const Options& options) const {
    Saved saved;
    if (!fs::exists(model_path_)) {
        saved.is_resumed = !options.model.resume.empty();
        if (saved.is_resumed) saved.named = options.model.read_agreeing(options.model.resume);
        if (fs::exists(accounts_path_)) saved.state = parse_notes(read_file(accounts_path_));
        if (!saved.state.is_null() && !saved.state.contains("sources"))
            fail("{} is damaged; move it away to count afresh", accounts_path_.string());
        return saved;
    }
    if (!options.model.resume.empty())
        log(Level::warning, "--resume is not used, because there is a saved state to go on from");
    saved.damage = damage_of(model_path_);
    if (!saved.damage.empty() && !(fs::exists(previous_path_) && damage_of(previous_path_).empty()))
        fail("{}, and there is no whole checkpoint before it; put a backup there, or move it away", saved.damage);
    saved.named = options.model.read_agreeing(saved.damage.empty() ? model_path_ : previous_path_);
    saved.state = take_state(*saved.named);
    return saved;
}

void Store::tidy(const Saved& saved) const {
    if (!keeps_state()) return;
    std::error_code ignored;
    for (const fs::path& path : fs::directory_iterator(directory_)) {
        const std::string name = path.filename();
        const bool is_own =
            name.starts_with("model.") || name.starts_with("reserved.") || name.starts_with("accounts.");
        if (is_own && path.extension() == draft_extension) fs::remove(path, ignored);
    }
    if (!fs::exists(model_path_) && fs::exists(previous_path_)) {
        const fs::path orphan = tagged(fresh_tag("orphan"));
        fs::rename(previous_path_, orphan);
        log(Level::warning, "model.ambit is gone; the checkpoint before it is kept as {}", orphan.filename().string());
    }
    if (saved.damage.empty()) return;
    const fs::path aside = tagged(fresh_tag("damaged"));
    // In this order, a crash never leaves the directory without a model.
    fs::create_hard_link(model_path_, aside);
    fs::rename(previous_path_, model_path_);
    log(Level::error, "{}; it is kept as {}, and the checkpoint before it is used", saved.damage,
        aside.filename().string());
}

void Store::write(const Checkpoint& checkpoint) const {
    if (!keeps_state()) return;
    if (checkpoint.snapshot.empty()) {
        const std::string text = checkpoint.state.dump();
        return replace_file(accounts_path_, std::as_bytes(std::span(text)));
    }
    // Without a model yet, or without hard links, there is no previous one to keep.
    std::error_code ignored;
    const fs::path outgoing = previous_path_.string() + draft_extension;
    fs::remove(outgoing, ignored);
    fs::create_hard_link(model_path_, outgoing, ignored);
    write_model(model_path_, model_of(checkpoint));
    fs::rename(outgoing, previous_path_, ignored);
    fs::remove(accounts_path_, ignored);
}

void Store::keep_copy(const Checkpoint& checkpoint, const std::string& tag) const {
    if (keeps_state()) write_model(tagged(tag), model_of(checkpoint));
}

fs::path Store::set_aside(const Checkpoint& checkpoint, const std::string& tag, bool spares_larger) const {
    if (!keeps_state()) return {};
    const NamedModel named = model_of(checkpoint);
    const auto is_lesser = [&] {
        return fs::exists(tagged(tag)) && damage_of(tagged(tag)).empty() &&
               read_model(tagged(tag)).model.tally().accepted > named.model.tally().accepted;
    };
    if (!spares_larger || !is_lesser()) write_model(tagged(tag), named);
    write({{}, checkpoint.state});
    fs::remove(previous_path_);
    fs::remove(model_path_);
    return tagged(tag);
}

std::string Store::fresh_tag(const std::string& word) const {
    const std::string stamped = fmt::format("{}-{:%Y%m%dT%H%M%S}Z", word, fmt::gmtime(std::time(nullptr)));
    std::string tag = stamped;
    for (int number = 2; fs::exists(tagged(tag)); ++number) tag = fmt::format("{}-{}", stamped, number);
    return tag;
}

}  // namespace ambit::service
