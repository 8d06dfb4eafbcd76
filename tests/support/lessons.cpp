#include "support/lessons.hpp"

#include "support/testing.hpp"

namespace ambit::test {

Lessons& Lessons::at(const Point& centre, std::size_t count, std::string_view label, float sigma) {
    stream.at(centre, count, sigma);
    labels.insert(labels.end(), count, label);
    return *this;
}

Lessons crossed(std::size_t count, unsigned seed) {
    Lessons lessons(2, seed);
    for (std::size_t i = 0; i < count; ++i) {
        const bool is_west = i % 2 == 0;
        lessons.stream.at({is_west ? -10.0F : 10.0F, 0}, 1, 1);
        lessons.labels.emplace_back((lessons.stream[i][1] > 0) == is_west ? "good" : "bad");
    }
    return lessons;
}

void add_expert(Lessons& lessons, std::string_view name, const std::function<double(std::span<const float>)>& rate) {
    const std::size_t before = lessons.columns.size();
    std::mt19937 random(static_cast<unsigned>(before + lessons.labels.size()));
    Point scores;
    for (std::size_t i = 0; i < lessons.labels.size(); ++i) {
        scores.insert(scores.end(), lessons.scores.begin() + i * before, lessons.scores.begin() + (i + 1) * before);
        const bool says_good =
            (lessons.labels[i] == "good") == std::bernoulli_distribution(rate(lessons.stream[i]))(random);
        scores.insert(scores.end(), {says_good ? 0.9F : 0.1F, says_good ? 0.1F : 0.9F});
    }
    lessons.scores = scores;
    lessons.columns.insert(lessons.columns.end(), {{name, "good"}, {name, "bad"}});
}

Lessons with_regional_experts(Lessons lessons) {
    add_expert(lessons, "west", [](std::span<const float> sample) { return sample[0] < 0 ? 0.98 : 0.5; });
    add_expert(lessons, "east", [](std::span<const float> sample) { return sample[0] > 0 ? 0.98 : 0.5; });
    return lessons;
}

double accuracy(const Model& model, const Samples& samples, Fusion::Scope scope) {
    std::vector<Class> classes(samples.count);
    REQUIRE(model.fusion()->classify(samples, {classes}, scope) == Status::ok);
    double hits = 0;
    for (std::size_t i = 0; i < samples.count; ++i)
        hits += model.fusion()->label_of(classes[i]) == samples.labels[i] ? 1 : 0;
    return hits / static_cast<double>(samples.count);
}

Point probabilities_of(const Model& model, const Samples& samples) {
    Point rows(samples.count * model.fusion()->class_count());
    REQUIRE(model.fusion()->classify(samples, {.class_probabilities = rows}) == Status::ok);
    return rows;
}

}  // namespace ambit::test
