#include "client/wire.hpp"

#include "ambit/client/endpoints.hpp"

namespace ambit::wire {

void append(const Samples& samples, v1::Batch& batch) {
    auto& values = *batch.mutable_values();
    for (const ScoreColumn& column : samples.score_columns.first(values.empty() ? samples.score_columns.size() : 0)) {
        v1::ScoreColumn& entry = *batch.add_score_columns();
        entry.set_expert(std::string(column.expert));
        entry.set_label(std::string(column.label));
    }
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

zmq::socket_t connect(zmq::context_t& context, zmq::socket_type type, const std::string& endpoint) {
    zmq::socket_t socket(context, type);
    socket.set(zmq::sockopt::linger, 0);
    try {
        socket.connect(endpoint);
    } catch (const zmq::error_t& error) {
        throw client::Error("cannot connect to " + endpoint + ": " + error.what());
    }
    return socket;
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
    for (bool more = first.more(); more && socket.recv(last); more = last.more()) ++frames;
    return true;
}

}  // namespace ambit::wire
