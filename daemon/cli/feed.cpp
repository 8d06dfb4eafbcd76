#include <thread>

#include "ambit/client/publisher.hpp"
#include "cli/commands.hpp"
#include "cli/table_reader.hpp"

namespace ambit::cli {

void Feed::run() const {
    using Clock = std::chrono::steady_clock;
    constexpr double batches_per_second = 50;

    TableReader reader(table);
    client::Publisher publisher(daemon.address.endpoints(), {.source = source,
                                                             .channel_names = reader.channel_names(),
                                                             .timeout = daemon.timeout(std::chrono::seconds(10))});
    const bool is_paced = samples_per_second != 0;
    const std::size_t batch =
        is_paced ? static_cast<std::size_t>(samples_per_second / batches_per_second) + 1 : SIZE_MAX;
    const Clock::time_point start = Clock::now();
    std::uint64_t sent = 0;
    const auto next = [&] {
        try {
            return reader.next();
        } catch (const std::runtime_error& error) {
            if (sent == 0) throw;
            publisher.flush();
            fail("{}; the daemon has the first {} rows", error.what(), sent);
        }
    };
    while (const std::optional<Samples> samples = next()) {
        for (std::size_t first = 0, count = 0; first < samples->count; first += count) {
            if (is_paced)
                std::this_thread::sleep_until(
                    start + std::chrono::duration<double>(static_cast<double>(sent) / samples_per_second));
            count = std::min(batch, samples->count - first);
            publisher.send(samples->slice(first, count));
            sent += count;
        }
        // A pipe may now stay silent for long, and what was dropped on the way is sent again only while the publisher
        // waits.
        if (table.path == "-") publisher.flush();
    }
    const client::Publisher::Receipt receipt = publisher.flush();
    if (receipt.lost != 0) fail("the daemon crashed meanwhile, and lost {} of the {} samples", receipt.lost, sent);
    reader.report_unusable_labels();
    if (receipt.unused_labels != 0) warn("the daemon rejected {} labels; its log says why", receipt.unused_labels);
    report_rejected(reader.name(), receipt.rejected, sent);
    fmt::print(stderr, "ambit: the daemon has all {} samples\n", sent);
}

}  // namespace ambit::cli
