#pragma once

#include <array>
#include <string_view>

namespace ambit::cli {

/// The first columns of what `ambit record` writes. The channels follow, and then the experts' scores, as EXPERT:LABEL.
inline constexpr std::array<std::string_view, 6> recording_columns{"time",    "source", "index",
                                                                   "context", "label",  "weight"};

enum RecordingColumn : std::uint8_t { recorded_source = 1, recorded_index = 2, recorded_weight = 5 };

}  // namespace ambit::cli
