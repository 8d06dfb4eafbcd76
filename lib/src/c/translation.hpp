#pragma once

#include "ambit/ambit.h"
#include "ambit/detail/buffer.hpp"
#include "ambit/signal_config.hpp"

namespace ambit::c {

static_assert(AMBIT_OK == static_cast<int>(Status::ok));
static_assert(AMBIT_BAD_CHANNELS == static_cast<int>(Status::bad_channels));
static_assert(AMBIT_BAD_CONTEXTS == static_cast<int>(Status::bad_contexts));
static_assert(AMBIT_BAD_SKETCH_POINTS == static_cast<int>(Status::bad_sketch_points));
static_assert(AMBIT_BAD_FUZZINESS == static_cast<int>(Status::bad_fuzziness));
static_assert(AMBIT_BAD_SCALES == static_cast<int>(Status::bad_scales));
static_assert(AMBIT_BAD_HALF_LIFE == static_cast<int>(Status::bad_half_life));
static_assert(AMBIT_BAD_EXPIRY == static_cast<int>(Status::bad_expiry));
static_assert(AMBIT_BUFFER_TOO_SMALL == static_cast<int>(Status::buffer_too_small));
static_assert(AMBIT_BUFFER_MISALIGNED == static_cast<int>(Status::buffer_misaligned));
static_assert(AMBIT_NOT_READY == static_cast<int>(Status::not_ready));
static_assert(AMBIT_WRONG_SHAPE == static_cast<int>(Status::wrong_shape));
static_assert(AMBIT_BAD_SAMPLE == static_cast<int>(Status::bad_sample));
static_assert(AMBIT_NOT_A_SNAPSHOT == static_cast<int>(Status::not_a_snapshot));
static_assert(AMBIT_SNAPSHOT_TRUNCATED == static_cast<int>(Status::snapshot_truncated));
static_assert(AMBIT_SNAPSHOT_DAMAGED == static_cast<int>(Status::snapshot_damaged));
static_assert(AMBIT_SNAPSHOT_TOO_NEW == static_cast<int>(Status::snapshot_too_new));
static_assert(AMBIT_WRITE_FAILED == static_cast<int>(Status::write_failed));
static_assert(AMBIT_INCOMPATIBLE_MODEL == static_cast<int>(Status::incompatible_model));
static_assert(AMBIT_BAD_CLASSES == static_cast<int>(Status::bad_classes));
static_assert(AMBIT_BAD_PROTOTYPES == static_cast<int>(Status::bad_prototypes));
static_assert(AMBIT_TOO_MANY_INPUTS == static_cast<int>(Status::too_many_inputs));
static_assert(AMBIT_NO_CLASSIFIERS == static_cast<int>(Status::no_classifiers));
static_assert(AMBIT_BAD_LABEL == static_cast<int>(Status::bad_label));
static_assert(AMBIT_BAD_WINDOW_LENGTH == static_cast<int>(Status::bad_window_length));
static_assert(AMBIT_BAD_FEATURES == static_cast<int>(Status::bad_features));
static_assert(AMBIT_FROZEN == static_cast<int>(Status::frozen));

inline ambit_status code_of(Status status) { return static_cast<ambit_status>(status); }

static_assert(AMBIT_MEAN == feature::mean && AMBIT_STD == feature::deviation && AMBIT_MIN == feature::min &&
              AMBIT_MAX == feature::max && AMBIT_RMS == feature::rms && AMBIT_SLOPE == feature::slope &&
              AMBIT_BANDS == feature::bands);

/// A 0 in C stands for the default.
template <class Value>
void take_if_set(Value& setting, Value given) {
    if (given != 0) setting = given;
}

inline WindowConfig config_of(const ambit_window& given) {
    WindowConfig window{.length = given.length, .hop = given.hop};
    take_if_set(window.features, given.features);
    take_if_set(window.bands, given.bands);
    return window;
}

/// The room for a handle at the start of a buffer. It leaves the rest as well aligned as the whole.
template <class Handle>
inline constexpr std::size_t head_bytes =
    (sizeof(Handle) + detail::cache_line - 1) / detail::cache_line* detail::cache_line;

/// Makes an `Object` in the buffer, behind the handle that holds it.
template <class Object, class Handle, class Config>
ambit_status create_in(const Config& config, void* buffer, std::size_t size, Handle** handle) {
    if (buffer == nullptr) size = 0;
    const std::size_t head = std::min(size, head_bytes<Handle>);
    Result<Object> object = Object::create(config, std::span(static_cast<std::byte*>(buffer), size).subspan(head));
    const Status status = object.error();
    *handle = object ? new (buffer) Handle{*std::move(object)} : nullptr;
    return code_of(status);
}

}  // namespace ambit::c
