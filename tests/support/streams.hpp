#pragma once

#include <random>
#include <vector>

#include "ambit/ambit.hpp"

namespace ambit::test {

using Point = std::vector<float>;

/// Samples that are made regime by regime, from a fixed seed.
class Stream {
public:
    explicit Stream(std::size_t channels, unsigned seed = 1) : channels_(channels), random_(seed) {}

    Stream& at(const Point& centre, std::size_t count, float sigma = 0.1F);
    Stream& exactly(const Point& point, std::size_t count = 1) { return at(point, count, 0); }
    /// Each centre in turn, for `count` samples each.
    Stream& regimes(const std::vector<Point>& centres, std::size_t count, float sigma = 0.1F);
    /// The centres by turns, `count` samples of each in all.
    Stream& mixed(const std::vector<Point>& centres, std::size_t count, float sigma = 0.1F);

    std::size_t size() const { return values.size() / channels_; }
    std::span<const float> operator[](std::size_t i) const {
        return std::span(values).subspan(i * channels_, channels_);
    }
    Samples samples() const { return Samples::packed(values, channels_); }

    std::vector<float> values;

private:
    std::size_t channels_;
    std::mt19937 random_;
};

/// Uniform in a cube, at least `gap` apart.
std::vector<Point> scattered(std::size_t count, std::size_t channels, float side, float gap, unsigned seed = 1);

Model make(const Config& config);
/// A model that has learned the stream and settled.
Model learned(const Config& config, const Stream& stream);
void learn(Model& model, const Stream& stream);

std::vector<ContextId> ids_of(const Model& model, const Stream& stream);
ContextId id_at(const Model& model, const Point& point);
/// The context to which a point is assigned.
Context context_at(const Model& model, const Point& point);
/// The first channel of each centroid, sorted.
std::vector<float> first_channels(const Model& model);
double total_weight(const Model& model);
/// Whether two labellings differ only in their names.
bool same_partition(const std::vector<ContextId>& a, const std::vector<ContextId>& b);
/// Whether each centre has a context of its own, within `tolerance` in every channel.
bool finds_all(const Model& model, const std::vector<Point>& centres, float tolerance);

struct EventLog final : Listener {
    std::vector<Event> events;
    void on_event(const Event& event) override { events.push_back(event); }
};

}  // namespace ambit::test
