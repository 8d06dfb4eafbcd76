#pragma once

#include <string_view>

namespace ambit {

/// By Protobuf's judgement, since one string that it rejects spoils a whole message.
bool is_utf8(std::string_view text);

}  // namespace ambit
