#include "ambit/client/subscriber.hpp"

#include <map>

#include "client/wire.hpp"

namespace ambit::client {

class Subscriber::Connection {
public:
    Connection(const Endpoints& daemon, Handlers handlers)
        : handlers_(std::move(handlers)), socket_(wire::connect(context_, zmq::socket_type::sub, daemon.publish)) {
        if (handlers_.on_event) socket_.set(zmq::sockopt::subscribe, wire::events_topic);
        if (handlers_.on_assignments) socket_.set(zmq::sockopt::subscribe, wire::assignments_topic);
        if (handlers_.on_predictions) socket_.set(zmq::sockopt::subscribe, wire::predictions_topic);
        if (handlers_.on_samples) {
            if (handlers_.contexts.empty()) socket_.set(zmq::sockopt::subscribe, wire::samples_prefix);
            for (const std::uint64_t context : handlers_.contexts)
                socket_.set(zmq::sockopt::subscribe, wire::samples_topic(context));
        }
        socket_.set(zmq::sockopt::subscribe, wire::codebook_topic);
    }

    bool poll(std::chrono::milliseconds timeout) {
        if (!envelope_.receive(socket_, timeout)) return false;
        const std::string_view topic = envelope_.first.to_string_view();
        if (topic == wire::codebook_topic) take_codebook();
        if (topic == wire::events_topic) hand_on(event_, handlers_.on_event);
        if (topic == wire::assignments_topic) hand_on(assignments_, handlers_.on_assignments);
        if (topic == wire::predictions_topic) hand_on(predictions_, handlers_.on_predictions);
        if (topic.starts_with(wire::samples_prefix)) hand_on(samples_, handlers_.on_samples);
        return true;
    }

    v1::Codebook codebook;
    bool is_connected = false;
    std::uint64_t missed = 0;

private:
    void take_codebook() {
        if (!wire::decode(envelope_.body(), incoming_)) return;
        const bool is_known =
            is_connected && incoming_.lineage() == codebook.lineage() && incoming_.version() == codebook.version();
        is_connected = true;
        codebook.Swap(&incoming_);
        for (const v1::Event& event : codebook.events()) {
            if (event.kind() == v1::Event::RETIRED) last_sequences_.erase(wire::samples_topic(event.id()));
        }
        if (!is_known && handlers_.on_codebook) handlers_.on_codebook(codebook);
    }

    template <class Message>
    void hand_on(Message& message, const std::function<void(const Message&)>& handler) {
        // What comes before the first codebook could name a version that this subscriber never gets.
        if (!is_connected || !handler || !wire::decode(envelope_.body(), message)) return;
        std::uint64_t& last_sequence = last_sequences_[envelope_.first.to_string()];
        if (last_sequence != 0 && message.sequence() > last_sequence) missed += message.sequence() - last_sequence - 1;
        last_sequence = message.sequence();
        handler(message);
    }

    Handlers handlers_;
    zmq::context_t context_;
    zmq::socket_t socket_;
    wire::Envelope envelope_;
    v1::Codebook incoming_;
    v1::Event event_;
    v1::Assignments assignments_;
    v1::Predictions predictions_;
    v1::ContextSamples samples_;
    /// By topic.
    std::map<std::string, std::uint64_t> last_sequences_;
};

Subscriber::Subscriber(const Endpoints& daemon, Handlers handlers)
    : connection_(std::make_unique<Connection>(daemon, std::move(handlers))) {}
Subscriber::Subscriber(Subscriber&&) noexcept = default;
Subscriber& Subscriber::operator=(Subscriber&&) noexcept = default;
Subscriber::~Subscriber() = default;

bool Subscriber::poll(std::chrono::milliseconds timeout) { return connection_->poll(timeout); }
bool Subscriber::is_connected() const { return connection_->is_connected; }
const v1::Codebook& Subscriber::codebook() const { return connection_->codebook; }
std::uint64_t Subscriber::missed() const { return connection_->missed; }

}  // namespace ambit::client
