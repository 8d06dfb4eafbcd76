#include "batch/methods/graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include "ambit/config.hpp"

namespace ambit::batch {
namespace {

/// With fewer neighbours even one round cloud falls to pieces, and with more an edge soon leaps a gap.
constexpr std::uint32_t fewest_neighbours = 2;
constexpr std::uint32_t most_chosen_neighbours = 12;
/// For points that never fall into parts.
constexpr std::uint32_t usual_neighbours = 8;
/// A part of its own has this share of an even cluster's points, and the parts must cover this share of all.
constexpr double least_part = 0.1;
constexpr double least_coverage = 0.9;

struct Edge {
    float length;
    std::uint32_t from, to;

    bool operator<(const Edge& other) const { return length < other.length; }
};

/// Which points are connected.
class Parts {
public:
    explicit Parts(std::uint32_t size) : parents_(size), sizes_(size, 1) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    std::uint32_t root(std::uint32_t point) {
        while (parents_[point] != point) point = parents_[point] = parents_[parents_[point]];
        return point;
    }
    std::uint32_t size_at(std::uint32_t point) { return sizes_[root(point)]; }

    void join(const Edge& edge) {
        const std::uint32_t kept = root(edge.from);
        const std::uint32_t gone = root(edge.to);
        if (kept == gone) return;
        parents_[gone] = kept;
        sizes_[kept] += std::exchange(sizes_[gone], 0);
    }

    /// Whether there are so many parts of at least `least` points, and those hold nearly all.
    bool fall_into(std::uint32_t count, double least) const {
        std::uint32_t parts = 0;
        double covered = 0;
        for (const std::uint32_t size : sizes_) {
            parts += size >= least ? 1 : 0;
            covered += size >= least ? size : 0;
        }
        return parts >= count && covered >= least_coverage * static_cast<double>(sizes_.size());
    }

private:
    std::vector<std::uint32_t> parents_, sizes_;
};

/// For each point, the edges to its `count` nearest others in order.
std::vector<std::vector<Edge>> nearest_edges(std::span<const float> squares, std::uint32_t size, std::uint32_t count) {
    std::vector<std::vector<Edge>> nearest(size);
    std::vector<Edge> all;
    for (std::uint32_t from = 0; from < size; ++from) {
        all.clear();
        for (std::uint32_t to = 0; to < size; ++to) {
            if (to != from) all.push_back({std::sqrt(squares[std::size_t{from} * size + to]), from, to});
        }
        nearest[from].resize(count);
        std::partial_sort_copy(all.begin(), all.end(), nearest[from].begin(), nearest[from].end());
    }
    return nearest;
}

/// By Prim's method, shortest first.
std::vector<Edge> spanning_tree(std::span<const float> squares, std::uint32_t size) {
    std::vector<Edge> waiting;
    for (std::uint32_t to = 1; to < size; ++to) waiting.push_back({squares[to], 0, to});
    std::vector<Edge> tree;
    while (!waiting.empty()) {
        std::iter_swap(std::min_element(waiting.begin(), waiting.end()), waiting.end() - 1);
        const Edge taken = waiting.back();
        waiting.pop_back();
        tree.push_back({std::sqrt(taken.length), taken.from, taken.to});
        for (Edge& edge : waiting)
            edge = std::min(edge, {squares[std::size_t{taken.to} * size + edge.to], taken.to, edge.to});
    }
    std::sort(tree.begin(), tree.end());
    return tree;
}

/// By Dijkstra's method.
void find_paths(const std::vector<std::vector<Edge>>& edges, std::uint32_t start, std::span<float> lengths) {
    using Visit = std::pair<float, std::uint32_t>;
    std::priority_queue<Visit, std::vector<Visit>, std::greater<>> queue;
    std::ranges::fill(lengths, std::numeric_limits<float>::max());
    queue.emplace(lengths[start] = 0, start);
    while (!queue.empty()) {
        const auto [length, point] = queue.top();
        queue.pop();
        if (length > lengths[point]) continue;
        for (const Edge& edge : edges[point]) {
            if (length + edge.length < lengths[edge.to])
                queue.emplace(lengths[edge.to] = length + edge.length, edge.to);
        }
    }
}

}  // namespace

Graph::Graph(std::span<const float> squares, std::uint32_t size, std::uint32_t given_neighbours, std::uint32_t clusters)
    : neighbours(std::min(given_neighbours != 0 ? given_neighbours : usual_neighbours, size - 1)),
      paths(squares.size()) {
    const std::uint32_t most = std::min(std::max(given_neighbours, most_chosen_neighbours), size - 1);
    const auto nearest = nearest_edges(squares, size, most);
    const double least = std::max(3.0, least_part * size / clusters);
    Parts trial(size);
    for (std::uint32_t count = 1; count <= most && given_neighbours == 0; ++count) {
        for (const std::vector<Edge>& edges : nearest) trial.join(edges[count - 1]);
        if (count >= fewest_neighbours && trial.fall_into(clusters, least)) neighbours = count;
    }

    std::vector<std::vector<Edge>> edges(size);
    Parts parts(size);
    const auto add = [&](const Edge& edge) {
        parts.join(edge);
        if (std::ranges::count(edges[edge.from], edge.to, &Edge::to) != 0) return;
        edges[edge.from].push_back(edge);
        edges[edge.to].push_back({edge.length, edge.to, edge.from});
    };
    for (const std::vector<Edge>& own : nearest) std::for_each_n(own.begin(), neighbours, add);
    const std::vector<Edge> tree = spanning_tree(squares, size);
    const float detour = std::transform_reduce(tree.begin(), tree.end(), 0.0F, std::plus(),
                                               [](const Edge& edge) { return edge.length; });
    for (const Edge& edge : tree) {
        if (parts.root(edge.from) == parts.root(edge.to)) continue;
        const bool is_bridge = std::min(parts.size_at(edge.from), parts.size_at(edge.to)) >= least;
        add({edge.length + (is_bridge ? detour : 0), edge.from, edge.to});
    }
    for (std::uint32_t start = 0; start < size; ++start)
        find_paths(edges, start, std::span(paths).subspan(std::size_t{start} * size, size));
    neighbours = std::max<std::uint32_t>(neighbours, 1);
}

}  // namespace ambit::batch
