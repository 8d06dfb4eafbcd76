#pragma once

#include "batch/clustering.hpp"
#include "batch/workbench.hpp"

namespace ambit::batch {

/// Where a solver's attempts start from.
enum class Start : std::uint32_t {
    /// The warm centres, if there are any; the swap search; and as many seeds as the method needs.
    everything,
    plus_plus,
    random,
    /// The warm centres, which a user has given.
    given,
    /// The warm centres, to adjust them to points that have changed a little.
    refresh,
    /// Those and the swap search, to take in a new regime soon.
    search,
};

/// The weighted points that a method works on, its clustering so far, and the passes that methods have in common. It
/// is the same for a table and for a stream's reservoir.
class Work : public detail::WorkMemory {
public:
    /// Keeps a reference to `config`.
    Work(const WorkMemory& memory, const Config& settings);

    const Config& config;
    Space space;
    Clustering clustering;
    /// For the swap search, which most methods start from.
    Workbench bench;
    Random random;
    /// For plain k-means on a table, which needs neither exact `costs` nor `squares`. The bench may share it.
    Tracker* tracker = nullptr;

    /// How many points there are, and how many of them the passes take. Any first few are a fair sample.
    std::uint32_t size = 0;
    std::uint32_t in_use = 0;
    /// How many clusters there are to be, and how many `warm_centres`.
    std::uint32_t wanted = 0;
    std::uint32_t warm_count = 0;
    /// One past the highest class.
    std::uint32_t class_count = 0;
    /// The weights have been divided by this, so that their mean is 1.
    double unit_weight = 1;
    /// The mean squared distance of the points from their mean.
    double spread = 0;

    Start start = Start::everything;
    std::uint32_t attempt = 0;
    std::uint32_t iteration = 0;
    double objective = 0;
    /// A radius is at least this, where the members' own distances say nothing.
    float least_radius = 0;
    /// For WCD-FC: those of the attempt and of the last result, and whether labels are held out.
    WcdConstants constants, chosen_constants;
    std::uint32_t is_validating = 0;
    std::uint32_t reference_count = 0;

    /// Unless it is empty, WCD-FC writes the strengths of each pass here, a row of the capacity for each point.
    std::span<float> kept_strengths;

    std::size_t channels() const { return values.width(); }
    PointSet point_set() const { return {points(), point_strata, strata, owners.first(in_use)}; }
    kernels::Rows points() const { return {values.data(), in_use, channels(), weights.data()}; }

    /// Takes the first `count` of `values`, in raw units, with their `weights` and `classes`, into a space of their
    /// own.
    void load(std::uint32_t count, std::span<const float> given_scales);

    /// k-means++, or with `is_uniform` by weight alone. Points of different classes are `class_cost` farther apart. It
    /// finds fewer than wanted if there are fewer distinct points, and leaves the `owners` and `costs` of its centres.
    void seed(bool is_uniform, float class_cost = 0);
    /// One of the first `count` points whose cost is not 0, with a chance by its weight and, unless `is_uniform`, its
    /// cost.
    std::optional<std::uint32_t> draw(bool is_uniform, std::uint32_t count);
    void set_centres(const Grid<float>& centres, std::uint32_t count);
    /// Also gives each point to the nearest by the plain distance, whatever the method's, unless a tracker will.
    void start_from(const Grid<float>& centres, std::uint32_t count);
    void take_searched() { start_from(bench.trial.centres, bench.trial.count()); }

    /// Sets `owners`, `costs`, the clusters' `masses` and `sums`, and the objective. Returns whether any owner changed.
    bool reassign();
    /// The same by the tracker, if there is one.
    bool follow();
    /// The parts of `reassign`, for a method with its own choice of owners.
    void clear_sums();
    bool take_owners(const kernels::Rows& tile, std::size_t first, const std::uint32_t* indices, const float* found);

    /// Moves each centre by its `sums` over its mass. Returns whether they have all but stopped.
    bool move_centres();
    /// Moves each centre without mass to a point of great cost.
    void revive_empty();

    /// Forgets what the last solver left, which must not show in a snapshot.
    void clear_progress();
    void transfer(Archive& archive);
    bool is_sound() const;
};

/// The attempts of a solver are numbered: from the warm centres, from the swap search, and then from seeds.
inline constexpr std::uint32_t warm_attempt = 0;
inline constexpr std::uint32_t searched_attempt = 1;
inline constexpr std::uint32_t first_seeded_attempt = 2;

/// How a solver is to run a method. It holds no state, which is all in the `Work`.
class Method {
public:
    /// Whether it starts from the swap search of k-means. If not, it starts warm, or else from its seeds.
    virtual bool starts_from_search() const { return true; }
    /// After a search: it may change the `search_weights`, and ask for another.
    virtual bool wants_another_search(Work& /*work*/, std::uint32_t /*searches*/) const { return false; }
    /// How many seeded attempts it needs besides, to be sure of a good result.
    virtual std::uint32_t seeded_attempts(const Work& /*work*/) const { return 0; }
    virtual void seed(Work& work) const { work.seed(false); }

    /// Once the centres and `owners` are set. An attempt `is_final` if its result will be kept.
    virtual void begin(Work& /*work*/, bool /*is_final*/) const {}
    /// One pass, which sets the objective. Returns whether it has converged.
    virtual bool iterate(Work& work) const = 0;
    /// Of a finished attempt; less is better.
    virtual double score(Work& work) const { return work.objective; }
    virtual void finish(Work& /*work*/) const {}

    /// In scans.
    virtual Budget cost_of_pass(const Work& work) const { return work.in_use; }

protected:
    ~Method() = default;
};

extern const Method &kmeans_method, &fuzzy_method, &noise_method, &gk_method, &som_method, &art_method,
    &supervised_method, &wcd_method;
/// These need real members, and allocate.
extern const Method &median_method, &medoid_method, &linkage_method, &geodesic_method;

}  // namespace ambit::batch
