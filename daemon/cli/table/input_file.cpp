#include "cli/table/input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <utility>

#include "common/text.hpp"

namespace ambit::cli {

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (*file_ < 0) fail_with_errno("open", name_);
    // No text starts with the first byte of gzip's mark.
    is_gzipped_ = fill() != 0 && raw_[0] == '\x1f';
    constexpr int gzip_only = 16 + MAX_WBITS;
    if (is_gzipped_ && inflateInit2(&stream_, gzip_only) != Z_OK) throw std::bad_alloc();
}

/// Returns how many raw bytes are waiting, after reading some if there were none.
std::size_t InputFile::fill() {
    if (stream_.avail_in != 0) return stream_.avail_in;
    const ssize_t count = ::read(*file_, raw_.data(), raw_.size());
    if (count < 0) fail_with_errno("read", name_);
    stream_.next_in = reinterpret_cast<Bytef*>(raw_.data());
    return stream_.avail_in = static_cast<uInt>(count);
}

std::string_view InputFile::read() {
    if (!is_gzipped_) {
        fill();
        return {raw_.data(), std::exchange(stream_.avail_in, 0)};
    }
    stream_.next_out = reinterpret_cast<Bytef*>(inflated_.data());
    stream_.avail_out = static_cast<uInt>(inflated_.size());
    while (stream_.avail_out == inflated_.size() && (fill() != 0 || is_inside_member_)) {
        const int status = inflate(&stream_, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END)
            fail("{}: the gzip data is {}", name_, status == Z_BUF_ERROR ? "truncated" : "damaged");
        // Files that were joined with cat have several members.
        is_inside_member_ = status == Z_OK;
        if (!is_inside_member_) inflateReset(&stream_);
    }
    return {inflated_.data(), inflated_.size() - stream_.avail_out};
}

bool InputFile::is_ready_by(std::chrono::steady_clock::time_point deadline) const {
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd input{*file_, POLLIN, 0};
    return stream_.avail_in != 0 || ::poll(&input, 1, static_cast<int>(std::max<std::int64_t>(wait.count(), 0))) > 0;
}

std::optional<double> InputFile::share_read() const {
    struct stat status {};
    if (::fstat(*file_, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return std::nullopt;
    return static_cast<double>(::lseek(*file_, 0, SEEK_CUR)) / static_cast<double>(status.st_size);
}

}  // namespace ambit::cli
