#pragma once

#include "stream/ledger.hpp"

namespace ambit::stream {

/// The values of a channel over all contexts. Contexts count by their unfaded weight, so that a regime that has long
/// been idle still says how far the channel can move.
Moments channel_moments(const Ledger& ledger, std::size_t channel);

/// A channel whose values have less weight than this is ignored.
double least_observed(const Ledger& ledger);

/// What differences in a channel are divided by, or 0 if it has never moved.
float channel_scale(const Config& config, std::size_t channel, double variance);

/// 0 if it is too small to divide by.
float deviation_of(double variance);

}  // namespace ambit::stream
