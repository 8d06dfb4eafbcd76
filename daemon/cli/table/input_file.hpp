#pragma once

#include <zlib.h>

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "common/files.hpp"

namespace ambit::cli {

/// The bytes of a file, plain or gzipped, as soon as they come. zlib's own `gzread` waits for a full buffer, which on a
/// pipe from a slow sensor takes an hour.
class InputFile {
public:
    /// "-" is standard input.
    explicit InputFile(const std::string& path);
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile() { inflateEnd(&stream_); }

    const std::string& name() const { return name_; }
    /// Valid until the next call. Empty only at the end.
    std::string_view read();
    /// Whether `read` has something to go on with by then.
    bool is_ready_by(std::chrono::steady_clock::time_point deadline) const;
    /// From 0 to 1. A pipe cannot tell.
    std::optional<double> share_read() const;

private:
    std::size_t fill();

    std::string name_;
    Descriptor file_;
    z_stream stream_{};
    bool is_gzipped_ = false;
    bool is_inside_member_ = false;
    std::array<char, 65536> raw_{};
    std::array<char, 65536> inflated_{};
};

}  // namespace ambit::cli
