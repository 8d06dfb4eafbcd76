#include "ambit/client/subscriber.hpp"

#include "client/wire.hpp"

namespace ambit::client {

class Subscriber::Connection {
public:
    Connection(const Endpoints& daemon, Handlers handlers)
        : handlers_(std::move(handlers)), socket_(wire::connect(context_, zmq::socket_type::sub, daemon.publish)) {
        if (handlers_.on_event) socket_.set(zmq::sockopt::subscribe, wire::events_topic);
        if (handlers_.on_assignments) socket_.set(zmq::sockopt::subscribe, wire::assignments_topic);
        socket_.set(zmq::sockopt::subscribe, wire::codebook_topic);
    }

    bool poll(std::chrono::milliseconds timeout) {
        if (!envelope_.receive(socket_, timeout)) return false;
        const std::string_view topic = envelope_.first.to_string_view();
        if (topic == wire::codebook_topic) take_codebook();
        if (topic == wire::events_topic) hand_on(event_, last_event_, handlers_.on_event);
        if (topic == wire::assignments_topic) hand_on(assignments_, last_assignments_, handlers_.on_assignments);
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
        if (!is_known && handlers_.on_codebook) handlers_.on_codebook(codebook);
    }

    template <class Message>
    void hand_on(Message& message, std::uint64_t& last_sequence, const std::function<void(const Message&)>& handler) {
        // What comes before the first codebook could name a version that this subscriber never gets.
        if (!is_connected || !handler || !wire::decode(envelope_.body(), message)) return;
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
    std::uint64_t last_event_ = 0;
    std::uint64_t last_assignments_ = 0;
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
