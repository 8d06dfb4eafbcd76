#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>

#include "ambit/detail/arena.hpp"
#include "ambit/status.hpp"

namespace ambit {

inline constexpr std::size_t buffer_alignment = 8;

namespace detail {

/// Points at its code, so that a program that brings its own buffers links no allocator.
struct Release {
    void (*free_buffer)(std::byte*) = nullptr;
    void operator()(std::byte* buffer) const { free_buffer(buffer); }
};

/// Null where the caller owns the memory.
using Buffer = std::unique_ptr<std::byte, Release>;

/// Null if there is not enough memory.
inline Buffer allocate(std::size_t size) {
    static constexpr std::align_val_t alignment{cache_line};
    return {static_cast<std::byte*>(::operator new(size, alignment, std::nothrow)),
            Release{[](std::byte* buffer) { ::operator delete(buffer, alignment); }}};
}

inline Status check_buffer(std::span<std::byte> buffer, std::size_t size) {
    if (buffer.size() < size) return Status::buffer_too_small;
    return reinterpret_cast<std::uintptr_t>(buffer.data()) % buffer_alignment == 0 ? Status::ok
                                                                                   : Status::buffer_misaligned;
}

/// Calls `Object::create(config, buffer)` with a new buffer, which the object then owns.
template <class Object, class Config>
Result<Object> create_owning(const Config& config, std::size_t size, Buffer Object::*owner) {
    Buffer buffer = allocate(size);
    if (buffer == nullptr) return Status::out_of_memory;
    Result<Object> object = Object::create(config, {buffer.get(), size});
    if (object) (*object).*owner = std::move(buffer);
    return object;
}

}  // namespace detail
}  // namespace ambit
