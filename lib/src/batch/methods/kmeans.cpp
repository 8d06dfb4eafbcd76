// Lloyd's k-means: assign each point to its nearest centre, move the centres to their means, and stop when no point
// changes its cluster.

#include "batch/work.hpp"

namespace ambit::batch {
namespace {

class KMeans final : public Method {
    void begin(Work& work, bool /*is_final*/) const override {
        if (work.tracker != nullptr) work.tracker->forget();
    }

    bool iterate(Work& work) const override {
        const bool has_changed = work.follow();
        if (work.iteration != 0 && !has_changed) return true;
        work.move_centres();
        work.revive_empty();
        return false;
    }

    /// An attempt that ran out of passes has moved its centres since it was measured.
    void finish(Work& work) const override { work.follow(); }
};

constexpr KMeans method;

}  // namespace

constinit const Method& kmeans_method = method;

}  // namespace ambit::batch
