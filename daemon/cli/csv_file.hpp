#pragma once

#include <csv.h>

#include <exception>

#include <string>
#include <string_view>

#include "cli/input_file.hpp"

namespace ambit::cli {

/// Splits a file of comma-separated values into cells, a chunk at a time.
class CsvFile {
public:
    class Handler {
    public:
        virtual void on_cell(std::string_view text) = 0;
        /// Not called for blank lines.
        virtual void on_row_end() = 0;

    protected:
        ~Handler() = default;
    };

    /// "-" is standard input.
    explicit CsvFile(const std::string& path);
    CsvFile(const CsvFile&) = delete;
    CsvFile& operator=(const CsvFile&) = delete;
    ~CsvFile();

    /// Hands on the cells of the next chunk. Returns false once there are no more.
    bool read(Handler& handler);

    const std::string& name() const { return file_.name(); }
    /// The name and the current line, for a message.
    std::string place() const;

private:
    static void end_cell(void* text, std::size_t size, void* self);
    static void end_row(int terminator, void* self);
    template <class Call>
    void guarded(Call call);

    InputFile file_;
    csv_parser parser_{};
    Handler* handler_ = nullptr;
    std::exception_ptr failure_;
    std::size_t line_ = 1;
    bool is_at_start_ = true;
    bool is_at_end_ = false;
    bool has_cells_ = false;
    bool follows_return_ = false;
};

}  // namespace ambit::cli
