#include "kernels/levels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/levels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambit::kernels::HWY_NAMESPACE {
namespace {

std::size_t follow_levels(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres,
                          const Grid<float>& gains, const LevelRule& rule, bool is_beyond, float* levels) {
    const std::size_t channels = centres.width();
    const float* const end = rows[rows.count - 1] + channels;
    const auto [pace, absent_pace, floor, ceiling, limit] = rule;
    for (std::size_t i = 0; i < rows.count; ++i) {
        if (indices[i] == no_slot) continue;
        const float* row = rows[i];
        const float* centre = centres[indices[i]].data();
        const float* gain = gains[indices[i]].data();
        Vec highest = splat(0);
        for (std::size_t c = 0; c < channels; c += lanes) {
            const std::size_t rest = std::min(lanes, channels - c);
            const Vec offset = hn::Sub(load_first(floats, row + c, rest, end), load_first(floats, centre + c, rest));
            const Vec spreads = hn::Mul(offset, load_first(floats, gain + c, rest));
            const Mask is_present = hn::Eq(spreads, spreads);
            const Vec square = hn::IfThenElseZero(is_present, hn::Mul(spreads, spreads));
            const Vec level = hn::LoadU(floats, levels + c);
            const Vec moved = hn::MulAdd(hn::IfThenElse(is_present, splat(pace), splat(absent_pace)),
                                         hn::Sub(hn::Min(hn::Max(square, splat(floor)), splat(ceiling)), level), level);
            hn::StoreU(moved, floats, levels + c);
            highest = hn::Max(highest, moved);
        }
        if (hn::AllFalse(floats, hn::Gt(highest, splat(limit))) == is_beyond) return i;
    }
    return rows.count;
}

}  // namespace
}  // namespace ambit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ambit::kernels {

HWY_EXPORT(follow_levels);

std::size_t follow_levels(const Rows& rows, const std::uint32_t* indices, const Grid<float>& centres,
                          const Grid<float>& gains, const LevelRule& rule, bool is_beyond, float* levels) {
    return HWY_DYNAMIC_DISPATCH(follow_levels)(rows, indices, centres, gains, rule, is_beyond, levels);
}

}  // namespace ambit::kernels
#endif
