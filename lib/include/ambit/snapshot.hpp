#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ambit/model.hpp"

namespace ambit {

/// The newest format. A model is written in the oldest that holds all of it.
inline constexpr std::uint32_t snapshot_version = 3;

/// Takes a snapshot piece by piece, so that it can go straight to a file or to flash.
class Sink {
public:
    /// False stops the save.
    virtual bool write(std::span<const std::byte> bytes) = 0;

protected:
    ~Sink() = default;
};

/// Writes the whole state of a model, from which learning goes on exactly as if it had never stopped. `notes` are the
/// caller's own bytes, such as channel names. Allocates nothing; fails with `write_failed`.
Status save(const Model& model, Sink& sink, std::span<const std::byte> notes = {});

inline std::vector<std::byte> save(const Model& model, std::span<const std::byte> notes = {}) {
    struct Collector final : Sink {
        std::vector<std::byte> snapshot;
        bool write(std::span<const std::byte> bytes) override {
            snapshot.insert(snapshot.end(), bytes.begin(), bytes.end());
            return true;
        }
    } collector;
    save(model, collector, notes);
    return std::move(collector.snapshot);
}

struct SnapshotInfo {
    /// What `load` would allocate.
    std::size_t model_bytes;
    /// Points into the snapshot.
    std::span<const std::byte> notes;
};

/// Verifies a snapshot's checksum and reads its outline. Like `load` and `restore`, it fails with `not_a_snapshot`,
/// `snapshot_truncated`, `snapshot_damaged` or `snapshot_too_new`.
Result<SnapshotInfo> inspect(std::span<const std::byte> snapshot);

/// A model with the snapshot's config and state, in one allocation. With `fusion` it has those classifiers, and fails
/// with `incompatible_model` unless they can hold the snapshot's. With `signal` it has those settings, whose window
/// must be the snapshot's.
Result<Model> load(std::span<const std::byte> snapshot, const std::optional<FusionConfig>& fusion = {},
                   const std::optional<SignalConfig>& signal = {});

/// Replaces the state of a model, without allocating. Fails with `incompatible_model` unless the configs are equal, but
/// that the model needs room only for the classes in use, may have room for more experts, or may have classifiers where
/// the snapshot has none. Of the signal settings only the window must be equal; a model without them leaves the
/// snapshot's baseline out. After a failure the model is as it was, except that a snapshot whose checksum is right and
/// whose contents are impossible leaves it empty. The listener gets the new codebook, with no events.
Status restore(Model& model, std::span<const std::byte> snapshot);

}  // namespace ambit
