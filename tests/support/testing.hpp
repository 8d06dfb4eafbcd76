#pragma once

#ifdef AMBIT_CATCH2_3
#include <catch2/catch_all.hpp>
using Catch::Approx;
#else
#include <catch2/catch.hpp>
#endif

#include "support/streams.hpp"

/// Runs the rest of a test case once for each method.
#define EACH_ALGORITHM GENERATE(as<ambit::Algorithm>{}, ambit::kmeans, ambit::fuzzy)

namespace ambit::test {

inline constexpr float missing = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinite = std::numeric_limits<float>::infinity();

inline auto mentions(const std::string& words) {
    return Catch::Matchers::Predicate<std::string>(
        [words](const std::string& text) { return text.find(words) != std::string::npos; }, words);
}

inline auto near(const Point& expected, double margin) {
    return Catch::Matchers::Approx(expected).margin(static_cast<float>(margin));
}

}  // namespace ambit::test
