#pragma once

#include <string>

#include "support/lessons.hpp"

namespace ambit::test {

/// Every combination of algorithm, metric and linkage that `validate` allows, for the samples of `groups_for`.
const std::vector<Config>& every_method();
std::string name_of(const Config& config);

/// Three groups in turn, of `count` samples each, that every metric can tell apart. Each has a label of its own.
Lessons groups_for(const Config& config, std::size_t count, unsigned seed = 1);
/// With the labels only if the config has classifiers.
Samples samples_for(const Config& config, const Lessons& lessons);

/// The share of the samples whose context holds mostly their label.
double purity(const Model& model, const Lessons& lessons);

}  // namespace ambit::test
