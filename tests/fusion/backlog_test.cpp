#include <rapidcheck.h>

#include <deque>

#include "support/testing.hpp"

namespace ambit::test {
namespace {

TEST_CASE("a backlog gives what a plain list of the latest samples would") {
    struct Kept {
        std::uint64_t source, index;
        float value;
        bool is_taken;
    };
    CHECK(rc::check([] {
        const Backlog::Config config{.channels = 2, .window = *rc::gen::element(1U, 7U, 64U, 150U)};
        std::vector<std::byte> buffer(Backlog::required_bytes(config), std::byte{0xA5});
        Backlog backlog = *Backlog::create(config, buffer);
        std::mt19937 random(*rc::gen::arbitrary<unsigned>());
        std::deque<Kept> list;
        std::uint64_t late = 0;
        for (int step = 0; step < 200; ++step) {
            const std::uint64_t source = random() % 3;
            const std::uint64_t index = random() % 150;
            if (random() % 8 == 0) {
                const Stream stream = Stream(2, static_cast<unsigned>(random())).at({0, 0}, random() % 90);
                RC_ASSERT(backlog.remember(source, index, stream.samples()) == Status::ok);
                for (std::size_t i = 0; i < stream.size(); ++i)
                    list.push_front({source, index + i, stream[i][1], false});
                list.resize(std::min<std::size_t>(list.size(), config.window));
                continue;
            }
            const auto kept = std::ranges::find_if(
                list, [&](const Kept& each) { return each.source == source && each.index == index; });
            const bool is_there = kept != list.end() && !std::exchange(kept->is_taken, true);
            const Result<Samples> sample = backlog.take(source, index);
            RC_ASSERT(bool(sample) == is_there);
            if (is_there) RC_ASSERT(sample->values[1] == kept->value);
            late += is_there ? 0 : 1;
        }
        RC_ASSERT(backlog.late() == late);
    }));
}

}  // namespace
}  // namespace ambit::test
