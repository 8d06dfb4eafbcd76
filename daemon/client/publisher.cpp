#include "ambit/client/publisher.hpp"

#include <deque>

#include "ambit/config.hpp"
#include "ambit/v1/feed.pb.h"
#include "ambit/v1/publish.pb.h"
#include "client/utf8.hpp"
#include "client/wire.hpp"

namespace ambit::client {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Well under the queues on the way, so that nothing is dropped unless a connection breaks.
constexpr std::size_t window_batches = 192;
constexpr std::size_t batch_values = 32768;
/// Large batches get a shorter window, so that eight publishers fit the daemon's inbox.
constexpr std::size_t full_batches_per_window = 8;
/// Looking for answers takes longer than sending a small batch.
constexpr auto look_interval = 1ms;
constexpr auto beacon_interval = 5ms;
constexpr auto resend_interval = 250ms;
/// How long a best-effort publisher waits at its end for the daemon to hear it.
constexpr auto parting_time = 2s;

void check_name(std::string_view name) {
    if (name.size() > name_limit || !is_utf8(name))
        throw Error("a label or an expert's name must be UTF-8, of at most 63 bytes");
}

void check(const Samples& samples, const Publisher::Options& options) {
    if (samples.channels == 0 || samples.channels > channel_limit) throw Error(describe(Status::bad_channels));
    if (!wire::none_or(options.channel_names.size(), samples.channels) || !samples.is_consistent())
        throw Error(describe(Status::wrong_shape));
    if (samples.score_columns.size() > input_limit) throw Error(describe(Status::too_many_inputs));
    std::ranges::for_each(samples.labels, check_name);
    for (const ScoreColumn& column : samples.score_columns)
        std::ranges::for_each(std::array{column.expert, column.label}, check_name);
}

/// A numbered series of samples, or of late labels, that the daemon acknowledges.
struct Run {
    explicit Run(const std::string& source) {
        beacon.set_protocol(wire::protocol);
        beacon.set_source(source);
        beacon.set_run(wire::random_tag());
        beacon.set_first_index(0);
    }

    std::uint64_t sent() const { return beacon.first_index(); }

    /// Also the pattern for each batch.
    v1::Batch beacon;
    std::deque<v1::Batch> kept;
    v1::Progress progress;
    Clock::time_point advanced_at;
    bool is_greeted = false;
};

}  // namespace

class Publisher::Connection {
public:
    Connection(const Endpoints& daemon, Options options)
        : options_(std::move(options)),
          daemon_(daemon),
          feed_(wire::connect(context_, zmq::socket_type::pub, daemon.feed, daemon.keys)),
          samples_(options_.source),
          labels_(options_.source) {
        for (const std::string& name : options_.channel_names) samples_.beacon.add_channel_names(name);
        labels_.beacon.mutable_late();
        if (options_.source.size() > wire::source_name_limit) throw Error("a source's name may have at most 128 bytes");
        if (!is_utf8(options_.source) || !std::ranges::all_of(options_.channel_names, is_utf8))
            throw Error("names must be UTF-8");
        if (is_lossless()) listen_for_progress();
    }

    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    ~Connection() {
        try {
            if (has_failed_ || samples_.sent() + labels_.sent() == 0) return;
            is_lossless() ? static_cast<void>(flush()) : part();
        } catch (const std::exception&) {
            // A caller who needs to know calls flush.
        }
    }

    void send(const Samples& samples) {
        check(samples, options_);
        samples_.beacon.set_channels(static_cast<std::uint32_t>(samples.channels));
        send_in_batches(samples_, samples.count, batch_values / (samples.channels + samples.score_columns.size()),
                        [&](std::size_t first, std::size_t count, v1::Batch& batch) {
                            wire::append(samples.slice(first, count), batch);
                        });
    }

    void label(std::span<const std::uint64_t> indices, std::span<const std::string_view> labels) {
        if (indices.size() != labels.size()) throw Error("there must be one index for each label");
        std::ranges::for_each(labels, check_name);
        if (samples_.sent() != 0) labels_.beacon.mutable_late()->set_run(samples_.beacon.run());
        // A sample that has to be sent again must not be overtaken by its label.
        const auto is_on_its_way = [&](std::uint64_t index) { return index >= samples_.progress.next_index(); };
        if (!samples_.kept.empty() && std::ranges::any_of(indices, is_on_its_way)) wait_until_kept(samples_, 0);
        send_in_batches(labels_, labels.size(), batch_values,
                        [&](std::size_t first, std::size_t count, v1::Batch& batch) {
                            for (std::size_t i = first; i < first + count; ++i) {
                                batch.mutable_late()->add_indices(indices[i]);
                                batch.mutable_late()->add_labels(labels[i].data(), labels[i].size());
                            }
                        });
    }

    Receipt flush() {
        if (samples_.sent() != 0 || labels_.sent() == 0) flush(samples_);
        if (labels_.sent() != 0) flush(labels_);
        return {samples_.progress.next_index(), samples_.progress.rejected(), samples_.progress.lost(),
                labels_.progress.next_index(),
                labels_.progress.rejected() + labels_.progress.lost() + samples_.progress.rejected_labels()};
    }

private:
    bool is_lossless() const { return options_.delivery == Delivery::lossless; }

