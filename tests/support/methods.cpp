#include "support/methods.hpp"

#include <map>

namespace ambit::test {

const std::vector<Config>& every_method() {
    static const std::vector<Config> all = [] {
        std::vector<Config> configs;
        for (const Algorithm algorithm : algorithms) {
            for (const Metric metric : metrics) {
                for (const Linkage linkage :
                     {Linkage::centre, Linkage::medoid, Linkage::nearest_member, Linkage::farthest_member}) {
                    Config config{.channels = metric.is_binary() ? 18U : 3U,
                                  .contexts = algorithm == art   ? 0U
                                              : algorithm == som ? 9U
                                                                 : 3U,
                                  .algorithm = algorithm,
                                  .metric = metric,
                                  .linkage = linkage};
                    if (algorithm.needs_labels()) config.fusion.emplace();
                    if (validate(config) == Status::ok) configs.push_back(config);
                }
            }
        }
        return configs;
    }();
    return all;
}

std::string name_of(const Config& config) {
    const auto number = [](auto kind) { return std::to_string(static_cast<int>(kind)); };
    return "algorithm " + number(config.algorithm.kind) + ", metric " + number(config.metric.kind) + ", linkage " +
           number(config.linkage);
}

Lessons groups_for(const Config& config, std::size_t count, unsigned seed) {
    constexpr std::array<std::string_view, 3> labels{"a", "b", "c"};
    Lessons lessons(config.channels, seed);
    for (std::size_t group = 0; group < labels.size(); ++group) {
        Point centre(config.channels);
        for (std::size_t c = 0; c < centre.size(); ++c) centre[c] = c % 3 == group ? 10 : 0;
        lessons.at(centre, count, labels.at(group), config.metric.is_binary() ? 2.2F : 0.3F);
    }
    for (float& value : lessons.stream.values)
        value = config.metric.is_binary() ? static_cast<float>(value > 5) : value;
    return lessons;
}

Samples samples_for(const Config& config, const Lessons& lessons) {
    return config.fusion ? lessons.samples() : lessons.stream.samples();
}

double purity(const Model& model, const Lessons& lessons) {
    const std::vector<ContextId> ids = ids_of(model, lessons.stream);
    std::map<ContextId, std::map<std::string_view, double>> counts;
    for (std::size_t i = 0; i < ids.size(); ++i) ++counts[ids[i]][lessons.labels[i]];
    double majorities = 0;
    for (const auto& [id, labels] : counts)
        majorities += std::ranges::max_element(labels, {}, [](const auto& entry) { return entry.second; })->second;
    return majorities / static_cast<double>(ids.size());
}

}  // namespace ambit::test
