#pragma once

#include <algorithm>

#include "batch/archive.hpp"

namespace ambit::snapshot {

using Bytes = std::span<const std::byte>;

/// Reading past the end fails it, and leaves the field as it was.
class Reader final : public batch::Archive {
public:
    explicit Reader(Bytes bytes) : rest_(bytes) {}

    bool is_loading() const override { return true; }
    Bytes rest() const { return rest_; }

    /// The contents of the next section, which must have this tag.
    Bytes section(std::uint32_t expected_tag) {
        std::uint32_t tag = 0;
        std::uint64_t size = 0;
        (*this)(tag, size);
        if (tag != expected_tag) fail();
        return take(size);
    }

private:
    Bytes take(std::uint64_t size) {
        if (size > rest_.size()) fail();
        if (failed()) return {};
        const Bytes taken = rest_.first(static_cast<std::size_t>(size));
        rest_ = rest_.subspan(taken.size());
        return taken;
    }

    void copy(void* bytes, std::size_t size) override { std::ranges::copy(take(size), static_cast<std::byte*>(bytes)); }

    Bytes rest_;
};

}  // namespace ambit::snapshot
