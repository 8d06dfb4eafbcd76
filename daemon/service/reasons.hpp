#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace ambit::service {

/// Counts, by the names that control.proto gives their reasons.
using Reasons = std::map<std::string, std::uint64_t>;

/// `total` may be a map of Protobuf.
template <class Map>
void add_reasons(Map& total, const Reasons& part) {
    for (const auto& [reason, count] : part) total[reason] += count;
}

}  // namespace ambit::service
