#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ambit::batch {

/// The shortest paths between points, through edges to their nearest neighbours.
struct Graph {
    /// `squares` has the squared distance between every two of `size` points, row by row. Without `given_neighbours` it
    /// takes the most that leave `clusters` parts unconnected.
    Graph(std::span<const float> squares, std::uint32_t size, std::uint32_t given_neighbours, std::uint32_t clusters);

    std::uint32_t neighbours;
    /// Row by row. Parts that no neighbours connect are joined where they come closest, by an edge that counts as
    /// longer than any path within a part.
    std::vector<float> paths;
};

}  // namespace ambit::batch
