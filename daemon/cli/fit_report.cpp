#include "cli/fit_report.hpp"

#include <fmt/format.h>

namespace ambit::cli {
namespace {

std::string short_text(const Json& value) {
    return value.is_number_float() ? fmt::format("{:.6g}", value.get<double>()) : value.dump();
}

}  // namespace

Json figures_of(const Fitted& fitted, const Indices& indices) {
    Json json{{"objective", fitted.objective}, {"iterations", fitted.iterations}, {"converged", fitted.has_converged}};
    if (fitted.model.config().algorithm == wcd) {
        const WcdConstants& used = fitted.wcd;
        json["wcd"] = {{"alpha", number(used.alpha)},
                       {"beta", number(used.beta)},
                       {"s1", number(used.s1)},
                       {"s2", number(used.s2)}};
    }
    const std::pair<const char*, std::optional<double>> named[] = {
        {"squared_error", indices.squared_error},
        {"silhouette", indices.silhouette},
        {"davies_bouldin", indices.davies_bouldin},
        {"calinski_harabasz", indices.calinski_harabasz},
        {"xie_beni", indices.xie_beni},
        {"partition_coefficient", indices.partition_coefficient},
        {"adjusted_rand", indices.adjusted_rand},
        {"mutual_information", indices.mutual_information},
        {"normalised_mutual_information", indices.normalised_mutual_information},
        {"quantisation_error", indices.quantisation_error},
        {"topographic_error", indices.topographic_error}};
    for (const auto& [name, value] : named) {
        if (value) json["indices"][name] = *value;
    }
    for (const float height : indices.u_matrix) json["u_matrix"].push_back(number(height));
    return json;
}

Json memberships_json(std::span<const float> memberships, const Codebook& codebook) {
    Json rows = Json::array();
    for (std::size_t first = 0; first < memberships.size(); first += codebook.capacity()) {
        Json& row = rows.emplace_back();
        for (const Context& context : codebook.contexts()) row.push_back(number(memberships[first + context.slot]));
    }
    return rows;
}

std::string figures_text(const Json& figures, std::uint32_t map_columns) {
    std::vector<Names> rows{
        {"objective", short_text(figures["objective"])},
        {"iterations", figures["iterations"].dump() + (figures["converged"] ? "" : ", not converged")}};
    for (const char* group : {"wcd", "indices"}) {
        const Json values = figures.value(group, Json::object());
        for (const auto& [name, value] : values.items()) rows.push_back({name, short_text(value)});
    }
    if (!figures.contains("u_matrix")) return aligned(rows);
    std::vector<Names> map;
    for (const Json& height : figures["u_matrix"]) {
        if (map.empty() || map.back().size() == map_columns) map.emplace_back();
        map.back().push_back(fmt::format("{:.3g}", height.get<double>()));
    }
    return fmt::format("{}\n\nU-matrix:{}", aligned(rows), aligned(map));
}

std::string comparison_text(const Json& comparison) {
    Names columns;
    for (const auto& [name, value] : comparison.back()["indices"].items()) columns.push_back(name);
    std::vector<Names> rows{{"k", "objective"}};
    rows[0].insert(rows[0].end(), columns.begin(), columns.end());
    for (const Json& fit : comparison) {
        Names& row = rows.emplace_back(Names{fit["k"].dump(), short_text(fit["objective"])});
        for (const std::string& name : columns)
            row.push_back(fit["indices"].contains(name) ? short_text(fit["indices"][name]) : "-");
    }
    return aligned(rows).substr(1);
}

std::string path_csv(const Fitted& fitted, const Names& channels) {
    std::string text = "iteration,centre";
    for (const std::string& name : channels) text += ',' + csv_cell(name);
    for (std::size_t iteration = 0; iteration < fitted.path.size(); ++iteration) {
        const std::span<const float> centres = fitted.path[iteration];
        for (std::size_t centre = 0; centre < centres.size() / channels.size(); ++centre)
            text += fmt::format("\n{},{},{}", iteration, centre,
                                fmt::join(centres.subspan(centre * channels.size(), channels.size()), ","));
    }
    return text + '\n';
}

}  // namespace ambit::cli
