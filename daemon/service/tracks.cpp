#include "service/tracks.hpp"

#include "service/log.hpp"

namespace ambit::service {
namespace {

constexpr std::size_t most_tracks = 1024;

template <class Part>
Part made(Result<Part> part) {
    if (!part) fail("{}", describe(part.error()));
    return *std::move(part);
}

}  // namespace

std::size_t Tracks::bytes_for(const Config& config) {
    return Windows::required_bytes({config.source_channels(), config.window()}) +
           Alarm::required_bytes(config.channels);
}

Track& Tracks::of(const std::string& source, const Config& config) {
    auto found = tracks_.find(source);
    if (found == tracks_.end()) {
        if (tracks_.size() >= std::clamp<std::size_t>(most_bytes_ / bytes_for(config), 1, most_tracks)) {
            // One whose alarm is on goes last.
            const auto idlest = std::ranges::min_element(tracks_, {}, [](const auto& entry) {
                return std::pair(entry.second.alarm.is_on(), entry.second.last_use);
            });
            log(Level::warning, "there is room to follow {} sources, so {} loses its window, dwell and alarm",
                tracks_.size(), in_quotes(idlest->first));
            on_drop_(idlest->second);
            tracks_.erase(idlest);
        }
        Track track{std::nullopt, made(Alarm::create(config.channels)), Dwell(config.signal->dwell)};
        if (config.window().length != 0)
            track.windows = made(Windows::create({config.source_channels(), config.window()}));
        found = tracks_.emplace(source, std::move(track)).first;
    }
    found->second.last_use = ++uses_;
    return found->second;
}

}  // namespace ambit::service
