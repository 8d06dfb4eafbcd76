#pragma once

#include <optional>
#include <string_view>

#include "ambit/v1/feed.pb.h"

namespace ambit::service {

/// Why a message is malformed.
struct Flaw {
    /// As control.proto names it.
    const char* reason;
    const char* text;
};

/// Looks at an encoded batch or request for more parts than are safe to parse: two bytes can make Protobuf allocate
/// seventy.
std::optional<Flaw> bloat_of(std::string_view encoded, bool is_request = false);

/// What is wrong within a batch, whatever the model.
std::optional<Flaw> flaw_of(const v1::Batch& batch);

}  // namespace ambit::service
