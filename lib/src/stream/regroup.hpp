#pragma once

#include "batch/workbench.hpp"
#include "stream/contexts.hpp"
#include "stream/mini_batch.hpp"

namespace ambit::stream {

/// Makes the bench's trial the new contexts. Every sketch point must carry its label from that trial.
///
/// Ids follow the samples: a cluster keeps the id of the context that it shares the most with, and the rest are
/// announced. A context that neither gains nor loses a point keeps its exact account; the others are rebuilt from their
/// points, and share out the exact weights of the old. `scratch` is empty before and after.
void regroup(Contexts& contexts, const batch::Workbench& bench, MiniBatch& scratch,
             const detail::RegroupMemory& memory);

}  // namespace ambit::stream
