#pragma once

#include "ambit/v1/publish.pb.h"
#include "common/text.hpp"

namespace ambit::cli {

/// Of the centroids in one channel, by their shares.
struct Spread {
    double mean = 0;
    /// In scales.
    double deviation = 0;
};

std::vector<Spread> spreads_of(const v1::Codebook& model);

/// For each context, the few channels that set it apart, such as "high flow, low pressure".
Names distinctions_of(const v1::Codebook& model);

/// For each context, from 0 to 1.
std::vector<double> shares_of(const v1::Codebook& model);

/// One over a channel's scale, or 0 if it adds no distance.
inline double gain_of(const v1::Codebook& model, int channel) {
    return model.scales(channel) > 0 ? 1 / static_cast<double>(model.scales(channel)) : 0;
}

}  // namespace ambit::cli
