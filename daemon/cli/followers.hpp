#pragma once

#include <vector>

#include "ambit/alarm.hpp"
#include "ambit/dwell.hpp"
#include "cli/printing.hpp"
#include "cli/table/block.hpp"

namespace ambit::cli {

/// The alarm and the steady context of each source in a table. Only a recording has several.
class Followers {
public:
    struct Follower {
        Alarm alarm;
        Dwell dwell;
    };

    /// For rows of one source.
    Follower& of(const Block& run, const Config& config) {
        while (all_.size() <= run.origin().source)
            all_.push_back({*Alarm::create(config.channels), Dwell(config.signal->dwell)});
        return all_[run.origin().source];
    }

    std::uint64_t switches() const { return sum(&Dwell::switches); }
    double switch_rate() const { return cli::switch_rate(switches(), sum(&Dwell::samples)); }

private:
    std::uint64_t sum(std::uint64_t (Dwell::*count)() const) const {
        std::uint64_t total = 0;
        for (const Follower& follower : all_) total += (follower.dwell.*count)();
        return total;
    }

    std::vector<Follower> all_;
};

}  // namespace ambit::cli
