#include "common/files.hpp"

#include <fcntl.h>

#include <system_error>

#include "common/text.hpp"

namespace ambit {
namespace fs = std::filesystem;
namespace {

bool write_all(int file, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(file, bytes.data(), bytes.size());
        if (written < 0) return false;
        bytes = bytes.subspan(written);
    }
    return true;
}

/// Renaming onto a link would replace the link.
fs::path resolved(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path)); }

}  // namespace

void fail_with_errno(const char* action, const fs::path& path) {
    const std::error_code cause(errno, std::generic_category());
    throw std::system_error(cause, fmt::format("cannot {} {}", action, path.string()));
}

std::vector<std::byte> read_file(const fs::path& path, std::size_t enough) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (*file < 0) fail_with_errno("open", path);
    std::vector<std::byte> bytes;
    std::byte chunk[65536];
    for (ssize_t count = 0; bytes.size() < enough && (count = ::read(*file, chunk, sizeof chunk)) != 0;) {
        if (count < 0) fail_with_errno("read", path);
        bytes.insert(bytes.end(), chunk, chunk + count);
    }
    return bytes;
}

void replace_file(const fs::path& path, std::span<const std::byte> bytes) {
    if (fs::is_other(path)) {
        const Descriptor device(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
        if (*device < 0 || !write_all(*device, bytes)) fail_with_errno("write", path);
        return;
    }
    const fs::path target = resolved(path);
    const fs::path draft = fmt::format("{}.{}{}", target.string(), ::getpid(), draft_extension);
    const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666));
    if (*file >= 0 && fs::exists(target)) fs::permissions(draft, fs::status(target).permissions());
    if (*file < 0 || !write_all(*file, bytes) || ::fsync(*file) != 0 || ::rename(draft.c_str(), target.c_str()) != 0) {
        const int cause = errno;
        ::unlink(draft.c_str());
        errno = cause;
        fail_with_errno("write", path);
    }
    const Descriptor directory(::open(target.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
    ::fsync(*directory);
}

void overwrite_file(const fs::path& path, std::span<const std::byte> bytes) {
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (*file < 0 || !write_all(*file, bytes) || ::ftruncate(*file, std::ssize(bytes)) != 0 || ::fsync(*file) != 0)
        fail_with_errno("write", path);
}

void check_replaceable(const fs::path& path) {
    if (fs::is_directory(path)) fail("cannot write {}: it is a directory", path.string());
    if (!fs::is_other(path) && ::access(resolved(path).parent_path().c_str(), W_OK) != 0)
        fail_with_errno("write", path);
}

void check_replaceable(const fs::path& path, std::string_view start, std::string_view kind) {
    check_replaceable(path);
    if (!fs::is_regular_file(path)) return;
    const std::vector<std::byte> bytes = read_file(path, start.size());
    if (!bytes.empty() &&
        !std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()).starts_with(start))
        fail("{} is not {}, and Ambit will not overwrite it", path.string(), kind);
}

}  // namespace ambit
