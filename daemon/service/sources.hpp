#pragma once

#include <list>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "ambit/v1/control.pb.h"

namespace ambit::service {

/// In samples. Every index before `next_index` is in exactly one of the first three.
struct Account {
    std::uint64_t learned = 0;
    std::uint64_t rejected = 0;
    std::uint64_t lost = 0;
    std::uint64_t rejected_labels = 0;

    std::uint64_t next_index() const { return learned + rejected + lost; }
};

/// What became of each run's samples. When there are too many runs, the one idle for longest goes into a total.
class Sources {
public:
    Sources() = default;
    Sources(const Sources&) = delete;
    Sources& operator=(const Sources&) = delete;

    /// Valid until the next call.
    Account& account_of(const std::string& source, std::uint64_t run);
    void count_malformed() { ++malformed_; }

    /// Of those that have had a sample; 0 if there is none.
    std::uint64_t latest_run_of(const std::string& source) const;
    Account total() const;
    void report(v1::Reply& reply) const;
    nlohmann::json state() const;
    void restore(const nlohmann::json& state);

private:
    using Key = std::pair<std::string, std::uint64_t>;
    using Entry = std::pair<Key, Account>;

    std::list<Entry> idlest_first_;
    std::map<Key, std::list<Entry>::iterator> by_key_;
    Account forgotten_;
    std::uint64_t malformed_ = 0;
};

}  // namespace ambit::service
