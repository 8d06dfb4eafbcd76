#pragma once

#include "client/wire.hpp"
#include "service/batch_check.hpp"
#include "service/options.hpp"

namespace ambit::service {

/// Turns the messages of one feed endpoint into batches. A message is its payload alone, or a topic and the payload: in
/// two frames, or one after the other.
struct Decoder {
    Format format = Format::protobuf;
    /// The prefixes that are subscribed to; none for all.
    Names topics = {};
    /// Of a frame of floats; 0 if each frame is one sample.
    std::uint32_t channels = 0;

    // Floats and JSON do not name their source. It is their topic, or else the endpoint.
    std::string endpoint = {};
    /// Puts the endpoint before the topic, since another may have the same.
    bool is_one_of_several = false;

    /// If it returns nothing, the batch is well-formed.
    std::optional<Flaw> decode(const wire::Envelope& message, v1::Batch& batch) const;

private:
    std::size_t leading_topic(std::string_view frame) const;
    std::string source_of(std::string_view topic) const;
};

}  // namespace ambit::service
