#include "ambit/fixed.h"

#include "fusion/fuser.hpp"

namespace ambit {
namespace fusion {

static_assert(AMBIT_FIXED_NEIGHBOURS == Neighbours::most && AMBIT_FIXED_LEAST_SHARE == Neighbours::least_share);

/// The gains and the sharpness go into the map.
FixedClassifiers::One Classifier::fixed(float trust) const {
    const float stretch = std::sqrt(sharpness);
    FixedClassifiers::One one{trust, {origin().begin(), origin().end()}};
    for (std::size_t input = 0; input < inputs_; ++input) {
        for (std::size_t to = 0; to < inputs_; ++to) one.map.push_back(stretch * gains()[input] * map()[input][to]);
    }
    for (std::size_t p = 0; p < size(); ++p) {
        for (std::size_t to = 0; to < inputs_; ++to) one.images.push_back(stretch * images()[to][p]);
        one.weights.push_back(weight(p) + 1);
        one.classes.push_back(class_of(p));
    }
    return one;
}

}  // namespace fusion

FixedClassifiers fixed_classifiers_of(const Model& model) {
    FixedClassifiers fixed{fusion::Neighbours::power_for(model.config())};
    const auto* fuser = static_cast<const fusion::Fuser*>(model.fusion());
    if (fuser == nullptr || fuser->plain_bank().is_empty()) return fixed;
    const fusion::Bank& bank = fuser->plain_bank();
    for (const Context& context : model.codebook().contexts())
        fixed.all.push_back(bank[context.slot].fixed(fusion::Bank::trust_in(bank[context.slot])));
    fixed.all.push_back(bank[no_slot].fixed(0));
    return fixed;
}

}  // namespace ambit
