#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <functional>

#include "ambit/samples.hpp"
#include "ambit/status.hpp"

namespace ambit::python {

namespace nb = nanobind;

/// In any order of storage, but with no negative stride.
using Table = nb::ndarray<const float, nb::ndim<2>, nb::device::cpu>;
template <class Value>
using Packed = nb::ndarray<const Value, nb::c_contig, nb::device::cpu>;
template <class Value>
using Array = nb::ndarray<nb::numpy, Value>;

inline Samples samples_of(const Table& table) {
    if (table.stride(0) < 0 || table.stride(1) < 0) throw nb::value_error("the array's strides are negative");
    return {table.data(), table.shape(0), table.shape(1), static_cast<std::size_t>(table.stride(0)),
            table.shape(1) > 1 ? static_cast<std::size_t>(table.stride(1)) : 1};
}

template <class Value>
std::span<const Value> span_of(const std::optional<Packed<Value>>& array) {
    return array ? std::span(array->data(), array->size()) : std::span<const Value>();
}

template <class Value>
std::span<Value> span_of(const Array<Value>& array) {
    return {array.data(), array.size()};
}

/// Its values are not set.
template <class Value>
Array<Value> new_array(std::initializer_list<std::size_t> shape) {
    std::size_t size = 1;
    for (const std::size_t length : shape) size *= length;
    auto* values = new Value[size];
    return {values, shape, nb::capsule(values, [](void* owned) noexcept { delete[] static_cast<Value*>(owned); })};
}

template <class Value, class Items, class ValueOf = std::identity>
Array<Value> array_of(const Items& items, ValueOf value_of = {}) {
    Array<Value> array = new_array<Value>({static_cast<std::size_t>(items.size())});
    std::ranges::transform(items, array.data(), value_of);
    return array;
}

/// Of contexts, whose centroids are so wide.
template <class Contexts, class CentroidOf>
Array<float> centroids_of(const Contexts& contexts, std::size_t channels, CentroidOf centroid_of) {
    Array<float> array = new_array<float>({static_cast<std::size_t>(contexts.size()), channels});
    float* row = array.data();
    for (const auto& context : contexts) {
        const auto& centroid = std::invoke(centroid_of, context);
        if (static_cast<std::size_t>(centroid.size()) != channels)
            throw nb::value_error(describe(Status::bad_codebook));
        row = std::copy(centroid.begin(), centroid.end(), row);
    }
    return array;
}

inline void require(Status status) {
    if (status == Status::out_of_memory) throw std::bad_alloc();
    if (status != Status::ok) throw nb::value_error(describe(status));
}

template <class Value>
Value required(Result<Value> result) {
    require(result.error());
    return *std::move(result);
}

}  // namespace ambit::python
