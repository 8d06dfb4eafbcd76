#pragma once

#include "cli/table/input_file.hpp"

namespace ambit::cli {

/// Without its line end. It goes on through those that are in quotes.
struct Line {
    std::string_view text;
    /// Where it starts, from 1.
    std::size_t number;
};

/// Cuts a file into lines, a chunk at a time.
class Lines {
public:
    static constexpr std::size_t byte_limit = 1U << 20U;

    explicit Lines(const std::string& path) : file_(path) {}

    /// The next whole line that has been read. It is valid until `read_more`.
    std::optional<Line> next();
    /// Call it when `next` has none. Returns false after the last line.
    bool read_more();

    const InputFile& file() const { return file_; }
    /// The file's name and a line, for a message.
    std::string place(std::size_t line) const;

private:
    InputFile file_;
    std::string buffer_;
    std::size_t start_ = 0;
    std::size_t number_ = 1;
    bool follows_return_ = false;
    bool is_at_end_ = false;
};

}  // namespace ambit::cli
