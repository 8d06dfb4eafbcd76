// Any series of messages on the feed is decoded, learned and accounted for.
//
// The first byte chooses the format and the options. The rest are messages, each ended by "\n\n"; a "\t\t" in one ends
// its topic frame.

#include <cstdlib>

#include "service/intake.hpp"

namespace {

using namespace ambit;
using namespace ambit::service;

wire::Envelope envelope_of(std::string_view text) {
    const std::size_t topic_end = text.find("\t\t");
    if (topic_end == std::string_view::npos) return {zmq::message_t(text), {}, 1, text.size()};
    return {zmq::message_t(text.substr(0, topic_end)), zmq::message_t(text.substr(topic_end + 2)), 2, text.size()};
}

void check_accounts(const Learner& learner, const NamedModel* named) {
    v1::Reply reply;
    learner.report(reply);
    std::uint64_t explained = 0;
    for (const auto& [reason, count] : reply.totals().rejected_for()) explained += count;
    const bool adds_up = explained == reply.totals().rejected() &&
                         (reply.model().has_window() || reply.totals().learned() == reply.model().samples());
    // A name that is not UTF-8 would make the status unreadable for good.
    const bool is_readable = v1::Reply().ParseFromString(reply.SerializeAsString());
    if (!adds_up || !is_readable || (named != nullptr && !named->model.invariants_hold())) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (size == 0) return 0;
    google::protobuf::SetLogHandler(nullptr);
    static zmq::context_t context;
    static Broadcaster broadcaster(context, 1);

    Options options;
    options.keeps_state = false;
    options.max_memory_mib = 1;
    options.label_window = 16;
    options.model.values["max-contexts"] = "3";
    if ((data[0] & 32U) != 0)
        options.model.values.insert({{"window", "4"}, {"features", "all"}, {"bands", "2"}, {"dwell", "2"}});
    const Store store(options);
    Reservation reservation(store.reservation_path());
    Accounts accounts;
    LiveModel live(options, reservation, broadcaster);
    Learner learner(live, accounts);
    Keeper keeper(options, store, reservation, live, accounts);
    Intake intake(options, accounts, live, learner, keeper, broadcaster);
    live.go_on_from(std::nullopt, false);

    const Decoder decoder{static_cast<Format>(data[0] % 3), (data[0] & 4U) != 0 ? Names{"pump"} : Names{},
                          (data[0] & 8U) != 0 ? 2U : 0U, "ipc://feed", (data[0] & 16U) != 0};
    const std::string_view text(reinterpret_cast<const char*>(data) + 1, size - 1);
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 2) {
        end = std::min(text.find("\n\n", start), text.size());
        intake.take(envelope_of(text.substr(start, end - start)), decoder, [] {});
    }
    // Only a large message is looked at before it is parsed.
    std::string repeated;
    while (data[0] == 0xFF && !text.empty() && repeated.size() < 150000) repeated += text;
    static_cast<void>(bloat_of(repeated));
    check_accounts(learner, live.named());
    return 0;
}
