#pragma once

#include <vector>

#include "ambit/model.hpp"

namespace ambit {

/// A model's classifiers on its channels, reduced to what fixed.h needs to answer. That header explains the fields.
struct FixedClassifiers {
    struct One {
        float trust;
        std::vector<float> origin = {}, map = {}, images = {}, weights = {};
        std::vector<std::uint16_t> classes = {};
    };

    float power;
    /// Those of the contexts in their order, then the global one. Empty if the model has had no label.
    std::vector<One> all = {};
};

FixedClassifiers fixed_classifiers_of(const Model& model);

}  // namespace ambit
