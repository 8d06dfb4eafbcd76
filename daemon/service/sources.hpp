#pragma once

#include <deque>
#include <list>
#include <nlohmann/json_fwd.hpp>

#include "ambit/v1/control.pb.h"
#include "service/reasons.hpp"

namespace ambit::service {

/// In samples. Every index before `next_index` is in exactly one of the first five.
struct Account {
    std::uint64_t learned = 0;
    /// While the model was frozen.
    std::uint64_t assigned = 0;
    std::uint64_t rejected = 0;
    std::uint64_t lost = 0;
    /// Those from before the run was folded into the total.
    std::uint64_t folded = 0;

    Reasons rejected_for = {};
    std::uint64_t duplicates = 0;
    std::uint64_t rejected_labels = 0;
    bool is_loss_unknown = false;
    /// In seconds since 1970.
    std::int64_t heard_at = 0;
    /// Of samples or windows, and how many of them changed the source's context.
    std::uint64_t assignments = 0;
    std::uint64_t switches = 0;

    std::uint64_t next_index() const { return learned + assigned + rejected + lost + folded; }
};

/// What became of each run's samples. When there are too many runs, the one idle for longest is folded into a total.
class Sources {
public:
    Sources() = default;
    Sources(const Sources&) = delete;
    Sources& operator=(const Sources&) = delete;

    /// Valid until the next call. The run's sender no longer has the samples before `gone_before`.
    Account& account_of(const std::string& source, std::uint64_t run, std::uint64_t gone_before);

    /// Of those that have had a sample; 0 if there is none.
    std::uint64_t latest_run_of(const std::string& source) const;
    Account total() const;
    void report(v1::Reply& reply) const;
    nlohmann::json state() const;
    void restore(const nlohmann::json& state);

private:
    using Key = std::pair<std::string, std::uint64_t>;
    using Entry = std::pair<Key, Account>;
    /// A hash of a folded run's key, and its next index. Without it, a run that came back would seem to have lost all
    /// that it had sent.
    using Bookmark = std::pair<std::uint64_t, std::uint64_t>;

    Account reopen(const Key& key, std::uint64_t gone_before);
    void fold_idlest();

    std::list<Entry> idlest_first_;
    std::map<Key, std::list<Entry>::iterator> by_key_;
    Account forgotten_;
    /// The oldest first.
    std::deque<Bookmark> bookmarks_;
    bool has_dropped_bookmarks_ = false;
};

}  // namespace ambit::service
