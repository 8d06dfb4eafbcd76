#include "common/codebook_message.hpp"

#include "ambit/codebook_copy.hpp"
#include "client/wire.hpp"
#include "common/method_names.hpp"

namespace ambit {
namespace {

void describe_classifiers(const Fusion& fusion, v1::Codebook& message) {
    message.set_labels(fusion.label_tally().learned);
    for (Class index = 0; index < fusion.class_count(); ++index)
        message.add_classes(std::string(fusion.label_of(index)));
    wire::append(fusion.score_columns(), *message.mutable_score_columns());
    for (v1::Context& context : *message.mutable_contexts()) {
        context.set_best_expert(std::string(fusion.best_expert(context.slot())));
        for (const ScoreColumn& column : fusion.score_columns()) {
            if (!context.experts().empty() && context.experts().rbegin()->name() == column.expert) continue;
            const ExpertRecord record = fusion.record_of(column.expert, context.slot());
            v1::ExpertRecord& entry = *context.add_experts();
            entry.set_name(std::string(column.expert));
            entry.set_labels(record.labels);
            entry.set_error(record.error);
        }
    }
}

void describe_signal(const NamedModel& named, v1::Codebook& message) {
    const SignalConfig& signal = *named.model.config().signal;
    const Baseline& baseline = *named.model.baseline();
    message.set_fingerprint(named.model.codebook().fingerprint());
    message.set_is_frozen(named.model.is_frozen());
    message.set_is_commissioned(baseline.is_commissioned());
    message.set_dwell(signal.dwell);
    message.set_sensitivity(signal.sensitivity);
    for (v1::Context& context : *message.mutable_contexts()) {
        context.set_is_alarming(baseline.is_alarming(context.id()));
        if (named.context_names.contains(context.id())) context.set_name(named.context_names.at(context.id()));
    }
    if (signal.window.length == 0) return;
    message.mutable_window()->set_length(signal.window.length);
    message.mutable_window()->set_hop(signal.window.step());
    message.mutable_window()->set_features(signal.window.features);
    message.mutable_window()->set_bands(signal.window.bands);
}

}  // namespace

v1::Codebook codebook_message(const NamedModel& named) {
    const Codebook codebook = named.model.codebook();
    const Config& config = named.model.config();
    v1::Codebook message;
    message.set_version(codebook.version());
    message.set_samples(named.model.tally().accepted);
    message.set_outliers(named.model.tally().outliers);
    message.set_fuzziness(config.algorithm.is_fuzzy() ? config.fuzziness : 0);
    message.set_algorithm(name_of(config.algorithm));
    message.set_metric(name_of(config.metric));
    message.set_linkage(name_of(config.linkage));
    message.set_grid_columns(config.algorithm == som ? config.map_columns() : 0);
    const std::vector<std::byte> geometry = geometry_of(codebook);
    message.set_geometry(geometry.data(), geometry.size());
    for (std::string& name : named.inputs()) message.add_channel_names(std::move(name));
    message.mutable_scales()->Add(codebook.scales().begin(), codebook.scales().end());
    for (const Context& context : codebook.contexts()) {
        v1::Context& entry = *message.add_contexts();
        entry.set_id(context.id);
        entry.set_slot(context.slot);
        entry.set_node(context.node);
        entry.set_weight(context.weight);
        entry.set_radius(context.radius);
        entry.set_outlier_distance(context.outlier_distance);
        entry.mutable_centroid()->Add(context.centroid.begin(), context.centroid.end());
    }
    describe_signal(named, message);
    if (const Fusion* fusion = named.model.fusion()) describe_classifiers(*fusion, message);
    message.set_error_trained(config.fusion && config.fusion->error_trained);
    return message;
}

}  // namespace ambit
