#pragma once

#include "batch/census.hpp"
#include "batch/swap_search.hpp"
#include "batch/work.hpp"

namespace ambit::batch {

/// What a solver is to try.
struct Plan {
    Start start = Start::everything;
    /// How many seeded attempts, instead of the method's own number.
    std::uint32_t restarts = 0;
    std::uint32_t iterations = 0;
    Effort effort{};
    /// The warm clusters stay unless others are better by this share.
    float loyalty = 0;
};

/// Runs a method on some work, a pass at a time.
///
/// It makes each attempt and scores it. An attempt depends on its number alone, so the best one needs no copy: it is
/// made again. Where there are many points, the attempts take only some, and the best goes on to all.
class Solver {
public:
    /// Keeps both references.
    Solver(Work& work, const Method& method) : work_(work), method_(method) {}

    /// The work is loaded, and has any warm centres. Afterwards its `owners`, `masses` and `squares` describe the
    /// clusters as a codebook would assign the points.
    void start(const Plan& plan);
    /// Does one step, and takes its cost from the budget.
    void step(Budget& budget);
    void cancel() { phase_ = Phase::idle; }

    bool is_busy() const { return phase_ != Phase::idle; }
    /// Whether the attempt in hand is the one that will be kept.
    bool is_final() const { return phase_ == Phase::final; }
    Start start() const { return plan_.start; }
    bool has_converged() const { return has_converged_; }

    void transfer(Archive& archive);
    bool is_sound() const;

private:
    enum class Phase : std::uint32_t { idle, refining, counting, swapping, choosing, trying, repeating, final };

    bool is_searching() const { return is_busy() && phase_ < Phase::choosing; }
    bool compares_with_search() const;
    PointSet search_points() const;
    void start_search();
    void search(Budget& budget);
    /// The next to make after `attempt`, if there is one.
    std::optional<std::uint32_t> attempt_from(std::uint32_t attempt) const;
    void choose(Budget& budget);
    void begin_attempt(std::uint32_t attempt, bool is_final, Budget& budget);
    void end_attempt(Budget& budget);
    void finish();

    Work& work_;
    const Method& method_;
    SwapSearch swaps_;
    Census census_;
    Plan plan_;
    Phase phase_ = Phase::idle;
    std::uint32_t searches_ = 0;
    std::uint32_t best_attempt_ = 0;
    double best_score_ = 0;
    std::uint64_t seed_ = 0;
    bool has_converged_ = false;
};

}  // namespace ambit::batch
