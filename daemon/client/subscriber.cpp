#include "ambit/client/subscriber.hpp"

#include <map>
#include <set>

#include "client/wire.hpp"

namespace ambit::client {

class Subscriber::Connection {
    using Clock = std::chrono::steady_clock;

public:
    Connection(const Endpoints& daemon, Handlers handlers)
        : handlers_(std::move(handlers)),
          endpoint_(daemon.publish),
          socket_(wire::connect(context_, zmq::socket_type::sub, endpoint_, daemon.keys)) {
        if (handlers_.on_event) subscribe(wire::events_topic);
        if (handlers_.on_assignments) subscribe(wire::assignments_topic);
        if (handlers_.on_predictions) subscribe(wire::predictions_topic);
        if (handlers_.on_alarm) subscribe(wire::alarms_topic);
        if (handlers_.on_entry) subscribe(wire::entries_topic);
        if (handlers_.on_samples) {
            if (handlers_.contexts.empty()) subscribe(wire::samples_prefix);
            for (const std::uint64_t context : handlers_.contexts) subscribe(wire::samples_topic(context));
        }
        subscribe(wire::codebook_topic);
        subscribe(wire::heartbeat_topic);
    }

    bool poll(std::chrono::milliseconds timeout) {
        const bool is_endless = timeout.count() < 0 || timeout > std::chrono::years(100);
        const Clock::time_point deadline = is_endless ? Clock::time_point::max() : Clock::now() + timeout;
        for (;;) {
            const Clock::time_point wake_at = std::min(deadline, check_at_);
            const auto wait = std::chrono::ceil<std::chrono::milliseconds>(wake_at - Clock::now());
            if (envelope_.receive(socket_, std::max(wait, {}))) {
                heard_at_ = Clock::now();
                check_at_ = heard_at_ + longest_silence;
                if (take()) return true;
                continue;
            }
            // Either the caller's time is up, or a signal came.
            if (Clock::now() < check_at_) return false;
            wire::reconnect(socket_, endpoint_);
            check_at_ = Clock::now() + longest_silence;
        }
    }

    bool is_alive() const { return is_connected && Clock::now() - heard_at_ < 3 * wire::heartbeat_interval; }

    v1::Codebook codebook;
    bool is_connected = false;
    std::uint64_t missed = 0;

private:
    /// After this the connection may be one that ZeroMQ has given up, or that leads nowhere.
    static constexpr auto longest_silence = 10 * wire::heartbeat_interval;

    void subscribe(std::string_view prefix) {
        socket_.set(zmq::sockopt::subscribe, prefix);
        prefixes_.emplace(prefix);
    }

    /// Returns whether the caller has been told anything.
    bool take() {
        const std::string_view topic = envelope_.first.to_string_view();
        if (topic == wire::heartbeat_topic) return take_heartbeat();
        if (topic == wire::codebook_topic) take_codebook();
        if (topic == wire::events_topic) hand_on(event_, handlers_.on_event);
        if (topic == wire::assignments_topic) hand_on(assignments_, handlers_.on_assignments);
        if (topic == wire::predictions_topic) hand_on(predictions_, handlers_.on_predictions);
        if (topic == wire::alarms_topic) hand_on(alarm_, handlers_.on_alarm);
        if (topic == wire::entries_topic) hand_on(entry_, handlers_.on_entry);
        if (topic.starts_with(wire::samples_prefix)) hand_on(samples_, handlers_.on_samples);
        return true;
    }

    void take_codebook() {
        if (!wire::decode(envelope_.body(), incoming_)) return;
        const bool is_known = has_codebook(incoming_.lineage(), incoming_.version());
        is_connected = true;
        note_start(incoming_.start());
        advance(wire::codebook_topic, incoming_.sequence(), 1);
        codebook.Swap(&incoming_);
        if (!is_known && handlers_.on_codebook) handlers_.on_codebook(codebook);
    }

