// Geodesic fuzzy c-medoids, after Feil and Abonyi (2007): distances are shortest paths through near neighbours, so a
// cluster can have any shape. The graph has a limited number of members, and other points enter it through those.

#include "batch/methods/graph.hpp"
#include "batch/methods/members.hpp"

namespace ambit::batch {
namespace {

constexpr int attempts = 10;
constexpr int most_rounds = 100;

using Medoids = std::vector<std::uint32_t>;

class Search {
public:
    Search(Work& work, std::span<const float> paths, std::uint32_t size)
        : work_(work), size_(size), squares_(paths.size()) {
        std::ranges::transform(paths, squares_.begin(), [](float path) { return std::min(path * path, 1e30F); });
    }

    /// By k-means++.
    Medoids seeds() {
        Medoids medoids;
        std::fill_n(work_.costs.begin(), size_, 1e30F);
        while (medoids.size() < work_.wanted) {
            const std::optional<std::uint32_t> drawn = work_.draw(false, size_);
            if (!drawn) break;
            medoids.push_back(*drawn);
            for (std::uint32_t i = 0; i < size_; ++i) work_.costs[i] = std::min(work_.costs[i], row(*drawn)[i]);
        }
        return medoids;
    }

    /// Moves each medoid to the member of least weighted cost. Returns the objective before that.
    double improve(Medoids& medoids) {
        const std::size_t pitch = detail::in_whole_vectors(medoids.size());
        std::vector<float> strengths(size_ * pitch);
        double objective = 0;
        for (std::size_t first = 0; first < size_; first += kernels::tile_rows) {
            const std::size_t count = std::min<std::size_t>(kernels::tile_rows, size_ - first);
            for (std::size_t index = 0; index < medoids.size(); ++index)
                std::copy_n(row(medoids[index]) + first, count, &work_.columns[index * detail::column_pitch]);
            Lanes objectives;
            kernels::fuzzy_kernels.weigh(medoids.size(), count, work_.config.fuzziness, 1e-6F, work_.columns.data(),
                                         objectives.data());
            for (std::size_t i = first; i < first + count; ++i) {
                objective += double{work_.weights[i]} * objectives[i - first];
                for (std::size_t index = 0; index < medoids.size(); ++index)
                    strengths[i * pitch + index] =
                        work_.weights[i] * work_.columns[index * detail::column_pitch + i - first];
            }
        }
        std::vector<float> least(medoids.size(), kernels::infinity);
        std::vector<float> totals(pitch);
        for (std::uint32_t candidate = 0; candidate < size_; ++candidate) {
            kernels::combine_rows({strengths.data(), size_, pitch}, row(candidate), false, totals.data());
            for (std::size_t index = 0; index < medoids.size(); ++index) {
                medoids[index] = totals[index] < least[index] ? candidate : medoids[index];
                least[index] = std::min(least[index], totals[index]);
            }
        }
        return objective;
    }

private:
    const float* row(std::size_t member) const { return &squares_[member * size_]; }

    Work& work_;
    std::uint32_t size_;
    std::vector<float> squares_;
};

class Geodesic final : public Method {
    bool starts_from_search() const override { return false; }
    void seed(Work& /*work*/) const override {}

    bool iterate(Work& work) const override {
        const std::uint32_t size = std::min(work.in_use, work.config.member_capacity());
        const Graph graph(all_costs(work, size), size, work.config.neighbours, work.wanted);
        Search search(work, graph.paths, size);
        Medoids best;
        double least = std::numeric_limits<double>::infinity();
        for (int attempt = 0; attempt < attempts; ++attempt) {
            Medoids next = search.seeds();
            Medoids medoids;
            double objective = 0;
            for (int round = 0; round < most_rounds && next != medoids; ++round) {
                medoids = next;
                objective = search.improve(next);
            }
            if (objective < least || best.empty()) best = medoids;
            least = std::min(least, objective);
        }
        std::ranges::sort(best);
        best.erase(std::unique(best.begin(), best.end()), best.end());
        keep(work, graph, size, best);
        work.objective = least * work.in_use / size;
        return true;
    }

    static void keep(Work& work, const Graph& graph, std::uint32_t size, const Medoids& medoids) {
        Clustering& clustering = work.clustering;
        clustering.count = static_cast<std::uint32_t>(medoids.size());
        clustering.member_count = size;
        clustering.neighbours = graph.neighbours;
        std::ranges::copy(work.values.first(size), clustering.members.data());
        for (std::uint32_t index = 0; index < clustering.count; ++index) {
            std::ranges::copy(work.values[medoids[index]], clustering.centres[index].begin());
            for (std::size_t member = 0; member < size; ++member)
                clustering.paths[member][index] = graph.paths[member * size + medoids[index]];
        }
    }
};

constexpr Geodesic method;

}  // namespace

constinit const Method& geodesic_method = method;

}  // namespace ambit::batch
