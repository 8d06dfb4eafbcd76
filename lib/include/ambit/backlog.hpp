#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ambit/config.hpp"
#include "ambit/detail/arena.hpp"
#include "ambit/detail/buffer.hpp"
#include "ambit/samples.hpp"

namespace ambit {

/// Keeps the latest samples of any number of sources, so that a label that comes later can find its own:
///
///     backlog.remember(source, first_index, samples);
///     if (const auto sample = backlog.take(source, index)) model.fusion()->teach(sample->labelled({&label, 1}));
///
/// When it is full, the oldest sample goes. After `create` nothing allocates, and each sample costs constant time.
class Backlog {
public:
    static constexpr std::uint32_t window_limit = 1U << 24U;

    struct Config {
        std::uint32_t channels = 0;
        /// How many samples it keeps, of all sources together.
        std::uint32_t window = 0;
    };

    /// The exact size of its buffer.
    static constexpr std::size_t required_bytes(const Config& config) { return detail::bytes_of<Memory>(config); }

    /// As `Model::create`. Fails with `bad_channels`, `bad_window`, or for want of memory.
    static Result<Backlog> create(const Config& config);
    static Result<Backlog> create(const Config& config, std::span<std::byte> buffer);

    /// Copies the values and weights. `source` is any number that tells the sender, and `first_index` is its own count
    /// of the first sample. Fails with `wrong_shape`.
    Status remember(std::uint64_t source, std::uint64_t first_index, const Samples& samples);
    /// Hands a sample out once; it is valid until the next `remember`. Fails with `label_too_late`, which is counted.
    Result<Samples> take(std::uint64_t source, std::uint64_t index);

    std::uint64_t late() const { return late_; }

private:
    struct Entry {
        std::uint64_t source, index;
        /// The number of the last entry before it in its bucket.
        std::uint64_t previous;
        float weight;
        bool is_taken;
    };

    struct Memory {
        constexpr Memory(detail::Arena& arena, const Config& config)
            : entries(arena.take<Entry>(config.window)),
              buckets(arena.take<std::uint64_t>(config.window)),
              rows(arena, config.window, config.channels) {}

        std::span<Entry> entries;
        std::span<std::uint64_t> buckets;
        detail::Grid<float> rows;
    };

    static Status validate(const Config& config);
    explicit Backlog(const Memory& memory) : memory_(memory) {}
    std::size_t bucket_of(std::uint64_t source, std::uint64_t index) const;

    Memory memory_;
    detail::Buffer owned_;
    /// Entries are numbered from 1 as they come, so a link to one that was overwritten shows by its age.
    std::uint64_t newest_ = 0;
    std::uint64_t late_ = 0;
};

}  // namespace ambit
