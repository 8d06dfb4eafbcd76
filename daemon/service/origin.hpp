#pragma once

#include <cstdint>
#include <string>

namespace ambit::service {

/// Where some consecutive samples come from.
struct Origin {
    const std::string& source;
    std::uint64_t run;
    std::uint64_t first_index;

    Origin after(std::size_t samples) const { return {source, run, first_index + samples}; }

    /// For any message with these three fields.
    template <class Message>
    void write_to(Message& message) const {
        message.set_source(source);
        message.set_run(run);
        message.set_first_index(first_index);
    }
};

}  // namespace ambit::service
