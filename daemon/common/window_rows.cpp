#include "common/window_rows.hpp"

namespace ambit {

Names feature_names(const Names& channels, const WindowConfig& window) {
    Names names;
    for (const std::string& channel : channels) {
        for (std::size_t bit = 0; 1U << bit < feature::bands; ++bit) {
            if (window.has(1U << bit)) names.push_back(fmt::format("{}.{}", channel, feature_words[bit]));
        }
        for (std::uint32_t band = 1; window.has(feature::bands) && band <= window.bands; ++band)
            names.push_back(fmt::format("{}.band{}", channel, band));
    }
    return names;
}

Names channels_behind(const Names& features, const WindowConfig& window) {
    Names channels;
    for (std::size_t i = 0; window.length != 0 && i < features.size(); i += window.features_per_channel())
        channels.push_back(features[i].substr(0, features[i].rfind('.')));
    return feature_names(channels, window) == features ? channels : Names();
}

WindowRows::Progress WindowRows::take(Windows& windows, const Samples& samples, std::uint64_t index, std::size_t most) {
    score_columns_ = samples.score_columns;
    Progress progress;
    while (progress.samples < samples.count && count() < most && !progress.has_rejected) {
        const std::size_t i = progress.samples++;
        const Result<std::span<const float>> features =
            windows.push({samples.values + i * samples.stride, samples.channels});
        progress.has_rejected = !features;
        if (!features || features->empty()) continue;
        const Samples last = samples.slice(i, 1);
        const auto append = [](auto& column, auto more) { column.insert(column.end(), more.begin(), more.end()); };
        indices_.push_back(index + i);
        append(values_, *features);
        append(weights_, last.weights);
        append(times_, last.times);
        append(scores_, last.scores);
        if (!last.labels.empty()) labels_.emplace_back(last.labels[0]);
    }
    return progress;
}

Samples WindowRows::rows() {
    label_views_.assign(labels_.begin(), labels_.end());
    return Samples::packed(values_, values_.size() / count())
        .weighted(weights_)
        .timed(times_)
        .labelled(label_views_)
        .scored(score_columns_, scores_);
}

void WindowRows::clear() {
    const auto clear_each = [](auto&... columns) { (columns.clear(), ...); };
    clear_each(indices_, values_, weights_, scores_, times_, labels_);
}

}  // namespace ambit
