#include "service/sources.hpp"

#include <nlohmann/json.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace ambit::service {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Account, learned, assigned, rejected, lost, folded, rejected_for,
                                                duplicates, rejected_labels, is_loss_unknown, heard_at, assignments,
                                                switches)

namespace {

constexpr std::size_t most_runs = 1024;
constexpr std::size_t most_bookmarks = 16384;

void add(Account& total, const Account& part) {
    total.learned += part.learned;
    total.assigned += part.assigned;
    total.heard_at = std::max(total.heard_at, part.heard_at);
    total.assignments += part.assignments;
    total.switches += part.switches;
    total.rejected += part.rejected;
    total.lost += part.lost;
    add_reasons(total.rejected_for, part.rejected_for);
    total.duplicates += part.duplicates;
    total.is_loss_unknown |= part.is_loss_unknown;
}

void write_counts(const Account& account, v1::Counts& counts) {
    counts.set_received(account.learned + account.assigned + account.rejected);
    counts.set_assigned(account.assigned);
    counts.set_heard_at(account.heard_at);
    counts.set_assignments(account.assignments);
    counts.set_switches(account.switches);
    counts.set_learned(account.learned);
    counts.set_rejected(account.rejected);
    counts.set_lost(account.lost);
    add_reasons(*counts.mutable_rejected_for(), account.rejected_for);
    counts.set_duplicates(account.duplicates);
    counts.set_is_loss_unknown(account.is_loss_unknown);
}

std::uint64_t hash_of(const std::string& source, std::uint64_t run) { return XXH64(source.data(), source.size(), run); }

}  // namespace

Account& Sources::account_of(const std::string& source, std::uint64_t run, std::uint64_t gone_before) {
    const auto [found, is_new] = by_key_.try_emplace({source, run});
    if (is_new) {
        found->second = idlest_first_.insert(idlest_first_.end(), {found->first, reopen(found->first, gone_before)});
    } else {
        idlest_first_.splice(idlest_first_.end(), idlest_first_, found->second);
    }
    if (idlest_first_.size() > most_runs) fold_idlest();
    return idlest_first_.back().second;
}

Account Sources::reopen(const Key& key, std::uint64_t gone_before) {
    const auto bookmark = std::ranges::find(bookmarks_, hash_of(key.first, key.second), &Bookmark::first);
    if (bookmark != bookmarks_.end()) {
        const std::uint64_t next_index = bookmark->second;
        bookmarks_.erase(bookmark);
        return {.folded = next_index};
    }
    if (!has_dropped_bookmarks_) return {};
    // Either it started before the daemon heard it, or it was heard long ago.
    return {.folded = gone_before, .is_loss_unknown = gone_before != 0};
}

void Sources::fold_idlest() {
    const auto& [key, account] = idlest_first_.front();
    add(forgotten_, account);
    bookmarks_.emplace_back(hash_of(key.first, key.second), account.next_index());
    if (bookmarks_.size() > most_bookmarks) {
        bookmarks_.pop_front();
        has_dropped_bookmarks_ = true;
    }
    by_key_.erase(key);
    idlest_first_.pop_front();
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
}

nlohmann::json Sources::state() const {
    auto runs = nlohmann::json::array();
    for (const auto& [key, account] : idlest_first_) {
        runs.push_back({{"source", key.first}, {"run", key.second}, {"account", account}});
    }
    return {{"runs", std::move(runs)},
            {"forgotten", forgotten_},
            {"bookmarks", bookmarks_},
            {"has_dropped_bookmarks", has_dropped_bookmarks_}};
}

void Sources::restore(const nlohmann::json& state) {
    forgotten_ = state.at("forgotten");
    for (const nlohmann::json& run : state.at("runs"))
        account_of(run.at("source"), run.at("run"), 0) = run.at("account");
    // Releases up to 0.2.0 folded runs without a bookmark.
    bookmarks_ = state.value("bookmarks", bookmarks_);
    has_dropped_bookmarks_ = state.value("has_dropped_bookmarks", forgotten_.next_index() != 0);
}

}  // namespace ambit::service
