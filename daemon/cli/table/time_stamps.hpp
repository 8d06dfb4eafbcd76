#pragma once

#include "cli/table/columns.hpp"

namespace ambit::cli {

/// Turns a table's time stamps into seconds. Several cells of a row come joined by spaces.
class TimeStamps {
public:
    /// Finds the way in which those in the survey's columns at `places` are written, and fails if there is none, or
    /// several.
    TimeStamps(const Survey& survey, std::span<const Column> columns, std::span<const std::size_t> places,
               const TableOptions& options, const Lines& lines);

    /// Takes them in order, because a time of day without a date starts a new day at midnight.
    std::optional<double> seconds_of(const std::string& text);
    /// For the user.
    std::string form() const;

private:
    /// For `strptime`; empty for numbers.
    std::string format_;
    Mark mark_ = Mark::unknown;
    double unit_ = 1;
    const char* unit_name_ = "seconds";
    double midnight_ = 0;
    double last_ = 0;
};

}  // namespace ambit::cli
