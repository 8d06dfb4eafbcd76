#include "common/codebook_message.hpp"

namespace ambit {

v1::Codebook codebook_message(const NamedModel& named) {
    const Codebook codebook = named.model.codebook();
    const Config& config = named.model.config();
    v1::Codebook message;
    message.set_version(codebook.version());
    message.set_samples(named.model.tally().accepted);
    message.set_outliers(named.model.tally().outliers);
    message.set_fuzziness(config.algorithm == fuzzy ? config.fuzziness : 0);
    message.mutable_channel_names()->Add(named.channels.begin(), named.channels.end());
    message.mutable_scales()->Add(codebook.scales().begin(), codebook.scales().end());
    for (const Context& context : codebook.contexts()) {
        v1::Context& entry = *message.add_contexts();
        entry.set_id(context.id);
        entry.set_slot(context.slot);
        entry.set_weight(context.weight);
        entry.set_radius(context.radius);
        entry.set_outlier_distance(context.outlier_distance);
        entry.mutable_centroid()->Add(context.centroid.begin(), context.centroid.end());
    }
    return message;
}

}  // namespace ambit
