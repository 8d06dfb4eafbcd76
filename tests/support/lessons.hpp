#pragma once

#include <functional>

#include "support/streams.hpp"

namespace ambit::test {

/// Labelled samples, perhaps with scores. The labels are string literals.
struct Lessons {
    explicit Lessons(std::size_t channels, unsigned seed = 1) : stream(channels, seed) {}

    Lessons& at(const Point& centre, std::size_t count, std::string_view label, float sigma = 0.1F);
    Samples samples() const { return stream.samples().labelled(labels).scored(columns, scores); }

    Stream stream;
    std::vector<std::string_view> labels;
    std::vector<ScoreColumn> columns;
    Point scores;
};

/// Two regimes by turns, at -10 and 10 in the first channel. The sign of the second tells "good" from "bad", the other
/// way round in each, so no one line does.
Lessons crossed(std::size_t count, unsigned seed = 1);

/// Adds an expert that is right at this rate for each sample, and says so with 0.9.
void add_expert(Lessons& lessons, std::string_view name, const std::function<double(std::span<const float>)>& rate);
/// Adds "west" and "east", which are nearly always right on their own side of the first channel and guess on the other.
Lessons with_regional_experts(Lessons lessons);

double accuracy(const Model& model, const Samples& samples, Fusion::Scope scope = Fusion::Scope::local);
/// A row per sample, of `class_count()` columns.
Point probabilities_of(const Model& model, const Samples& samples);

}  // namespace ambit::test
