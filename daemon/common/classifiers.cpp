#include "common/classifiers.hpp"

#include <fmt/core.h>

#include <set>

#include "ambit/snapshot.hpp"

namespace ambit {

std::string objection_to_config(const Config& config, std::size_t most_bytes) {
    if (const Status status = validate(config); status != Status::ok) return describe(status);
    const std::size_t bytes = required_bytes(config);
    if (bytes <= most_bytes) return {};
    return fmt::format("a model of {} channels{} needs {} MiB, which is more than --max-memory", config.channels,
                       config.fusion ? " with these classifiers" : "", (bytes >> 20U) + 1);
}

std::string widen(Model& model, const FusionConfig& fusion, std::size_t most_bytes) {
    Config config = model.config();
    config.fusion = fusion;
    if (std::string objection = objection_to_config(config, most_bytes); !objection.empty()) return objection;
    Result<Model> wider = load(save(model), fusion);
    if (!wider) return describe(wider.error());
    model = *std::move(wider);
    return {};
}

FusionConfig with_room(FusionConfig config, std::span<const ScoreColumn> known, std::span<const ScoreColumn> more) {
    std::set<ScoreColumn> all(known.begin(), known.end());
    all.insert(more.begin(), more.end());
    std::set<std::string_view> experts;
    for (const ScoreColumn& column : all) experts.insert(column.expert);
    config.scores = std::max(config.score_capacity(), static_cast<std::uint32_t>(all.size()));
    config.experts = std::max(config.experts, static_cast<std::uint32_t>(experts.size()));
    config.classes = class_limit;
    return config;
}

std::string make_room(Model& model, std::span<const ScoreColumn> columns, std::size_t most_bytes) {
    const std::optional<FusionConfig> present = model.config().fusion;
    Status status =
        present && present->classes == class_limit ? model.fusion()->enrol(columns) : Status::no_room_for_scores;
    if (status == Status::no_room_for_scores) {
        const FusionConfig wanted =
            with_room(present.value_or(default_fusion),
                      present ? model.fusion()->score_columns() : std::span<ScoreColumn>(), columns);
        if (wanted == present) return describe(status);
        if (std::string objection = widen(model, wanted, most_bytes); !objection.empty()) return objection;
        status = model.fusion()->enrol(columns);
    }
    return status == Status::ok ? "" : describe(status);
}

}  // namespace ambit
