#include "service/sources.hpp"

#include <nlohmann/json.hpp>

namespace ambit::service {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Account, learned, rejected, lost, rejected_labels)

namespace {

constexpr std::size_t most_runs = 1024;

void add(Account& total, const Account& part) {
    total.learned += part.learned;
    total.rejected += part.rejected;
    total.lost += part.lost;
}

void write_counts(const Account& account, v1::Counts& counts) {
    counts.set_received(account.learned + account.rejected);
    counts.set_learned(account.learned);
    counts.set_rejected(account.rejected);
    counts.set_lost(account.lost);
}

}  // namespace

Account& Sources::account_of(const std::string& source, std::uint64_t run) {
    const auto [found, is_new] = by_key_.try_emplace({source, run});
    if (is_new) {
        found->second = idlest_first_.insert(idlest_first_.end(), {found->first, {}});
    } else {
        idlest_first_.splice(idlest_first_.end(), idlest_first_, found->second);
    }
    if (idlest_first_.size() > most_runs) {
        add(forgotten_, idlest_first_.front().second);
        by_key_.erase(idlest_first_.front().first);
        idlest_first_.pop_front();
    }
    return idlest_first_.back().second;
}

std::uint64_t Sources::latest_run_of(const std::string& source) const {
    const auto latest = std::find_if(idlest_first_.rbegin(), idlest_first_.rend(), [&](const Entry& entry) {
        return entry.first.first == source && entry.second.next_index() != 0;
    });
    return latest != idlest_first_.rend() ? latest->first.second : 0;
}

Account Sources::total() const {
    Account total = forgotten_;
    for (const auto& [key, account] : idlest_first_) add(total, account);
    return total;
}

void Sources::report(v1::Reply& reply) const {
    for (const auto& [key, account] : idlest_first_) {
        v1::Source& source = *reply.add_sources();
        source.set_source(key.first);
        source.set_run(key.second);
        write_counts(account, *source.mutable_counts());
    }
    write_counts(total(), *reply.mutable_totals());
    reply.set_malformed(malformed_);
}

nlohmann::json Sources::state() const {
    auto runs = nlohmann::json::array();
    for (const auto& [key, account] : idlest_first_) {
        runs.push_back({{"source", key.first}, {"run", key.second}, {"account", account}});
    }
    return {{"runs", runs}, {"forgotten", forgotten_}, {"malformed", malformed_}};
}

void Sources::restore(const nlohmann::json& state) {
    forgotten_ = state.at("forgotten");
    malformed_ = state.at("malformed");
    for (const nlohmann::json& run : state.at("runs")) account_of(run.at("source"), run.at("run")) = run.at("account");
}

}  // namespace ambit::service
