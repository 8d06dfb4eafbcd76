#include "cli/contrast.hpp"

#include <cmath>

#include "cli/printing.hpp"

namespace ambit::cli {
namespace {

/// A smaller contrast is neither high nor low among the centroids.
constexpr double telling_deviations = 0.7;

double value_of(const v1::Codebook& model, int context, int channel) {
    return channel < model.contexts(context).centroid_size() ? model.contexts(context).centroid(channel) : 0;
}

}  // namespace

std::vector<double> shares_of(const v1::Codebook& model) {
    double total = 0;
    for (const v1::Context& context : model.contexts()) total += context.weight();
    std::vector<double> shares;
    for (const v1::Context& context : model.contexts()) shares.push_back(total > 0 ? context.weight() / total : 0);
    return shares;
}

std::vector<Spread> spreads_of(const v1::Codebook& model) {
    const std::vector<double> shares = shares_of(model);
    std::vector<Spread> spreads(model.scales_size());
    for (int c = 0; c < model.scales_size(); ++c) {
        double variance = 0;
        for (int i = 0; i < model.contexts_size(); ++i) spreads[c].mean += shares[i] * value_of(model, i, c);
        for (int i = 0; i < model.contexts_size(); ++i)
            variance += shares[i] * std::pow(value_of(model, i, c) - spreads[c].mean, 2);
        spreads[c].deviation = std::sqrt(variance) * gain_of(model, c);
    }
    return spreads;
}

Names distinctions_of(const v1::Codebook& model) {
    constexpr std::size_t most = 3;
    const Names names = channel_names(model);
    const std::vector<double> shares = shares_of(model);
    const std::vector<Spread> spreads = spreads_of(model);
    Names distinctions;
    for (int i = 0; i < model.contexts_size(); ++i) {
        // How far the centroid lies above the mean of all others, in scales, and in which channel.
        std::vector<std::pair<double, int>> contrasts;
        for (int c = 0; c < model.scales_size() && shares[i] < 1; ++c) {
            const double contrast = (value_of(model, i, c) - spreads[c].mean) / (1 - shares[i]) * gain_of(model, c);
            if (std::abs(contrast) > telling_deviations * spreads[c].deviation) contrasts.emplace_back(contrast, c);
        }
        std::ranges::stable_sort(contrasts, {}, [](const auto& each) { return -std::abs(each.first); });
        std::string text;
        for (const auto& [contrast, c] : std::span(contrasts).first(std::min(contrasts.size(), most))) {
            if (2 * std::abs(contrast) <= std::abs(contrasts[0].first)) break;
            text +=
                fmt::format("{}{} {}", text.empty() ? "" : ", ", contrast > 0 ? "high" : "low", printable(names.at(c)));
        }
        distinctions.push_back(text.empty() && model.contexts_size() > 1 ? "lies between the others" : text);
    }
    return distinctions;
}

}  // namespace ambit::cli
