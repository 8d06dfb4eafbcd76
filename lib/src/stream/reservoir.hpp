#pragma once

#include "ambit/detail/method_memory.hpp"
#include "batch/point_set.hpp"
#include "batch/random.hpp"
#include "stream/assigner.hpp"

namespace ambit::stream {

/// A fixed number of real samples that stand for all, with their labels.
///
/// The sketch will not do for shapes and labels, because each of its points is a mean. Here each context of a plain
/// model is a stratum with an even share of the places, so a regime stays in however rare or idle it is, and the
/// points' weights add up to that context's.
class Reservoir : public detail::ReservoirMemory {
public:
    /// Keeps a reference to `strata`.
    Reservoir(const ReservoirMemory& memory, const Assigner& strata, std::uint64_t seed)
        : ReservoirMemory(memory), strata_(strata), random_{seed} {}

    std::uint32_t size() const { return size_; }

    /// It enters while there is room, and then by chance, in the place of a point of the largest stratum.
    void offer(const float* row, float weight, Slot slot, double slot_weight);
    /// To the latest point with these values, if there is one. Those that it lacks do not count.
    void label(const float* row, std::uint16_t label);
    /// Gives each point to its present stratum, drops those that have become outliers, and corrects the weights.
    void renew();
    /// `classes` has the number here of each class of the other. `renew` must follow.
    void merge(const Reservoir& other, std::span<const std::uint16_t> classes_here);

    void transfer(Archive& archive);
    bool is_sound(std::uint32_t class_count) const;

private:
    std::uint32_t random_below(std::uint32_t end) {
        return std::min(static_cast<std::uint32_t>(random_.uniform() * static_cast<float>(end)), end - 1);
    }
    void put(const float* row, float weight, Slot slot, std::uint16_t label);

    const Assigner& strata_;
    batch::Random random_;
    std::uint32_t size_ = 0;
    /// Most samples are not kept, so this spares most labels a search.
    bool may_lack_labels_ = true;
    std::uint32_t newest_ = 0;
};

}  // namespace ambit::stream
