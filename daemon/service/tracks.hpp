#pragma once

#include <functional>
#include <map>

#include "ambit/alarm.hpp"
#include "ambit/dwell.hpp"
#include "ambit/v1/publish.pb.h"
#include "ambit/windows.hpp"

namespace ambit::service {

/// What the daemon keeps for one source: its window before the model, and its steady context and alarm after it.
struct Track {
    std::optional<Windows> windows;
    Alarm alarm;
    Dwell dwell;
    /// Where its samples go on without a gap.
    std::pair<std::uint64_t, std::uint64_t> next_run_and_index = {};
    /// The last start or end.
    v1::AlarmEvent alarm_event = {};
    std::uint64_t last_use = 0;
};

/// By the source's name, so that an alarm outlasts its publisher's restart. When there are too many, the one idle for
/// longest is dropped, and starts anew if it comes back.
class Tracks {
public:
    /// What one takes for a model with this config.
    static std::size_t bytes_for(const Config& config);

    /// `on_drop` gets each track that is dropped or cleared.
    Tracks(std::size_t most_bytes, std::function<void(Track&)> on_drop)
        : most_bytes_(most_bytes), on_drop_(std::move(on_drop)) {}

    /// Valid until the next call. The config is the same until `clear`.
    Track& of(const std::string& source, const Config& config);
    void clear() {
        for_each(on_drop_);
        tracks_.clear();
    }

    template <class Visit>
    void for_each(Visit visit) {
        for (auto& [source, track] : tracks_) visit(track);
    }

private:
    std::size_t most_bytes_;
    std::function<void(Track&)> on_drop_;
    std::map<std::string, Track> tracks_;
    std::uint64_t uses_ = 0;
};

}  // namespace ambit::service
