#include "ambit/indices.hpp"

#include <map>
#include <numeric>

#include "batch/random.hpp"
#include "stream/geometry.hpp"
#include "stream/model_access.hpp"

namespace ambit {
namespace {

using stream::Assigner;

constexpr std::size_t silhouette_samples = 10000;

/// The samples that a model assigns, and its centroids, in the coordinates in which it measures.
struct Placed {
    Placed(const Assigner& codebook, const Samples& table)
        : channels(table.channels), count(codebook.contexts().size()) {
        std::vector<std::uint32_t> index_of_slot(codebook.config().capacity());
        for (std::uint32_t index = 0; index < count; ++index) {
            index_of_slot[codebook.contexts()[index].slot] = index;
            std::vector<float> centroid(codebook.contexts()[index].centroid.begin(),
                                        codebook.contexts()[index].centroid.end());
            place(codebook, centroid);
            centres.insert(centres.end(), centroid.begin(), centroid.end());
        }
        std::vector<Slot> slots(table.count);
        codebook.assign(table, {.slots = slots}, 0);
        values.reserve(table.count * channels);
        std::vector<float> row(channels);
        for (std::size_t i = 0; i < table.count; ++i) {
            if (slots[i] == no_slot || !stream::has_weight(table.weight(i))) continue;
            table.copy_row(i, row.data());
            place(codebook, row);
            values.insert(values.end(), row.begin(), row.end());
            weights.push_back(table.weight(i));
            owners.push_back(index_of_slot[slots[i]]);
            rows.push_back(i);
        }
    }

    static void place(const Assigner& codebook, std::span<float> row) {
        codebook.prepare(row);
        codebook.complete(row);
        if (codebook.geometry() != nullptr) codebook.geometry()->space.apply(row.data(), row.data());
        for (std::size_t c = 0; c < row.size() && codebook.geometry() == nullptr; ++c)
            row[c] = codebook.table().scaled(row[c], c);
    }

    std::size_t size() const { return rows.size(); }
    std::span<const float> point(std::size_t i) const { return std::span(values).subspan(i * channels, channels); }
    std::span<const float> centre(std::size_t index) const {
        return std::span(centres).subspan(index * channels, channels);
    }

