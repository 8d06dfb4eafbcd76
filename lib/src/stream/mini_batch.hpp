#pragma once

#include "kernels/fuzzy.hpp"
#include "stream/assigner.hpp"

namespace ambit::stream {

/// The sums of the samples since the codebook last changed, as differences from its centroids.
class MiniBatch : public detail::MiniBatchMemory {
public:
    /// Keeps both references. The codebook must not change while there are samples here.
    MiniBatch(const MiniBatchMemory& memory, const Assigner& codebook, const kernels::Matcher& matcher)
        : MiniBatchMemory(memory), codebook_(codebook), pulls_(pull_memory, sums.width()), matcher_(matcher) {}

    std::uint32_t size() const { return size_; }
    double weight() const;
    /// The squared error of its samples.
    double error() const;

    /// Matches up to a tile of rows against the codebook, as `kernels::nearest` does.
    bool match(const kernels::Rows& rows, Slot* slots, float* distances) const {
        return matcher_.match(codebook_.table(), rows, slots, distances);
    }
    /// Adds complete rows of the last match, of which the first had this place in it.
    void add(const kernels::Rows& rows, const Slot* slots, std::size_t place);
    /// Adds any complete rows, which pull no fuzzy centre.
    void add_crisply(const kernels::Rows& rows, const Slot* slots);
    /// Adds any valid row. `completed` is the same with its missing channels filled in.
    void add_one(const float* row, const float* completed, float weight, Slot slot);

    /// Adds the samples of one context to a context of any ledger.
    void pour(Slot from, Ledger& ledger, Slot into) const;
    void clear();

    void transfer(Archive& archive, const Ledger& ledger);
    bool is_sound(const Ledger& ledger) const;

private:
    const Assigner& codebook_;
    kernels::Pulls pulls_;
    const kernels::Matcher& matcher_;
    std::uint32_t size_ = 0;
};

}  // namespace ambit::stream
