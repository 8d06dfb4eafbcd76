#include "support/streams.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <stdexcept>

namespace ambit::test {
namespace {

template <class T>
T checked(Result<T> result) {
    if (!result) throw std::runtime_error(describe(result.error()));
    return *std::move(result);
}

}  // namespace

Stream& Stream::at(const Point& centre, std::size_t count, float sigma) {
    std::normal_distribution<float> normal;
    for (std::size_t i = 0; i < count; ++i) {
        for (const float value : centre) values.push_back(sigma != 0 ? value + sigma * normal(random_) : value);
    }
    return *this;
}

Stream& Stream::regimes(const std::vector<Point>& centres, std::size_t count, float sigma) {
    for (const Point& centre : centres) at(centre, count, sigma);
    return *this;
}

Stream& Stream::mixed(const std::vector<Point>& centres, std::size_t count, float sigma) {
    for (std::size_t i = 0; i < count; ++i) regimes(centres, 1, sigma);
    return *this;
}

std::vector<Point> scattered(std::size_t count, std::size_t channels, float side, float gap, unsigned seed) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<float> uniform(-side / 2, side / 2);
    std::vector<Point> points;
    while (points.size() < count) {
        Point point(channels);
        for (float& value : point) value = uniform(random);
        const auto is_far = [&](const Point& other) {
            const auto square = [](float a, float b) { return (a - b) * (a - b); };
            return std::transform_reduce(point.begin(), point.end(), other.begin(), 0.0F, std::plus(), square) >=
                   gap * gap;
        };
        if (std::ranges::all_of(points, is_far)) points.push_back(point);
    }
    return points;
}

Model make(const Config& config) { return checked(Model::create(config)); }

void learn(Model& model, const Stream& stream) { checked(model.learn(stream.samples())); }

Model learned(const Config& config, const Stream& stream) {
    Model model = make(config);
    learn(model, stream);
    model.settle();
    if (!model.invariants_hold()) throw std::runtime_error("the model's invariants do not hold");
    return model;
}

std::vector<ContextId> ids_of(const Model& model, const Stream& stream) {
    std::vector<ContextId> ids(stream.size());
    checked(model.assign(stream.samples(), {.ids = ids}));
    return ids;
}

ContextId id_at(const Model& model, const Point& point) { return checked(model.assign(point)).id; }

Context context_at(const Model& model, const Point& point) {
    const std::span<const Context> contexts = model.codebook().contexts();
    return *std::ranges::find(contexts, id_at(model, point), &Context::id);
}

std::vector<float> first_channels(const Model& model) {
    std::vector<float> values;
    for (const Context& context : model.codebook().contexts()) values.push_back(context.centroid[0]);
    std::ranges::sort(values);
    return values;
}

double total_weight(const Model& model) {
    double total = 0;
    for (const Context& context : model.codebook().contexts()) total += context.weight;
    return total;
}

bool same_partition(const std::vector<ContextId>& a, const std::vector<ContextId>& b) {
    std::map<ContextId, ContextId> forth;
    std::map<ContextId, ContextId> back;
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (forth.try_emplace(a[i], b[i]).first->second != b[i]) return false;
        if (back.try_emplace(b[i], a[i]).first->second != a[i]) return false;
    }
    return true;
}

bool finds_all(const Model& model, const std::vector<Point>& centres, float tolerance) {
    std::set<ContextId> ids;
    for (const Point& centre : centres) {
        const Context context = context_at(model, centre);
        const auto is_near = [&](float a, float b) { return std::abs(a - b) <= tolerance; };
        if (!std::ranges::equal(context.centroid, centre, is_near) || !ids.insert(context.id).second) return false;
    }
    return true;
}

}  // namespace ambit::test