    bool take_heartbeat() {
        v1::Heartbeat heartbeat;
        if (!wire::decode(envelope_.body(), heartbeat)) return false;
        if (!has_codebook(heartbeat.lineage(), heartbeat.codebook_version())) {
            socket_.set(zmq::sockopt::unsubscribe, wire::codebook_topic);
            socket_.set(zmq::sockopt::subscribe, wire::codebook_topic);
        }
        if (!is_connected) return false;

        const std::uint64_t gaps_before = gaps_;
        note_start(heartbeat.start());
        for (const auto& [topic, sequence] : heartbeat.sequences()) {
            if (prefixes_.contains(topic) || prefixes_.contains(topic.substr(0, topic.find('/') + 1)))
                advance(topic, sequence, 0);
        }
        // Those of retired contexts.
        std::erase_if(sequences_, [&](const auto& entry) { return !heartbeat.sequences().contains(entry.first); });
        knows_all_sequences_ = true;
        return gaps_ != gaps_before;
    }

    template <class Message>
    void hand_on(Message& message, const std::function<void(const Message&)>& handler) {
        // What comes before a daemon's first codebook could name a version that this subscriber never gets.
        if (!is_connected || !handler || !wire::decode(envelope_.body(), message)) return;
        if (advance(envelope_.first.to_string_view(), message.sequence(), 1)) handler(message);
    }

    bool has_codebook(std::uint64_t lineage, std::uint64_t version) const {
        return is_connected && lineage == codebook.lineage() && version == codebook.version();
    }

    void note_start(std::uint64_t start) {
        if (const std::uint64_t last = std::exchange(start_, start); last == 0 || last == start) return;
        sequences_.clear();
        knows_all_sequences_ = true;
        report({"", 0});
    }

    /// The topic has reached `sequence`, and so many of its newest messages are here. False if that is no advance.
    bool advance(std::string_view topic, std::uint64_t sequence, std::uint64_t arrived) {
        auto last = sequences_.find(topic);
        if (last == sequences_.end())
            last = sequences_.emplace(topic, knows_all_sequences_ ? 0 : sequence - std::min(sequence, arrived)).first;
        if (sequence <= last->second) return false;
        const std::uint64_t gap = sequence - arrived - std::exchange(last->second, sequence);
        if (gap != 0) report({topic, gap});
        return true;
    }

    void report(const Gap& gap) {
        ++gaps_;
        if (gap.topic != wire::codebook_topic) missed += gap.messages;
        if (handlers_.on_gap) handlers_.on_gap(gap);
    }

    Handlers handlers_;
    std::string endpoint_;
    zmq::context_t context_;
    zmq::socket_t socket_;
    std::set<std::string, std::less<>> prefixes_;
    Clock::time_point heard_at_;
    Clock::time_point check_at_ = Clock::now() + longest_silence;

    wire::Envelope envelope_;
    v1::Codebook incoming_;
    v1::Event event_;
    v1::AlarmEvent alarm_;
    v1::Entry entry_;
    v1::Assignments assignments_;
    v1::Predictions predictions_;
    v1::ContextSamples samples_;

    std::uint64_t start_ = 0;
    /// By topic.
    std::map<std::string, std::uint64_t, std::less<>> sequences_;
    /// Until a heartbeat has listed them, a topic's first message may have any number.
    bool knows_all_sequences_ = false;
    std::uint64_t gaps_ = 0;
};

Subscriber::Subscriber(const Endpoints& daemon, Handlers handlers)
    : connection_(std::make_unique<Connection>(daemon, std::move(handlers))) {}
Subscriber::Subscriber(Subscriber&&) noexcept = default;
Subscriber& Subscriber::operator=(Subscriber&&) noexcept = default;
Subscriber::~Subscriber() = default;

bool Subscriber::poll(std::chrono::milliseconds timeout) { return connection_->poll(timeout); }
bool Subscriber::is_connected() const { return connection_->is_connected; }
bool Subscriber::is_alive() const { return connection_->is_alive(); }
const v1::Codebook& Subscriber::codebook() const { return connection_->codebook; }
std::uint64_t Subscriber::missed() const { return connection_->missed; }

}  // namespace ambit::client
