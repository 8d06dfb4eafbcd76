#pragma once

// What both ends of the sockets agree on, beside the .proto files.

#include <google/protobuf/message_lite.h>

#include <chrono>
#include <span>
#include <string>
#include <string_view>
#include <zmq.hpp>

#include "ambit/client/endpoints.hpp"
#include "ambit/samples.hpp"
#include "ambit/v1/feed.pb.h"

namespace ambit::wire {

inline constexpr std::uint32_t protocol = 1;
inline constexpr std::size_t batch_byte_limit = 4U << 20U;
inline constexpr std::size_t source_name_limit = 128;
inline constexpr std::size_t channel_name_limit = 256;
inline constexpr std::chrono::seconds heartbeat_interval(1);

inline constexpr std::string_view codebook_topic = "codebook/";
inline constexpr std::string_view events_topic = "events/";
inline constexpr std::string_view assignments_topic = "assignments/";
inline constexpr std::string_view predictions_topic = "predictions/";
inline constexpr std::string_view alarms_topic = "alarms/";
inline constexpr std::string_view entries_topic = "entries/";
inline constexpr std::string_view heartbeat_topic = "heartbeat/";
inline constexpr std::string_view samples_prefix = "samples/";
inline std::string samples_topic(std::uint64_t context) {
    return std::string(samples_prefix) + std::to_string(context) + "/";
}
inline std::string progress_topic(const std::string& source) { return "progress/" + source + "/"; }

template <class T>
std::span<const T> span_of(const google::protobuf::RepeatedField<T>& field) {
    return {field.empty() ? nullptr : field.data(), static_cast<std::size_t>(field.size())};
}

inline bool none_or(std::size_t size, std::size_t expected) { return size == 0 || size == expected; }

/// How far a batch takes its run: by its samples, or by its late labels.
inline std::size_t length_of(const v1::Batch& batch) {
    if (batch.has_late()) return batch.late().labels_size();
    return batch.channels() == 0 ? 0 : batch.values_size() / batch.channels();
}

void append(std::span<const ScoreColumn> columns, google::protobuf::RepeatedPtrField<v1::ScoreColumn>& entries);
/// Adds samples to a batch, with all that belongs to them. The first also set its columns.
void append(const Samples& samples, v1::Batch& batch);

zmq::message_t encode(const google::protobuf::MessageLite& message);
bool decode(const zmq::message_t& frame, google::protobuf::MessageLite& message);

/// For a run, a lineage or a start. It is above 0, and below 2^53 so that every reader of JSON gets it exactly.
std::uint64_t random_tag();

/// Whether a file's permissions guard it, so that it needs no keys. An abstract socket has none.
inline bool is_file(std::string_view endpoint) {
    return endpoint.starts_with("ipc://") && !endpoint.starts_with("ipc://@");
}

/// Call it before a socket binds or connects to `endpoint`.
void prepare(zmq::socket_t& socket, const std::string& endpoint);

/// A client's socket. It drops what is unsent when it closes, since waiting could be for good.
zmq::socket_t connect(zmq::context_t& context, zmq::socket_type type, const std::string& endpoint,
                      const std::optional<client::Keys>& keys);

/// ZeroMQ gives a connection up for good after a refused key or a frame that is too large. This discards its queue.
void reconnect(zmq::socket_t& socket, const std::string& endpoint);

/// Says that no daemon answers, and the likely cause.
std::string silence_at(const std::string& endpoint);

/// A message of any number of frames. A topic, or a return address, comes before the body.
struct Envelope {
    zmq::message_t first;
    zmq::message_t last;
    std::size_t frames = 0;
    /// Of all frames.
    std::size_t bytes = 0;

    const zmq::message_t& body() const { return frames > 1 ? last : first; }
    /// Returns false if nothing came in time, or a signal did.
    bool receive(zmq::socket_t& socket, std::chrono::milliseconds timeout = {});
};

}  // namespace ambit::wire
