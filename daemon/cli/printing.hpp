#pragma once

#include <string>
#include <vector>

#include "ambit/v1/control.pb.h"
#include "cli/layout.hpp"

namespace ambit::cli {

// JSON takes one line, and text as many as it needs. Neither ends with a line break.

Json model_json(const v1::Codebook& model);
std::string as_json(const v1::Codebook& model);
std::string as_json(const v1::Event& event);
std::string as_json(const v1::AlarmEvent& event);
std::string as_json(const v1::Entry& entry);

std::string as_text(const v1::Codebook& model);
std::string as_text(const v1::Event& event);
std::string as_text(const v1::AlarmEvent& event);
std::string as_text(const v1::Entry& entry);

/// With enough digits to show a hundredth of the channel's scale, whatever its offset.
std::string readable(float value, float scale);
/// Its id, its name, and whether it is alarming.
std::string title_of(const v1::Context& context);
/// A header, and a row for each context: its share, what sets it apart if there are several, and its centroid.
std::vector<Names> context_table(const v1::Codebook& model);

/// Numbered, if they have none.
Names channel_names(const v1::Codebook& model);
/// The share of samples at which the context changes.
inline double switch_rate(std::uint64_t switches, std::uint64_t samples) {
    return static_cast<double>(switches) / static_cast<double>(std::max<std::uint64_t>(samples, 1));
}

/// What became of one model's contexts in a merge.
struct IdMap {
    std::string model;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ids;
};

void print_model(const v1::Codebook& model, bool wants_json, const std::vector<IdMap>& merged = {});

}  // namespace ambit::cli
