#include "ambit/client/publisher.hpp"

#include <deque>
#include <random>

#include "ambit/config.hpp"
#include "ambit/v1/feed.pb.h"
#include "ambit/v1/publish.pb.h"
#include "client/wire.hpp"

namespace ambit::client {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Well under the queues on the way, so that nothing is dropped unless a connection breaks.
constexpr std::size_t window_batches = 32;
constexpr std::size_t batch_values = 32768;
constexpr auto beacon_interval = 5ms;
constexpr auto resend_interval = 250ms;
/// How long a best-effort publisher lets its last messages leave.
constexpr int parting_milliseconds = 500;

std::uint64_t random_run() {
    std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>()(device);
}

void check(const Samples& samples, const Publisher::Options& options) {
    const auto none_or = [](std::size_t size, std::size_t expected) { return size == 0 || size == expected; };
    if (samples.channels == 0 || samples.channels > channel_limit) throw Error(describe(Status::bad_channels));
    if (!none_or(options.channel_names.size(), samples.channels) || !none_or(samples.weights.size(), samples.count) ||
        !none_or(samples.times.size(), samples.count)) {
        throw Error(describe(Status::wrong_shape));
    }
}

void copy_samples(const Samples& samples, v1::Batch& batch) {
    batch.set_channels(static_cast<std::uint32_t>(samples.channels));
    auto& values = *batch.mutable_values();
    values.Reserve(static_cast<int>(samples.count * samples.channels));
    float* to = values.AddNAlreadyReserved(static_cast<int>(samples.count * samples.channels));
    for (std::size_t i = 0; i < samples.count; ++i) {
        for (std::size_t c = 0; c < samples.channels; ++c)
            *to++ = samples.values[i * samples.stride + c * samples.channel_stride];
    }
    batch.mutable_weights()->Add(samples.weights.begin(), samples.weights.end());
    batch.mutable_times()->Add(samples.times.begin(), samples.times.end());
}

}  // namespace

class Publisher::Connection {
public:
    Connection(const Endpoints& daemon, Options options)
        : options_(std::move(options)),
          endpoint_(daemon.feed),
          feed_(wire::connect(context_, zmq::socket_type::pub, daemon.feed)) {
        beacon_.set_protocol(wire::protocol);
        beacon_.set_source(options_.source);
        beacon_.set_run(random_run());
        beacon_.set_first_index(0);
        for (const std::string& name : options_.channel_names) beacon_.add_channel_names(name);
        if (options_.source.size() > wire::source_name_limit) throw Error("a source's name may have at most 128 bytes");
        if (!v1::Batch().ParseFromString(beacon_.SerializeAsString())) throw Error("names must be UTF-8");
        if (is_lossless()) {
            progress_ = wire::connect(context_, zmq::socket_type::sub, daemon.publish);
            progress_.set(zmq::sockopt::subscribe, wire::progress_topic(options_.source));
        } else {
            feed_.set(zmq::sockopt::linger, parting_milliseconds);
        }
    }

    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    ~Connection() {
        try {
            if (!has_failed_ && sent() != 0) flush();
        } catch (const std::exception&) {
            // A caller who needs to know calls flush.
        }
    }

    void send(const Samples& samples) {
        check(samples, options_);
        beacon_.set_channels(static_cast<std::uint32_t>(samples.channels));
        const std::size_t most = batch_values / samples.channels;
        for (std::size_t first = 0; first < samples.count; first += most) {
            const Samples part = samples.slice(first, std::min(most, samples.count - first));
            if (is_lossless()) wait_until_kept(window_batches - 1);
            v1::Batch& batch = kept_.emplace_back(beacon_);
            copy_samples(part, batch);
            beacon_.set_first_index(sent() + part.count);
            transmit(batch);
            if (!is_lossless()) kept_.clear();
        }
    }

    Receipt flush() {
        if (is_lossless()) {
            wait_until_kept(0);
        } else {
            transmit(beacon_);
        }
        return receipt_;
    }

private:
    bool is_lossless() const { return options_.delivery == Delivery::lossless; }
    std::uint64_t sent() const { return beacon_.first_index(); }

    void transmit(v1::Batch& batch) {
        if (is_lossless()) batch.set_kept_from(kept_.empty() ? sent() : kept_.front().first_index());
        feed_.send(wire::encode(batch), zmq::send_flags::none);
    }

    void wait_until_kept(std::size_t most) {
        // A batch that was lost during a pause is sent again now, not only when the window has filled behind it.
        const Clock::time_point start = Clock::now();
        while (receive_progress(0ms)) {
        }
        if (!kept_.empty() && start - advanced_at_ > resend_interval) resend();

        Clock::time_point heard_at = start;
        while (!is_greeted_ || kept_.size() > most) {
            if (!is_greeted_) transmit(beacon_);
            if (receive_progress(is_greeted_ ? resend_interval / 5 : beacon_interval)) heard_at = Clock::now();
            if (Clock::now() - heard_at > options_.timeout)
                fail("no daemon answers at " + endpoint_ + "; is ambitd running?");
            if (Clock::now() - advanced_at_ > resend_interval) resend();
        }
        if (kept_.empty()) advanced_at_ = Clock::now();
    }

    void resend() {
        for (v1::Batch& batch : kept_) transmit(batch);
        advanced_at_ = Clock::now();
    }

    bool receive_progress(std::chrono::milliseconds timeout) {
        // Other runs of this source share the topic.
        do {
            if (!envelope_.receive(progress_, std::exchange(timeout, 0ms))) return false;
        } while (!wire::decode(envelope_.body(), answer_) || answer_.run() != beacon_.run());

        if (answer_.next_index() > receipt_.samples) advanced_at_ = Clock::now();
        receipt_ = {answer_.next_index(), answer_.rejected(), answer_.lost()};
        const auto end_of = [](const v1::Batch& batch) {
            return batch.first_index() + batch.values_size() / batch.channels();
        };
        while (!kept_.empty() && end_of(kept_.front()) <= receipt_.samples) kept_.pop_front();
        if (!answer_.refusal().empty()) fail("the daemon refuses these samples: " + answer_.refusal());
        is_greeted_ = true;
        has_failed_ = false;
        return true;
    }

    [[noreturn]] void fail(const std::string& message) {
        has_failed_ = true;
        throw Error(message);
    }

    Options options_;
    std::string endpoint_;
    zmq::context_t context_;
    zmq::socket_t feed_;
    zmq::socket_t progress_;
    /// Also the pattern for each batch.
    v1::Batch beacon_;
    std::deque<v1::Batch> kept_;
    wire::Envelope envelope_;
    v1::Progress answer_;
    Receipt receipt_;
    Clock::time_point advanced_at_;
    bool is_greeted_ = false;
    bool has_failed_ = false;
};

Publisher::Publisher(const Endpoints& daemon, Options options)
    : connection_(std::make_unique<Connection>(daemon, std::move(options))) {}
Publisher::Publisher(Publisher&&) noexcept = default;
Publisher& Publisher::operator=(Publisher&&) noexcept = default;
Publisher::~Publisher() = default;

void Publisher::send(const Samples& samples) { connection_->send(samples); }
Publisher::Receipt Publisher::flush() { return connection_->flush(); }

}  // namespace ambit::client
