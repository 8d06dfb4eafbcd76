#pragma once

#include <cassert>
#include <cstdint>
#include <optional>
#include <utility>

namespace ambit {

/// Why a call failed. The library throws nothing.
enum class Status : std::uint8_t {
    ok,
    // Set-up
    bad_channels,
    bad_contexts,
    bad_sketch_points,
    bad_fuzziness,
    bad_scales,
    bad_half_life,
    bad_expiry,
    buffer_too_small,
    buffer_misaligned,
    out_of_memory,
    // Samples
    not_ready,
    wrong_shape,
    bad_sample,
    bad_weight,
    // Snapshots and merging
    not_a_snapshot,
    snapshot_truncated,
    snapshot_damaged,
    snapshot_too_new,
    write_failed,
    incompatible_model,
    // Local fusion
    bad_classes,
    bad_prototypes,
    too_many_inputs,
    no_classifiers,
    bad_label,
    bad_score_columns,
    no_room_for_scores,
    unknown_expert,
    bad_window,
    label_too_late,
    bad_codebook,
    // Methods
    metric_needs_kmeans,
    linkage_needs_kmeans,
    scales_have_no_effect,
    art_finds_count,
    geodesic_needs_count,
    training_needs_plain,
    too_large_for_method,
    bad_method_setting,
    needs_table,
    bad_start,
    // Signals
    bad_window_length,
    bad_features,
    bad_sensitivity,
    no_baseline,
    frozen,
    unknown_context,
    not_commissioned,
    no_room_to_accept,
};

/// A phrase for a log or an error message. The text is static.
const char* describe(Status status);

/// A value, or the status that says why there is none.
template <class T>
class [[nodiscard]] Result {
public:
    Result(T value) : value_(std::move(value)) {}
    Result(Status error) : error_(error) { assert(error != Status::ok); }

    explicit operator bool() const { return value_.has_value(); }
    Status error() const { return error_; }

    T& operator*() & { return *value_; }
    const T& operator*() const& { return *value_; }
    T operator*() && { return *std::move(value_); }
    T* operator->() { return &*value_; }
    const T* operator->() const { return &*value_; }

private:
    std::optional<T> value_;
    Status error_ = Status::ok;
};

}  // namespace ambit
