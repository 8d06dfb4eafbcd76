#pragma once

#include <array>
#include <string_view>

namespace ambit::cli {

/// The first columns of what `ambit record` writes. The experts' scores follow, as EXPERT:LABEL, then the weight, and
/// then the channels. So no name of a channel can be taken for anything else.
inline constexpr std::array<std::string_view, 5> recording_columns{"time", "source", "index", "context", "label"};
inline constexpr std::string_view recorded_weight = "weight";

enum RecordingColumn : std::uint8_t { recorded_source = 1, recorded_index = 2 };

}  // namespace ambit::cli
