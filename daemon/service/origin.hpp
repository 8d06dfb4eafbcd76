#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace ambit::service {

inline double seconds_since_1970() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// Where some consecutive samples or windows come from.
struct Origin {
    const std::string& source;
    std::uint64_t run;
    std::uint64_t first_index;
    /// From one's index to the next.
    std::uint32_t step = 1;

    std::uint64_t index_of(std::size_t position) const { return first_index + position * step; }
    Origin after(std::size_t samples) const { return {source, run, index_of(samples), step}; }

    /// For any message with these four fields.
    template <class Message>
    void write_to(Message& message) const {
        message.set_source(source);
        message.set_run(run);
        message.set_first_index(first_index);
        message.set_step(step);
    }
};

}  // namespace ambit::service
