#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

namespace ambit::batch {

static_assert(std::endian::native == std::endian::little, "snapshots are little-endian");
static_assert(std::numeric_limits<double>::is_iec559);

/// For checking what was loaded.
inline bool is_size(double number) { return number >= 0 && number <= std::numeric_limits<double>::max(); }

/// Copies resumable state to or from a snapshot. A class lists its fields once, in `transfer`, and that one list both
/// saves and loads. Fields have fixed widths, so the bytes do not depend on the word size.
class Archive {
public:
    template <class... Fields>
    void operator()(Fields&&... fields) {
        (field(fields), ...);
    }

    /// For a count that later fields depend on: a loaded one above `limit` becomes 0, and fails the load.
    void bounded(std::uint32_t& count, std::size_t limit) {
        field(count);
        if (count <= limit) return;
        count = 0;
        fail();
    }

    virtual bool is_loading() const = 0;
    void fail() { failed_ = true; }
    bool failed() const { return failed_; }

protected:
    ~Archive() = default;

private:
    virtual void copy(void* bytes, std::size_t size) = 0;

    template <class T>
    void field(T& value) {
        field_array(&value, 1);
    }
    template <class T>
    void field(std::span<T>& values) {
        field_array(values.data(), values.size());
    }
    template <class T>
    void field_array(T* values, std::size_t count) {
        static_assert((std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) || std::is_enum_v<T>);
        if (count != 0) copy(values, count * sizeof(T));
    }

    bool failed_ = false;
};

}  // namespace ambit::batch
