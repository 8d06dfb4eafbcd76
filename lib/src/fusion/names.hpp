#pragma once

#include <algorithm>
#include <optional>

#include "ambit/detail/fusion_memory.hpp"
#include "batch/archive.hpp"

namespace ambit::fusion {

using batch::Archive;

/// A fixed table of names. An empty one marks a free place.
class Names {
public:
    explicit Names(std::span<detail::Name> places) : places_(places) {}

    static bool is_name(std::string_view text) { return !text.empty() && text.size() <= name_limit; }

    /// One past the last place that was ever used.
    std::uint32_t end() const { return end_; }
    std::size_t room() const {
        return places_.size() - end_ + std::ranges::count(places_.first(end_), 0, &detail::Name::length);
    }
    std::string_view operator[](std::size_t index) const { return {places_[index].letters, places_[index].length}; }

    std::optional<std::uint16_t> find(std::string_view name) const {
        return name.empty() ? std::nullopt : place_of(name);
    }

    /// Finds a name, or gives it the first free place.
    std::optional<std::uint16_t> enter(std::string_view name) {
        if (const auto known = find(name)) return known;
        if (!is_name(name) || room() == 0) return std::nullopt;
        const std::optional<std::uint16_t> gap = place_of({});
        const auto index = static_cast<std::uint16_t>(gap ? *gap : end_++);
        places_[index].length = static_cast<std::uint8_t>(name.size());
        std::ranges::copy(name, places_[index].letters);
        return index;
    }

    void erase(std::size_t index) { places_[index].length = 0; }

    void transfer(Archive& archive) {
        archive.bounded(end_, places_.size());
        for (detail::Name& name : places_.first(end_)) {
            std::uint32_t length = name.length;
            archive.bounded(length, name_limit);
            name.length = static_cast<std::uint8_t>(length);
            archive(std::span(name.letters, length));
        }
    }

private:
    std::optional<std::uint16_t> place_of(std::string_view text) const {
        for (std::uint16_t index = 0; index < end_; ++index) {
            if ((*this)[index] == text) return index;
        }
        return std::nullopt;
    }

    std::span<detail::Name> places_;
    std::uint32_t end_ = 0;
};

}  // namespace ambit::fusion
