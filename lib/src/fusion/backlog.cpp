#include "ambit/backlog.hpp"

#include "batch/random.hpp"

namespace ambit {

Status Backlog::validate(const Config& config) {
    if (config.channels == 0 || config.channels > channel_limit) return Status::bad_channels;
    return config.window == 0 || config.window > window_limit ? Status::bad_window : Status::ok;
}

Result<Backlog> Backlog::create(const Config& config, std::span<std::byte> buffer) {
    if (const Status status = validate(config); status != Status::ok) return status;
    if (const Status status = detail::check_buffer(buffer, required_bytes(config)); status != Status::ok) return status;
    detail::Arena arena(buffer.data());
    const Memory memory(arena, config);
    std::ranges::fill(memory.buckets, 0);
    return Backlog(memory);
}

Result<Backlog> Backlog::create(const Config& config) {
    if (const Status status = validate(config); status != Status::ok) return status;
    return detail::create_owning(config, required_bytes(config), &Backlog::owned_);
}

/// A source's samples get one bucket after the other, which is kind to the cache. Each stretch of indices starts
/// somewhere else, so that indices with a regular stride do not crowd a few buckets.
std::size_t Backlog::bucket_of(std::uint64_t source, std::uint64_t index) const {
    return static_cast<std::size_t>((batch::scrambled(source ^ batch::scrambled(index / 64)) / 2 + index % 64) %
                                    memory_.buckets.size());
}

Status Backlog::remember(std::uint64_t source, std::uint64_t first_index, const Samples& samples) {
    if (samples.channels != memory_.rows.width() || !samples.is_consistent()) return Status::wrong_shape;
    const std::size_t window = memory_.entries.size();
    auto place = static_cast<std::size_t>(newest_ % window);
    std::size_t bucket = 0;
    for (std::size_t i = 0; i < samples.count; ++i) {
        const std::uint64_t index = first_index + i;
        bucket = i == 0 || index % 64 == 0 ? bucket_of(source, index) : bucket + 1 == window ? 0 : bucket + 1;
        place = place + 1 == window ? 0 : place + 1;
        memory_.entries[place] = {source, index, std::exchange(memory_.buckets[bucket], ++newest_), samples.weight(i),
                                  false};
        samples.copy_row(i, memory_.rows[place].data());
    }
    return Status::ok;
}

Result<Samples> Backlog::take(std::uint64_t source, std::uint64_t index) {
    const std::size_t window = memory_.entries.size();
    for (std::uint64_t number = memory_.buckets[bucket_of(source, index)]; number != 0 && newest_ - number < window;) {
        const auto place = static_cast<std::size_t>(number % window);
        Entry& entry = memory_.entries[place];
        number = entry.previous;
        if (entry.source != source || entry.index != index) continue;
        if (std::exchange(entry.is_taken, true)) break;
        return Samples::packed(memory_.rows[place], memory_.rows.width()).weighted({&entry.weight, 1});
    }
    ++late_;
    return Status::label_too_late;
}

}  // namespace ambit
