#include "batch/swap_search.hpp"

namespace ambit::batch {

using Job = Workbench::Job;

void SwapSearch::start(Workbench& bench, std::uint32_t count, const Effort& effort) {
    *this = {};
    step_ = Step::grow;
    effort_ = effort;
    count_ = count;
    breadth_ = widest_breadth();
    bench.order(Job::lloyd, bench.trial.count() < count ? 1 : effort.passes);
}

bool SwapSearch::advance(Workbench& bench, const PointSet& points, Budget& budget) {
    switch (step_) {
        case Step::grow:
            grow(bench, points);
            return true;
        case Step::first_swap:
            bench.best.copy_from(bench.trial);
            begin_swap(bench, points);
            return true;
        case Step::rank:
            bench.favour_from(bench.best.count());
            bench.order_ranking(surviving_radii);
            step_ = Step::merge;
            return true;
        case Step::merge:
            merge_one(bench, budget);
            return true;
        case Step::duel:
            bench.order_rematch();
            step_ = Step::judge;
            return true;
        case Step::judge:
            end_swap(bench, points, bench.trial.count() <= bench.best.count() && bench.gain() > effort_.least_gain);
            return true;
        default:
            return false;
    }
}

void SwapSearch::grow(Workbench& bench, const PointSet& points) {
    const std::uint32_t present = bench.trial.count();
    if (present < count_ && bench.split(points, std::min(count_ - present, present / 2 + 1)) != 0) {
        bench.order(Job::lloyd, bench.trial.count() < count_ ? 2 : effort_.passes);
    } else {
        step_ = effort_.patience != 0 && present > 1 ? Step::first_swap : Step::done;
    }
}

void SwapSearch::begin_swap(Workbench& bench, const PointSet& points) {
    bench.trial.copy_from(bench.best);
    if (effort_.patience != 0 && effort_.swaps != 0 && bench.split(points, breadth_) != 0) {
        bench.order(Job::lloyd, 2);
        step_ = Step::rank;
    } else {
        bench.order(Job::lloyd, effort_.passes);
        step_ = Step::done;
    }
}

void SwapSearch::merge_one(Workbench& bench, Budget& budget) {
    const auto pair = bench.trial.count() > bench.best.count() ? bench.cheapest_pair(budget) : std::nullopt;
    if (pair) return bench.trial.merge(*pair);
    bench.order_chase(std::max(std::clamp<std::uint32_t>(effort_.passes / 2, 1, 4), effort_.passes / 8));
    step_ = Step::duel;
}

void SwapSearch::end_swap(Workbench& bench, const PointSet& points, bool succeeded) {
    --effort_.swaps;
    if (succeeded) {
        bench.best.copy_from(bench.trial);

    } else {
        --effort_.patience;
        // Broad swaps mend a poor start quickly; narrow ones find the last misplaced centre.
        breadth_ = breadth_ > 1 ? breadth_ / 2 : widest_breadth();
    }
    begin_swap(bench, points);
}

std::uint32_t SwapSearch::widest_breadth() const {
    return std::max<std::uint32_t>(1, count_ / std::max<std::uint32_t>(1, effort_.centres_per_move));
}

void SwapSearch::transfer(Archive& archive) {
    archive(step_);
    effort_.transfer(archive);
    archive(count_, breadth_);
}

}  // namespace ambit::batch