    std::size_t channels, count;
    std::vector<float> values, weights, centres;
    std::vector<std::uint32_t> owners;
    /// In the table.
    std::vector<std::size_t> rows;
};

template <class A, class B>
double squared_distance(const A& a, const B& b) {
    const auto square = [](double x, double y) { return (x - y) * (x - y); };
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(), square);
}

/// Davies-Bouldin and Calinski-Harabasz, which go by the clusters' means.
void add_scatter_indices(const Placed& placed, Indices& indices) {
    std::vector<std::vector<double>> means(placed.count, std::vector<double>(placed.channels));
    std::vector<double> overall(placed.channels), masses(placed.count), reaches(placed.count);
    const double total = std::reduce(placed.weights.begin(), placed.weights.end(), 0.0);
    for (std::size_t i = 0; i < placed.size(); ++i) masses[placed.owners[i]] += placed.weights[i];
    for (std::size_t i = 0; i < placed.size(); ++i) {
        const double share = placed.weights[i] / masses[placed.owners[i]];
        for (std::size_t c = 0; c < placed.channels; ++c) means[placed.owners[i]][c] += share * placed.point(i)[c];
    }
    double within = 0;
    for (std::size_t i = 0; i < placed.size(); ++i) {
        const double squared = squared_distance(placed.point(i), means[placed.owners[i]]);
        within += placed.weights[i] * squared;
        reaches[placed.owners[i]] += placed.weights[i] * std::sqrt(squared) / masses[placed.owners[i]];
    }
    for (std::size_t a = 0; a < placed.count; ++a) {
        for (std::size_t c = 0; c < placed.channels; ++c) overall[c] += masses[a] / total * means[a][c];
    }
    double used = 0;
    double between = 0;
    double likeness = 0;
    for (std::size_t a = 0; a < placed.count; ++a) {
        if (masses[a] == 0) continue;
        ++used;
        between += masses[a] * squared_distance(means[a], overall);
        double worst = 0;
        for (std::size_t b = 0; b < placed.count; ++b) {
            const double apart = std::sqrt(squared_distance(means[a], means[b]));
            if (masses[b] > 0 && apart > 0) worst = std::max(worst, (reaches[a] + reaches[b]) / apart);
        }
        likeness += worst;
    }
    if (used < 2) return;
    indices.davies_bouldin = likeness / used;
    if (within > 0)
        indices.calinski_harabasz = between / (used - 1) * (static_cast<double>(placed.size()) - used) / within;
}

std::optional<double> silhouette_of(const Placed& placed, Metric metric) {
    std::vector<std::size_t> chosen(placed.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    batch::Random random{1};
    const std::size_t count = std::min(chosen.size(), silhouette_samples);
    for (std::size_t i = 0; i < count && count < chosen.size(); ++i)
        std::swap(chosen[i], chosen[i + random.below(chosen.size() - i)]);
    chosen.resize(count);
    std::vector<float> values;
    std::vector<double> masses(placed.count);
    for (const std::size_t i : chosen) {
        values.insert(values.end(), placed.point(i).begin(), placed.point(i).end());
        masses[placed.owners[i]] += placed.weights[i];
    }
    if (std::ranges::count(masses, 0.0) + 2 > std::ssize(masses)) return std::nullopt;

    double sum = 0;
    std::vector<std::array<double, kernels::tile_rows>> totals(placed.count);
    batch::Tile::cut({values.data(), count, placed.channels}, placed.channels,
                     [&](const kernels::Rows& rows, std::size_t first) {
                         const batch::Tile tile(rows, placed.channels, metric);
                         std::ranges::fill(totals, decltype(totals)::value_type{});
                         for (std::size_t other = 0; other < count; ++other) {
                             batch::Lanes distances;
                             tile.measure_distances(&values[other * placed.channels], distances.data());
                             const double weight = placed.weights[chosen[other]];
                             double* total = totals[placed.owners[chosen[other]]].data();
                             for (std::size_t row = 0; row < rows.count; ++row) total[row] += weight * distances[row];
                         }
                         for (std::size_t row = 0; row < rows.count; ++row) {
                             const std::uint32_t owner = placed.owners[chosen[first + row]];
                             const double weight = placed.weights[chosen[first + row]];
                             double nearest = std::numeric_limits<double>::infinity();
                             for (std::size_t index = 0; index < placed.count; ++index) {
                                 if (index != owner && masses[index] > 0)
                                     nearest = std::min(nearest, totals[index][row] / masses[index]);
                             }
                             const double own = totals[owner][row] / (masses[owner] - weight);
                             if (masses[owner] > weight && std::max(own, nearest) > 0)
                                 sum += weight * (nearest - own) / std::max(own, nearest);
                         }
                     });
    return sum / std::reduce(masses.begin(), masses.end());
}

/// Also the squared error, Xie-Beni and the partition coefficient.
void add_centroid_indices(const Placed& placed, const Assigner& codebook, const Samples& table, Indices& indices) {
    const Config& config = codebook.config();
    std::vector<float> row(placed.channels), memberships(config.capacity());
    double compactness = 0;
    double crispness = 0;
    double total = 0;
    for (std::size_t i = 0; i < placed.size(); ++i) {
        total += placed.weights[i];
        indices.squared_error += placed.weights[i] * squared_distance(placed.point(i), placed.centre(placed.owners[i]));
        if (!config.algorithm.is_fuzzy()) continue;
        table.copy_row(placed.rows[i], row.data());
        codebook.write_memberships(row.data(), codebook.contexts()[placed.owners[i]].slot, memberships);
        for (std::size_t index = 0; index < placed.count; ++index) {
            const float membership = memberships[codebook.contexts()[index].slot];
            if (membership < 1e-7F) continue;
            crispness += double{placed.weights[i]} * membership * membership;
            compactness += placed.weights[i] * std::pow(membership, config.fuzziness) *
                           squared_distance(placed.point(i), placed.centre(index));
        }
    }
    indices.partition_coefficient = config.algorithm.is_fuzzy() ? crispness / total : 1;
    double closest = std::numeric_limits<double>::infinity();
    for (std::size_t a = 0; a < placed.count; ++a) {
        for (std::size_t b = 0; b < a; ++b)
            closest = std::min(closest, squared_distance(placed.centre(a), placed.centre(b)));
    }
    if (closest > 0 && placed.count > 1)
        indices.xie_beni = (config.algorithm.is_fuzzy() ? compactness : indices.squared_error) / (total * closest);
}

void add_label_indices(const Placed& placed, const Samples& table, Indices& indices) {
    std::map<std::pair<std::string_view, std::uint32_t>, double> cells;
    for (std::size_t i = 0; i < placed.size() && !table.labels.empty(); ++i) {
        if (!table.labels[placed.rows[i]].empty()) ++cells[{table.labels[placed.rows[i]], placed.owners[i]}];
    }
    std::map<std::string_view, double> classes;
    std::map<std::uint32_t, double> clusters;
    double total = 0;
    for (const auto& [key, count] : cells) {
        classes[key.first] += count;
        clusters[key.second] += count;
        total += count;
    }
    if (total < 2) return;
    const auto sum_of = [](const auto& counts, auto term) {
        return std::transform_reduce(counts.begin(), counts.end(), 0.0, std::plus(),
                                     [&](const auto& entry) { return term(entry.second); });
    };
    const auto pairs = [](double count) { return count * (count - 1) / 2; };
    const double expected = sum_of(classes, pairs) * sum_of(clusters, pairs) / pairs(total);
    const double most = (sum_of(classes, pairs) + sum_of(clusters, pairs)) / 2;
    indices.adjusted_rand = most != expected ? (sum_of(cells, pairs) - expected) / (most - expected) : 1;

    const auto surprise = [&](double count) { return -count / total * std::log(count / total); };
    const double entropies = sum_of(classes, surprise) + sum_of(clusters, surprise);
    indices.mutual_information = std::max(0.0, entropies - sum_of(cells, surprise));
    indices.normalised_mutual_information = entropies > 0 ? 2 * *indices.mutual_information / entropies : 1;
}

void add_map_indices(const Placed& placed, const Assigner& codebook, Indices& indices) {
    const auto columns = static_cast<int>(codebook.config().map_columns());
    const auto steps_between = [&](std::size_t a, std::size_t b) {
        const auto from = static_cast<int>(codebook.contexts()[a].node);
        const auto to = static_cast<int>(codebook.contexts()[b].node);
        return std::pair(std::abs(from / columns - to / columns), std::abs(from % columns - to % columns));
    };
    const batch::Clustering& clustering = codebook.geometry()->clustering;
    double distances = 0;
    double torn = 0;
    for (std::size_t i = 0; i < placed.size(); ++i) {
        std::array<kernels::Match, 2> nearest{};
        if (kernels::nearest_few(clustering.table(), placed.point(i).data(), nearest) < 2) nearest[1] = nearest[0];
        distances += double{placed.weights[i]} * batch::distance_of(codebook.config().metric, nearest[0].distance);
        const auto [down, across] = steps_between(nearest[0].index, nearest[1].index);
        torn += std::max(down, across) > 1 ? placed.weights[i] : 0;
    }
    const double total = std::reduce(placed.weights.begin(), placed.weights.end(), 0.0);
    indices.quantisation_error = distances / total;
    indices.topographic_error = torn / total;

    indices.u_matrix.resize(placed.count);
    for (std::size_t a = 0; a < placed.count; ++a) {
        float& mean = indices.u_matrix[codebook.contexts()[a].node];
        float sides = 0;
        for (std::size_t b = 0; b < placed.count; ++b) {
            if (const auto [down, across] = steps_between(a, b); down + across != 1) continue;
            const auto cost = static_cast<float>(squared_distance(placed.centre(a), placed.centre(b)));
            mean += (batch::distance_of(codebook.config().metric, cost) - mean) / ++sides;
        }
    }
}

}  // namespace

Result<Indices> indices_of(const Model& model, const Samples& table) {
    const Assigner& codebook = ModelAccess::learner(model).codebook();
    if (!codebook.fits(table, {})) return Status::wrong_shape;
    if (codebook.contexts().empty()) return Status::not_ready;
    const Placed placed(codebook, table);
    if (placed.size() == 0) return Status::not_ready;
    Indices indices;
    if (table.channels <= input_limit) indices.silhouette = silhouette_of(placed, model.config().metric);
    add_centroid_indices(placed, codebook, table, indices);
    add_scatter_indices(placed, indices);
    add_label_indices(placed, table, indices);
    if (model.config().algorithm == som) add_map_indices(placed, codebook, indices);
    return indices;
}

}  // namespace ambit
