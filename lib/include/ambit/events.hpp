#pragma once

#include <cstdint>

#include "ambit/assignment.hpp"

namespace ambit {

class Codebook;

/// A context begins with `born` or `split`, and always ends with `retired`.
struct Event {
    enum class Kind : std::uint8_t {
        born,     ///< `id` covers new ground.
        split,    ///< `id` is new, and took most of its samples from `other`.
        merged,   ///< Most samples of `id` now belong to `other`. Its `retired` follows.
        retired,  ///< `id` is gone, and its slot is free.
    };
    Kind kind;
    ContextId id;
    Slot slot;
    ContextId other = no_context;
};

/// Hears of changes from inside `learn`, `settle` and `merge`. It must not throw, and may use the model only through
/// `config`, `tally` and, in `on_codebook`, the codebook.
class Listener {
public:
    virtual void on_event(const Event& /*event*/) {}

    /// A new version, after the events that led to it. Counting all samples ever accepted or rejected from 0, it
    /// assigns those from `first_sample` on. The results of the earlier ones are written by now.
    virtual void on_codebook(const Codebook& /*codebook*/, std::uint64_t /*first_sample*/) {}

protected:
    ~Listener() = default;
};

}  // namespace ambit
