#pragma once

#include "batch/clustering.hpp"

namespace ambit::stream {

/// How a codebook measures, if not by the plain distance to its centroids. Its clusters are the codebook's contexts, in
/// their order, and its rows are complete and in raw units.
///
/// The calls are virtual so that a program without such a codebook links none of this.
class Geometry {
public:
    /// Keeps a reference to `config`.
    Geometry(const detail::GeometryMemory& memory, const Config& config)
        : space(memory.space, config), clustering(memory.clustering, config) {}

    batch::Space space;
    batch::Clustering clustering;

    /// As `Space::prepare`.
    virtual bool prepare(std::span<float> row) const;
    /// Gives each row its cluster and its squared distance, which is NaN if the metric rejects it.
    virtual void match(const kernels::Rows& rows, std::uint32_t* indices, float* distances) const;
    virtual void memberships(const float* row, std::uint32_t index, float* memberships) const;
    /// As `kernels::nearest_few`, by cost.
    virtual std::size_t nearest_few(const float* row, std::span<kernels::Match> matches) const;

    void transfer(batch::Archive& archive) {
        space.transfer(archive);
        clustering.transfer(archive);
    }
    bool is_sound() const { return space.is_sound() && clustering.is_sound(); }

private:
    void measure(const float* row, float* costs) const;
};

}  // namespace ambit::stream
