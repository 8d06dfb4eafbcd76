#pragma once

#include "ambit/v1/publish.pb.h"
#include "common/model_file.hpp"

namespace ambit {

/// A model's current codebook. Printing goes through it too, so a file and a daemon look the same.
v1::Codebook codebook_message(const NamedModel& named);

}  // namespace ambit
