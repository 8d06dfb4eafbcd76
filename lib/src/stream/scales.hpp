#pragma once

#include "stream/ledger.hpp"

namespace ambit::stream {

/// The variance of a channel over all contexts. Contexts count by their unfaded weight, so that a regime that has long
/// been idle still says how far the channel can move.
double channel_variance(const Ledger& ledger, std::size_t channel);

/// What differences in a channel are divided by; see `Codebook::scales` for 0 and infinity.
float channel_scale(const Ledger& ledger, const Config& config, std::size_t channel, double variance);

/// 0 if it is too small to divide by.
float deviation_of(double variance);

}  // namespace ambit::stream
