#include "cli/plot/projection.hpp"

#include <Eigen/Core>
#include <cmath>

#include "cli/contrast.hpp"

namespace ambit::cli {

double Projection::operator()(std::span<const float> spot) const {
    double sum = 0;
    bool has_value = false;
    for (std::size_t c = 0; c < weights.size(); ++c) {
        if (weights[c] == 0 || std::isnan(spot[c])) continue;
        sum += (spot[c] - origin[c]) * weights[c];
        has_value = true;
    }
    return has_value || std::ranges::count(weights, 0.0) == std::ssize(weights) ? sum : std::nan("");
}

Projection onto_channel(const v1::Codebook& model, std::size_t channel) {
    const std::vector<double> zeros(model.scales_size());
    Projection projection{channel_names(model)[channel], zeros, zeros};
    projection.weights[channel] = 1;
    return projection;
}

std::array<Projection, 2> principal_components(const v1::Codebook& model, const Scene& scene) {
    const int channels = model.scales_size();
    std::vector<double> mean;
    for (const Spread& spread : spreads_of(model)) mean.push_back(spread.mean);
    std::vector<double> values;
    for (const auto& [id, cloud] : scene.clouds()) {
        if (id == no_context) continue;
        const double weight = std::sqrt(static_cast<double>(cloud.samples) / static_cast<double>(cloud.spots.size()));
        for (const Spot& spot : cloud.spots) {
            for (int c = 0; c < channels; ++c)
                values.push_back(std::isnan(spot[c]) ? 0 : weight * (spot[c] - mean[c]) * gain_of(model, c));
        }
    }
    Eigen::Map<Eigen::MatrixXd> spots(values.data(), channels, std::ssize(values) / channels);
    const double total = spots.squaredNorm();

    // Power iteration, since the covariance of thousands of channels would take minutes to factorise.
    std::array<Projection, 2> components;
    for (std::size_t number = 0; number < components.size(); ++number) {
        Eigen::VectorXd direction = Eigen::VectorXd::LinSpaced(channels, 1, 1000).array().sin();
        for (int step = 0; step < 100; ++step) direction = (spots * (spots.transpose() * direction)).normalized();
        Eigen::Index main = 0;
        direction.cwiseAbs().maxCoeff(&main);
        if (direction[main] < 0) direction = -direction;
        const Eigen::RowVectorXd scores = direction.transpose() * spots;
        spots.noalias() -= direction * scores;
        components[number] = {fmt::format("principal component {} ({} of the variance)", number + 1,
                                          percent(scores.squaredNorm() / total)),
                              mean,
                              {}};
        for (int c = 0; c < channels; ++c) components[number].weights.push_back(direction[c] * gain_of(model, c));
    }
    return components;
}

}  // namespace ambit::cli
