#include "cli/plot/scene.hpp"

namespace ambit::cli {
namespace {

constexpr std::size_t most_spots = 6000;
constexpr std::size_t most_values = 2'000'000;
constexpr std::size_t most_moments = 800;
constexpr std::size_t part_rows = 256;

}  // namespace

Scene::Scene(const Model& model, bool wants_memberships)
    : model_(model),
      wants_memberships_(wants_memberships),
      spots_per_cloud_(1 + std::min<std::size_t>(most_spots, most_values / model.config().channels) /
                               (model.codebook().contexts().size() + 1)) {}

std::uint64_t Scene::take(const Block& block) {
    const Codebook codebook = model_.codebook();
    std::vector<float> memberships(wants_memberships_ ? part_rows * codebook.capacity() : 0);
    std::uint64_t rejected = 0;
    block.for_each_run(part_rows, [&](const Block& run) {
        std::array<ContextId, part_rows> ids;
        std::array<float, part_rows> novelties;
        std::array<std::uint8_t, part_rows> outliers, alarms;
        auto& [alarm, dwell] = followers_.of(run, model_.config());
        alarm.judge(model_, run.samples, std::span(alarms).first(run.count()));
        const Assignments results{ids, {}, {}, novelties, outliers, memberships};
        rejected += codebook.assign(run.samples, results.slice(0, run.count(), codebook.capacity()))->rejected;
        for (std::size_t i = 0; i < run.count(); ++i) {
            Moment& moment = moment_for(run, i);
            if (ids[i] == no_context) continue;
            moment.add(dwell.follow(ids[i], outliers[i] != 0), novelties[i], alarms[i] != 0);
            keep(outliers[i] != 0 ? no_context : ids[i], {run.samples.slice(i, 1).values, run.samples.channels});
            for (const Context& context :
                 codebook.contexts().first(wants_memberships_ ? codebook.contexts().size() : 0))
                moment.memberships[context.id] += memberships[i * codebook.capacity() + context.slot];
        }
    });
    return rejected;
}

void Scene::keep(ContextId id, std::span<const float> sample) {
    Cloud& cloud = clouds_[id];
    const std::uint64_t place = ++cloud.samples <= spots_per_cloud_ ? cloud.spots.size() : random_() % cloud.samples;
    if (place >= spots_per_cloud_) return;
    if (place == cloud.spots.size()) cloud.spots.emplace_back();
    cloud.spots[place].assign(sample.begin(), sample.end());
}

Moment& Scene::moment_for(const Block& run, std::size_t i) {
    if (rows_ == most_moments * rows_per_moment_) {
        for (std::size_t pair = 0; pair < most_moments / 2; ++pair) {
            moments_[2 * pair].append(moments_[2 * pair + 1]);
            std::swap(moments_[pair], moments_[2 * pair]);
            times_[pair] = times_[2 * pair];
        }
        moments_.resize(most_moments / 2);
        times_.resize(most_moments / 2);
        rows_per_moment_ *= 2;
    }
    last_time_ = run.samples.times.empty() ? 0 : run.samples.times[i];
    if ((rows_ & (rows_per_moment_ - 1)) == 0) {
        moments_.push_back({moments_.empty() ? 0 : moments_.back().end});
        times_.push_back(last_time_);
    }
    moments_.back().end = static_cast<double>(1 + (run.indices.empty() ? rows_ : run.indices[i]));
    ++rows_;
    return moments_.back();
}

std::pair<std::vector<Moment>, Axis> Scene::timeline() const {
    const double span = last_time_ - times_[0];
    const bool is_in_order = last_time_ >= times_.back() && std::ranges::is_sorted(times_);
    if (!is_in_order) warn("the times go backwards somewhere, so the picture counts rows instead");
    if (span <= 0 || !is_in_order) return {moments_, {"row", Axis::Ticks::whole, 0, moments_.back().end}};
    constexpr std::pair<const char*, double> units[] = {
        {"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}};
    const auto* unit =
        std::ranges::find_if(units + 1, std::end(units), [&](const auto& each) { return span < 4 * each.second; }) - 1;
    std::vector<double> lengths;
    for (std::size_t i = 0; i < times_.size(); ++i)
        lengths.push_back((i + 1 < times_.size() ? times_[i + 1] : last_time_) - times_[i]);
    std::vector<double> sorted = lengths;
    std::ranges::sort(sorted);
    // What is far longer than the others has a gap in it, which stays blank.
    const double longest = std::max(4 * sorted[(sorted.size() - 1) * 3 / 4], span / most_moments);
    std::vector<Moment> moments = moments_;
    for (std::size_t i = 0; i < moments.size(); ++i) {
        moments[i].start = (times_[i] - times_[0]) / unit->second;
        moments[i].end = moments[i].start + std::min(lengths[i], longest) / unit->second;
    }
    return {moments, {fmt::format("{} since the first row", unit->first), Axis::Ticks::any, 0, span / unit->second}};
}

void Trails::on_codebook(const Codebook& codebook, std::uint64_t first_sample) {
    constexpr std::size_t longest = 64;
    if (first_sample < due_at_) return;
    due_at_ = first_sample + first_sample / longest;
    std::map<ContextId, std::vector<Spot>> before = std::exchange(by_context, {});
    for (const Context& context : codebook.contexts()) {
        std::vector<Spot>& trail = by_context[context.id] = std::move(before[context.id]);
        if (trail.size() == longest) {
            for (std::size_t i = 1; i < longest / 2; ++i) trail[i].swap(trail[2 * i]);
            trail.resize(longest / 2);
        }
        trail.emplace_back(context.centroid.begin(), context.centroid.end());
    }
}

}  // namespace ambit::cli
