#pragma once

#include <unistd.h>

#include <filesystem>
#include <span>
#include <vector>

namespace ambit {

/// Closes a file descriptor. A negative one stands for none.
class Descriptor {
public:
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() {
        if (number_ >= 0) ::close(number_);
    }
    int operator*() const { return number_; }

private:
    int number_;
};

/// Fails with the action, the path and the text for `errno`.
[[noreturn]] void fail_with_errno(const char* action, const std::filesystem::path& path);

/// It stops early once it has `enough` bytes.
std::vector<std::byte> read_file(const std::filesystem::path& path, std::size_t enough = SIZE_MAX);

/// Ends the name of a file that `replace_file` has not finished.
inline constexpr const char* draft_extension = ".draft";

/// Whatever happens, the path holds either what it held or all of `bytes`, on disk.
void replace_file(const std::filesystem::path& path, std::span<const std::byte> bytes);

/// Writes over a file that exists, in place, and syncs it.
void overwrite_file(const std::filesystem::path& path, std::span<const std::byte> bytes);

/// Fails now if `replace_file` is bound to fail later.
void check_replaceable(const std::filesystem::path& path);
/// Also fails if the file has something in it, and that is not of this `kind`, which has this `start`.
void check_replaceable(const std::filesystem::path& path, std::string_view start, std::string_view kind);

}  // namespace ambit
