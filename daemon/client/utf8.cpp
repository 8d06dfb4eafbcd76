#include "client/utf8.hpp"

#include <algorithm>

#include "ambit/v1/feed.pb.h"

namespace ambit {

bool is_utf8(std::string_view text) {
    if (std::ranges::all_of(text, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; })) return true;
    v1::Batch carrier;
    carrier.set_source(std::string(text));
    return carrier.ParseFromString(carrier.SerializeAsString());
}

}  // namespace ambit
