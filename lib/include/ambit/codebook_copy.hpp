#pragma once

#include <vector>

#include "ambit/codebook.hpp"
#include "ambit/detail/buffer.hpp"

namespace ambit {

/// What a codebook measures by beside its centroids and scales, for a `CodebookCopy`. Empty for a plain one.
std::vector<std::byte> geometry_of(const Codebook& codebook);

/// One version of a codebook that stands without its model, as a subscriber holds it. On the same build and CPU it
/// assigns exactly as the model did.
class CodebookCopy {
public:
    struct Contents {
        std::uint64_t version = 0;
        /// In the order of their slots.
        std::span<const Context> contexts;
        std::span<const float> scales;
        /// 0 for k-means.
        float fuzziness = 0;
        /// From `geometry_of`.
        std::span<const std::byte> geometry = {};
    };

    /// Makes one allocation. Fails with `bad_codebook` for contents that no model gives.
    static Result<CodebookCopy> create(const Contents& contents);

    /// Lasts as long as the copy, also if that is moved. Its capacity is one past the last slot in use.
    Codebook codebook() const { return Codebook(*assigner_); }

private:
    CodebookCopy(const stream::Assigner* assigner, detail::Buffer owned)
        : assigner_(assigner), owned_(std::move(owned)) {}

    const stream::Assigner* assigner_;
    detail::Buffer owned_;
};

}  // namespace ambit
