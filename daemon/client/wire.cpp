#include "client/wire.hpp"

#include <unistd.h>

#include <random>

#include "ambit/client/keys.hpp"

namespace ambit::wire {

void append(std::span<const ScoreColumn> columns, google::protobuf::RepeatedPtrField<v1::ScoreColumn>& entries) {
    for (const ScoreColumn& column : columns) {
        v1::ScoreColumn& entry = *entries.Add();
        entry.set_expert(std::string(column.expert));
        entry.set_label(std::string(column.label));
    }
}

void append(const Samples& samples, v1::Batch& batch) {
    auto& values = *batch.mutable_values();
    if (values.empty()) append(samples.score_columns, *batch.mutable_score_columns());
    batch.set_channels(static_cast<std::uint32_t>(samples.channels));
    const auto added = static_cast<int>(samples.count * samples.channels);
    values.Reserve(values.size() + added);
    float* to = values.AddNAlreadyReserved(added);
    for (std::size_t i = 0; i < samples.count; ++i) samples.copy_row(i, to + i * samples.channels);
    batch.mutable_weights()->Add(samples.weights.begin(), samples.weights.end());
    batch.mutable_times()->Add(samples.times.begin(), samples.times.end());
    batch.mutable_scores()->Add(samples.scores.begin(), samples.scores.end());
    for (const std::string_view label : samples.labels) batch.add_labels(label.data(), label.size());
}

zmq::message_t encode(const google::protobuf::MessageLite& message) {
    zmq::message_t frame(message.ByteSizeLong());
    message.SerializeWithCachedSizesToArray(frame.data<std::uint8_t>());
    return frame;
}

bool decode(const zmq::message_t& frame, google::protobuf::MessageLite& message) {
    return message.ParseFromArray(frame.data(), static_cast<int>(frame.size()));
}

std::uint64_t random_tag() {
    std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>(1, (1ULL << 53U) - 1)(device);
}

void prepare(zmq::socket_t& socket, const std::string& endpoint) {
    socket.set(zmq::sockopt::ipv6, endpoint.find('[') != std::string::npos);
    // These find a vanished peer within a minute. ZeroMQ's own heartbeats can abort a process whose queue is full.
    socket.set(zmq::sockopt::tcp_keepalive, 1);
    socket.set(zmq::sockopt::tcp_keepalive_idle, 20);
    socket.set(zmq::sockopt::tcp_keepalive_intvl, 10);
    socket.set(zmq::sockopt::tcp_keepalive_cnt, 3);
}

zmq::socket_t connect(zmq::context_t& context, zmq::socket_type type, const std::string& endpoint,
                      const std::optional<client::Keys>& keys) {
    zmq::socket_t socket(context, type);
    socket.set(zmq::sockopt::linger, 0);
    // ZeroMQ drops the subscriptions that do not fit this queue.
    if (type == zmq::socket_type::sub) socket.set(zmq::sockopt::sndhwm, 0);
    prepare(socket, endpoint);
    try {
        if (keys && !is_file(endpoint)) {
            socket.set(zmq::sockopt::curve_secretkey, keys->own_secret);
            socket.set(zmq::sockopt::curve_publickey, client::public_key_of(keys->own_secret));
            socket.set(zmq::sockopt::curve_serverkey, keys->daemon_public);
        }
        socket.connect(endpoint);
    } catch (const zmq::error_t& error) {
        throw client::Error("cannot connect to " + endpoint + ": " + error.what());
    }
    return socket;
}

void reconnect(zmq::socket_t& socket, const std::string& endpoint) {
    // It fails if the endpoint is gone already, which is as good.
    zmq_disconnect(socket.handle(), endpoint.c_str());
    socket.connect(endpoint);
}

std::string silence_at(const std::string& endpoint) {
    const std::string silence = "no daemon answers at " + endpoint;
    if (!is_file(endpoint)) return silence + "; is ambitd running, and does it allow this client's key?";
    const bool is_denied = ::access(endpoint.substr(endpoint.find("//") + 2).c_str(), W_OK) != 0 && errno == EACCES;
    return silence + (is_denied ? "; only its owner may use it" : "; is ambitd running?");
}

bool Envelope::receive(zmq::socket_t& socket, std::chrono::milliseconds timeout) {
    try {
        if (!socket.recv(first, zmq::recv_flags::dontwait)) {
            zmq::pollitem_t item{socket.handle(), 0, ZMQ_POLLIN, 0};
            if (timeout.count() == 0 || zmq::poll(&item, 1, timeout) == 0) return false;
            if (!socket.recv(first, zmq::recv_flags::dontwait)) return false;
        }
    } catch (const zmq::error_t& error) {
        if (error.num() == EINTR) return false;
        throw;
    }
    frames = 1;
    bytes = first.size();
    for (bool more = first.more(); more && socket.recv(last); more = last.more()) {
        ++frames;
        bytes += last.size();
    }
    return true;
}

}  // namespace ambit::wire
