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
