#pragma once

#include "service/sources.hpp"

namespace ambit::service {

/// All that the daemon counts beside what its model does.
struct Accounts {
    Sources samples;
    /// The runs of late labels.
    Sources labels;
    std::uint64_t late_labels = 0;
    /// Labels that were rejected before they reached any classifiers.
    std::uint64_t rejected_labels = 0;
    /// In messages.
    std::uint64_t malformed = 0;
    Reasons malformed_for;
    std::uint64_t shed = 0;
    std::uint64_t crashes = 0;

    void report(v1::Reply& reply) const;
    /// As a JSON object.
    nlohmann::json state() const;
    void restore(const nlohmann::json& state);
};

}  // namespace ambit::service
