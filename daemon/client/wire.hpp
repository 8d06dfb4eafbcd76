#pragma once

// What both ends of the sockets agree on, beside the .proto files.

#include <google/protobuf/message_lite.h>

#include <chrono>
#include <string>
#include <string_view>
#include <zmq.hpp>

namespace ambit::wire {

inline constexpr std::uint32_t protocol = 1;
inline constexpr std::size_t batch_byte_limit = 4U << 20U;
inline constexpr std::size_t source_name_limit = 128;
inline constexpr std::size_t channel_name_limit = 256;

inline constexpr std::string_view codebook_topic = "codebook/";
inline constexpr std::string_view events_topic = "events/";
inline constexpr std::string_view assignments_topic = "assignments/";
inline std::string progress_topic(const std::string& source) { return "progress/" + source + "/"; }

zmq::message_t encode(const google::protobuf::MessageLite& message);
bool decode(const zmq::message_t& frame, google::protobuf::MessageLite& message);

/// A client's socket. It drops what is unsent when it closes, since waiting could be for good.
zmq::socket_t connect(zmq::context_t& context, zmq::socket_type type, const std::string& endpoint);

/// A message of any number of frames. A topic, or a return address, comes before the body.
struct Envelope {
    zmq::message_t first;
    zmq::message_t last;
    std::size_t frames = 0;

    const zmq::message_t& body() const { return frames > 1 ? last : first; }
    /// Returns false if nothing came in time, or a signal did.
    bool receive(zmq::socket_t& socket, std::chrono::milliseconds timeout = {});
};

}  // namespace ambit::wire