    void listen_for_progress() {
        progress_ = wire::connect(context_, zmq::socket_type::sub, daemon_.publish, daemon_.keys);
        progress_.set(zmq::sockopt::subscribe, wire::progress_topic(options_.source));
    }

    /// Beacons until one is answered. A full queue drops them, and ZeroMQ discards what it has not yet read of a
    /// connection that closes.
    void part() {
        listen_for_progress();
        const auto is_heard = [](const Run& run) { return run.progress.next_index() >= run.sent(); };
        for (const auto deadline = Clock::now() + parting_time; Clock::now() < deadline;) {
            flush();
            receive_progress(beacon_interval);
            if (is_heard(samples_) && is_heard(labels_)) return;
        }
    }

    template <class Fill>
    void send_in_batches(Run& run, std::size_t total, std::size_t most, Fill fill) {
        for (std::size_t first = 0; first < total; first += most) {
            const std::size_t count = std::min(most, total - first);
            if (is_lossless())
                wait_until_kept(run, std::min(window_batches, full_batches_per_window * most / count) - 1);
            v1::Batch& batch = run.kept.emplace_back(run.beacon);
            fill(first, count, batch);
            run.beacon.set_first_index(run.sent() + count);
            transmit(run, batch);
            if (!is_lossless()) run.kept.clear();
        }
    }

    void flush(Run& run) { is_lossless() ? wait_until_kept(run, 0) : transmit(run, run.beacon); }

    void transmit(const Run& run, v1::Batch& batch) {
        if (is_lossless()) batch.set_kept_from(run.kept.empty() ? run.sent() : run.kept.front().first_index());
        feed_.send(wire::encode(batch), zmq::send_flags::none);
    }

    void wait_until_kept(Run& run, std::size_t most) {
        const Clock::time_point start = Clock::now();
        if (run.is_greeted && run.kept.size() <= most && start - looked_at_ < look_interval) return;
        looked_at_ = start;
        // Only this makes ZeroMQ see at once that its queue has room again.
        static_cast<void>(feed_.get(zmq::sockopt::events));
        // A batch that was lost during a pause is sent again now, not only when the window has filled behind it.
        while (receive_progress(0ms)) {
        }
        for (Run* each : {&samples_, &labels_}) {
            if (!each->kept.empty() && start - each->advanced_at > resend_interval) resend(*each);
        }

        Clock::time_point heard_at = start;
        while (!run.is_greeted || run.kept.size() > most) {
            if (!run.is_greeted) transmit(run, run.beacon);
            if (receive_progress(run.is_greeted ? resend_interval / 5 : beacon_interval)) heard_at = Clock::now();
            if (Clock::now() - heard_at > options_.timeout) {
                // So that the next call has a chance, whatever has broken.
                wire::reconnect(feed_, daemon_.feed);
                wire::reconnect(progress_, daemon_.publish);
                fail(wire::silence_at(daemon_.feed) + " It must take Protobuf there, and publish at " +
                     daemon_.publish);
            }
            if (Clock::now() - run.advanced_at > resend_interval) resend(run);
        }
        if (run.kept.empty()) run.advanced_at = Clock::now();
    }

    void resend(Run& run) {
        for (v1::Batch& batch : run.kept) transmit(run, batch);
        run.advanced_at = Clock::now();
    }

    bool receive_progress(std::chrono::milliseconds timeout) {
        // Other runs of this source share the topic.
        do {
            if (!envelope_.receive(progress_, std::exchange(timeout, 0ms))) return false;
        } while (!wire::decode(envelope_.body(), answer_) ||
                 (answer_.run() != samples_.beacon.run() && answer_.run() != labels_.beacon.run()));

        Run& run = answer_.run() == samples_.beacon.run() ? samples_ : labels_;
        if (answer_.next_index() > run.progress.next_index()) run.advanced_at = Clock::now();
        run.progress.Swap(&answer_);
        while (!run.kept.empty() &&
               run.kept.front().first_index() + wire::length_of(run.kept.front()) <= run.progress.next_index())
            run.kept.pop_front();
        if (!run.progress.refusal().empty()) fail("the daemon refuses these samples: " + run.progress.refusal());
        run.is_greeted = true;
        has_failed_ = false;
        return true;
    }

    [[noreturn]] void fail(const std::string& message) {
        has_failed_ = true;
        throw Error(message);
    }

    Options options_;
    Endpoints daemon_;
    zmq::context_t context_;
    zmq::socket_t feed_;
    zmq::socket_t progress_;
    Run samples_;
    Run labels_;
    wire::Envelope envelope_;
    v1::Progress answer_;
    Clock::time_point looked_at_;
    bool has_failed_ = false;
};

Publisher::Publisher(const Endpoints& daemon, Options options)
    : connection_(std::make_unique<Connection>(daemon, std::move(options))) {}
Publisher::Publisher(Publisher&&) noexcept = default;
Publisher& Publisher::operator=(Publisher&&) noexcept = default;
Publisher::~Publisher() = default;

void Publisher::send(const Samples& samples) { connection_->send(samples); }
void Publisher::label(std::span<const std::uint64_t> indices, std::span<const std::string_view> labels) {
    connection_->label(indices, labels);
}
Publisher::Receipt Publisher::flush() { return connection_->flush(); }

}  // namespace ambit::client
