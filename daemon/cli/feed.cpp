#include <thread>

#include "ambit/client/publisher.hpp"
#include "cli/commands.hpp"
#include "cli/table/table_reader.hpp"

namespace ambit::cli {
namespace {

/// A publisher for each source in a table. Only a recording has several.
class Senders {
public:
    Senders(const Feed& options, const TableReader& reader) : options_(options), reader_(reader) {}

    void send(const Block& run) {
        // Each takes two of the daemon's connections.
        constexpr std::size_t source_limit = 32;
        const std::uint32_t number = run.origin().source;
        if (number == source_limit)
            fail("{} has more than {} sources; record fewer with --source", reader_.name(), source_limit);
        if (number == publishers_.size()) {
            const std::string name = number == 0 ? options_.source : fmt::format("{}-{}", options_.source, number + 1);
            if (number != 0) warn("source {} is sent as {}", in_quotes(reader_.sources()[number]), in_quotes(name));
            publishers_.emplace_back(
                options_.daemon.address.endpoints(),
                client::Publisher::Options{.source = name,
                                           .channel_names = reader_.channel_names(),
                                           .timeout = options_.daemon.timeout(std::chrono::seconds(10))});
        }
        publishers_[number].send(run.samples);
        sent += run.count();
    }

    client::Publisher::Receipt flush() {
        client::Publisher::Receipt total;
        for (client::Publisher& publisher : publishers_) {
            const client::Publisher::Receipt receipt = publisher.flush();
            total.lost += receipt.lost;
            total.rejected += receipt.rejected;
            total.unused_labels += receipt.unused_labels;
        }
        return total;
    }

    std::uint64_t sent = 0;

private:
    const Feed& options_;
    const TableReader& reader_;
    std::vector<client::Publisher> publishers_;
};

}  // namespace

void Feed::run() const {
    using Clock = std::chrono::steady_clock;
    constexpr double batches_per_second = 50;

    TableReader reader(table);
    Senders senders(*this, reader);
    const bool is_paced = samples_per_second != 0;
    const std::size_t batch =
        is_paced ? static_cast<std::size_t>(samples_per_second / batches_per_second) + 1 : SIZE_MAX;
    const Clock::time_point start = Clock::now();
    const auto next = [&] {
        try {
            return reader.next();
        } catch (const std::runtime_error& error) {
            if (senders.sent == 0) throw;
            senders.flush();
            fail("{}; the daemon has the first {} rows", error.what(), senders.sent);
        }
    };
    while (const std::optional<Block> rows = next()) {
        rows->for_each_run(batch, [&](const Block& run) {
            if (is_paced)
                std::this_thread::sleep_until(
                    start + std::chrono::duration<double>(static_cast<double>(senders.sent) / samples_per_second));
            senders.send(run);
        });
        // A pipe may now stay silent for long, and what was dropped on the way is sent again only while the publisher
        // waits.
        if (table.path == "-") senders.flush();
    }
    const client::Publisher::Receipt receipt = senders.flush();
    if (receipt.lost != 0)
        fail("the daemon crashed meanwhile, and lost {} of the {} samples", receipt.lost, senders.sent);
    reader.report(receipt.rejected);
    if (receipt.unused_labels != 0) warn("the daemon rejected {} labels; its log says why", receipt.unused_labels);
    warn("the daemon has all {} samples", senders.sent);
}

}  // namespace ambit::cli
