#pragma once

#include <map>

#include "ambit/model.hpp"
#include "ambit/v1/control.pb.h"

namespace ambit::service {

/// Asks the classifiers about labelled samples before they learn them, to tell how well they do in each context.
class Examiner {
public:
    /// It asks about a few dozen at most, so that a long batch costs little more.
    void examine(const Model& model, const Samples& samples);
    void forget(ContextId id) { marks_.erase(id); }
    void report(v1::Reply& reply) const;

private:
    struct Marks {
        std::uint64_t asked = 0;
        double accuracy = 0;
    };

    std::map<ContextId, Marks> marks_;
};

}  // namespace ambit::service
