#pragma once

#include "kernels/fuzzy.hpp"
#include "stream/assigner.hpp"

namespace ambit::stream {

/// The sums of the samples since the codebook last changed, as differences from its centroids.
class MiniBatch : public detail::MiniBatchMemory {
public:
    /// Keeps a reference to `codebook`, which must not change while there are samples here.
    MiniBatch(const MiniBatchMemory& memory, const Assigner& codebook, float* fuzzy_scratch)
        : MiniBatchMemory(memory),
          codebook_(codebook),
          pulls_(pull_memory, sums.width()),
          fuzzy_scratch_(fuzzy_scratch) {}

    std::uint32_t size() const { return size_; }
    double weight() const;
    /// The squared error of its samples.
    double error() const;

    /// Adds complete rows, matched by the codebook.
    void add(const kernels::Rows& rows, const Slot* slots, const float* distances);
    /// Adds a row with missing channels, and the same row with those filled in.
    void add_incomplete(const float* row, const float* completed, float weight, Slot slot);

    /// Adds the samples of one context to a context of any ledger.
    void pour(Slot from, Ledger& ledger, Slot into) const;
    void clear();

    void transfer(Archive& archive, const Ledger& ledger);
    bool is_sound(const Ledger& ledger) const;

private:
    void pull(const kernels::Rows& rows, const float* distances);

    const Assigner& codebook_;
    kernels::Pulls pulls_;
    float* fuzzy_scratch_;
    std::uint32_t size_ = 0;
};

}  // namespace ambit::stream
