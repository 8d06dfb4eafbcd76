#pragma once

#include <hwy/targets.h>

#include "support/testing.hpp"

namespace ambit::test {

/// Runs a check with the dispatcher held to each target that this CPU has.
template <class Check>
void for_each_target(Check check) {
    struct ForcedTarget {
        explicit ForcedTarget(std::int64_t target) { hwy::SetSupportedTargetsForTest(target); }
        ForcedTarget(const ForcedTarget&) = delete;
        ForcedTarget& operator=(const ForcedTarget&) = delete;
        ~ForcedTarget() { hwy::SetSupportedTargetsForTest(0); }
    };
    const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
    REQUIRE(!targets.empty());
    for (const std::int64_t target : targets) {
        const ForcedTarget forced(target);
        INFO(hwy::TargetName(target));
        check();
    }
}

}  // namespace ambit::test
