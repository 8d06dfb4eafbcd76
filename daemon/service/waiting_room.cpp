#include "service/waiting_room.hpp"

#include <cmath>

#include "common/text.hpp"

namespace ambit::service {
namespace {

constexpr std::size_t default_window = 10000;
constexpr std::size_t default_bytes = 8U << 20U;

std::uint64_t key_of(const Origin& origin) {
    return std::hash<std::string>()(origin.source) ^ origin.run * 0x9E3779B97F4A7C15;
}

Backlog backlog_of(std::size_t width, std::uint32_t window) {
    Result<Backlog> backlog = Backlog::create({static_cast<std::uint32_t>(width), window});
    if (!backlog) fail("--label-window {}: there is not enough memory for it", window);
    return *std::move(backlog);
}

void remember(Backlog& backlog, const Origin& origin, const Samples& samples) {
    // It numbers the samples of a call in steps of 1.
    const std::size_t count = origin.step == 1 ? samples.count : 1;
    for (std::size_t i = 0; i < samples.count; i += count)
        backlog.remember(key_of(origin), origin.index_of(i), samples.slice(i, count));
}

}  // namespace

std::uint32_t WaitingRoom::window_for(std::size_t width) const {
    return given_window_.value_or(std::min(default_window, default_bytes / (width * sizeof(float))));
}

void WaitingRoom::admit(const Origin& origin, const Samples& samples, const Fusion* fusion) {
    if (given_window_ == 0U) return;
    if (std::exchange(channels_, samples.channels) != samples.channels)
        samples_ = backlog_of(channels_, window_for(channels_));
    remember(*samples_, origin, samples);
    if (!samples.score_columns.empty()) admit_scores(origin, samples, fusion->score_columns());
}

void WaitingRoom::admit_scores(const Origin& origin, const Samples& samples, std::span<const ScoreColumn> enrolled) {
    if (std::exchange(score_width_, enrolled.size()) != enrolled.size() || !scores_)
        scores_ = backlog_of(score_width_, window_for(std::max(channels_, score_width_)));
    const std::size_t given = samples.score_columns.size();
    arranged_.assign(samples.count * score_width_, std::nanf(""));
    for (std::size_t column = 0; column < given; ++column) {
        const std::size_t place = std::ranges::lower_bound(enrolled, samples.score_columns[column]) - enrolled.begin();
        for (std::size_t i = 0; i < samples.count; ++i)
            arranged_[i * score_width_ + place] = samples.scores[i * given + column];
    }
    remember(*scores_, origin, Samples::packed(arranged_, score_width_));
}

std::optional<Samples> WaitingRoom::take(const Origin& origin, const Fusion* fusion) {
    const Result<Samples> sample =
        samples_ ? samples_->take(key_of(origin), origin.first_index) : Status::label_too_late;
    if (!sample) return std::nullopt;
    if (!scores_ || fusion == nullptr || fusion->score_columns().size() != score_width_) return *sample;
    const Result<Samples> scores = scores_->take(key_of(origin), origin.first_index);
    return scores ? sample->scored(fusion->score_columns(), {scores->values, score_width_}) : *sample;
}

}  // namespace ambit::service
