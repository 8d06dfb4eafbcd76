#include "ambit/model.hpp"

#include <array>

#include "stream/model_access.hpp"

namespace ambit {
namespace {

Status validate_for_stream(const Config& config) {
    const Status status = validate(config);
    return status == Status::ok && config.needs_table() ? Status::needs_table : status;
}

bool can_merge(const Config& ours, const Config& theirs) {
    const auto is_cosine = [](const Config& config) { return config.metric.kind == Metric::Kind::cosine; };
    return ours.channels == theirs.channels && ours.window() == theirs.window() &&
           ours.is_plain() == theirs.is_plain() && is_cosine(ours) == is_cosine(theirs) && !ours.needs_table() &&
           !theirs.needs_table();
}

void refresh_baseline(stream::Learner& learner) {
    if (stream::Sentry* sentry = learner.audience().sentry) sentry->refresh();
}

/// For samples that have just been learned.
void refresh_baseline_if_due(stream::Learner& learner) {
    const Tally tally = learner.tally();
    if (stream::Sentry::samples_to_refresh(tally.accepted + tally.rejected - 1) == 1) refresh_baseline(learner);
}

}  // namespace

Model::Model(const Config& config, std::byte* buffer, const stream::Recipe* table_recipe)
    : learner_(stream::Learner::assemble(config, buffer, table_recipe)),
      buffer_(buffer),
      table_recipe_(table_recipe),
      has_baseline_(config.signal) {}

Result<Model> Model::create(const Config& config, std::span<std::byte> buffer) {
    if (const Status status = validate_for_stream(config); status != Status::ok) return status;
    if (const Status status = detail::check_buffer(buffer, required_bytes(config)); status != Status::ok) return status;
    return Model(config, buffer.data(), nullptr);
}

Result<Model> Model::create(const Config& config) {
    if (const Status status = validate_for_stream(config); status != Status::ok) return status;
    return detail::create_owning(config, required_bytes(config), &Model::owned_);
}

Result<Assignment> Model::learn(std::span<const float> sample, float weight, std::span<float> memberships) {
    if (!learner_->codebook().fits(sample, memberships)) return Status::wrong_shape;
    if (is_frozen()) return assign(sample, memberships);
    Result<Assignment> result = learner_->learn_one(sample.data(), weight, memberships);
    if (has_baseline_) refresh_baseline_if_due(*learner_);
    return result;
}

Result<Tally> Model::learn(const Samples& samples, const Assignments& results) {
    return ModelAccess::learn_in_parts(*this, samples, results, [](const Samples&, std::size_t) {});
}

Result<Tally> Model::learn_part(const Samples& samples, const Assignments& results) {
    const bool teaches = !samples.labels.empty() || !samples.score_columns.empty();
    stream::Follower* follower = learner_->audience().follower;
    if (teaches && follower == nullptr) return Status::no_classifiers;
    if (is_frozen()) {
        const Status status = teaches ? follower->teach(samples) : Status::ok;
        return status == Status::ok ? assign(samples, results) : status;
    }
    const Tally before = tally();
    if (!teaches) {
        learner_->learn(samples, results, 0);
    } else if (const Status status = follower->learn(samples, results); status != Status::ok) {
        return status;
    }
    if (has_baseline_ && samples.count != 0) refresh_baseline_if_due(*learner_);
    const Tally after = tally();
    return Tally{after.accepted - before.accepted, after.rejected - before.rejected, after.outliers - before.outliers};
}

Status Model::merge(const Model& other, std::span<ContextId> new_ids) {
    if (&other == this || !can_merge(config(), other.config())) return Status::incompatible_model;
    if (is_frozen()) return Status::frozen;
    if (!new_ids.empty() && new_ids.size() != other.config().capacity()) return Status::wrong_shape;
    stream::Follower* ours = learner_->audience().follower;
    const stream::Follower* theirs = other.learner_->audience().follower;
    if (theirs != nullptr && (ours == nullptr || !ours->has_room_for(*theirs))) return Status::incompatible_model;
    std::array<std::uint16_t, class_limit> numbers{};
    const std::span<std::uint16_t> classes(numbers.data(), theirs != nullptr ? theirs->class_count() : 0);
    if (theirs != nullptr) ours->take_names(*theirs, classes);
    learner_->merge(*other.learner_, classes, new_ids);
    if (theirs != nullptr) ours->merge(*theirs, classes);
    refresh_baseline(*learner_);
    return Status::ok;
}

void Model::settle() {
    if (is_frozen()) return;
    learner_->settle();
    refresh_baseline(*learner_);
}

Status Model::freeze() {
    if (codebook().contexts().empty()) return Status::not_ready;
    if (is_frozen()) return Status::ok;
    // Nothing is left open, so that a later new version has the same contents.
    skip_past(no_context, codebook().version() + 1);
    refresh_baseline(*learner_);
    learner_->is_frozen = true;
    return Status::ok;
}

void Model::resume() { learner_->is_frozen = false; }
bool Model::is_frozen() const { return learner_->is_frozen; }
void Model::skip_past(ContextId id, std::uint64_t version) { learner_->skip_past(id, version); }
void Model::set_listener(Listener* listener) { learner_->audience().listener = listener; }
const Config& Model::config() const { return learner_->config(); }
Codebook Model::codebook() const { return Codebook(learner_->codebook()); }
Fusion* Model::fusion() { return learner_->audience().follower; }
const Fusion* Model::fusion() const { return learner_->audience().follower; }
Baseline* Model::baseline() { return learner_->audience().sentry; }
const Baseline* Model::baseline() const { return learner_->audience().sentry; }
Tally Model::tally() const { return learner_->tally(); }
std::uint64_t Model::reorganisations() const { return learner_->reorganisations(); }

bool Model::invariants_hold() const {
    const stream::Follower* follower = learner_->audience().follower;
    const stream::Sentry* sentry = learner_->audience().sentry;
    return learner_->is_sound() && !(is_frozen() && codebook().contexts().empty()) &&
           (sentry == nullptr || sentry->is_sound()) && (follower == nullptr || follower->is_sound());
}

}  // namespace ambit
