#include "ambit/model.hpp"

#include <array>

#include "stream/learner.hpp"

namespace ambit {
namespace {

Status validate_for_stream(const Config& config) {
    const Status status = validate(config);
    return status == Status::ok && config.needs_table() ? Status::needs_table : status;
}

bool can_merge(const Config& ours, const Config& theirs) {
    const auto is_cosine = [](const Config& config) { return config.metric.kind == Metric::Kind::cosine; };
    return ours.channels == theirs.channels && ours.is_plain() == theirs.is_plain() &&
           is_cosine(ours) == is_cosine(theirs) && !ours.needs_table() && !theirs.needs_table();
}

}  // namespace

Model::Model(const Config& config, std::byte* buffer, const stream::Recipe* table_recipe)
    : learner_(stream::Learner::assemble(config, buffer, table_recipe)), buffer_(buffer), table_recipe_(table_recipe) {}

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
    return learner_->learn_one(sample.data(), weight, memberships);
}

Result<Tally> Model::learn(const Samples& samples, const Assignments& results) {
    if (!learner_->codebook().fits(samples, results)) return Status::wrong_shape;
    const Tally before = tally();
    if (samples.labels.empty() && samples.score_columns.empty()) {
        learner_->learn(samples, results, 0);
    } else {
        stream::Follower* follower = learner_->audience().follower;
        if (follower == nullptr) return Status::no_classifiers;
        if (const Status status = follower->learn(samples, results); status != Status::ok) return status;
    }
    const Tally after = tally();
    return Tally{after.accepted - before.accepted, after.rejected - before.rejected, after.outliers - before.outliers};
}

Status Model::merge(const Model& other, std::span<ContextId> new_ids) {
    if (&other == this || !can_merge(config(), other.config())) return Status::incompatible_model;
    if (!new_ids.empty() && new_ids.size() != other.config().capacity()) return Status::wrong_shape;
    stream::Follower* ours = learner_->audience().follower;
    const stream::Follower* theirs = other.learner_->audience().follower;
    if (theirs != nullptr && (ours == nullptr || !ours->has_room_for(*theirs))) return Status::incompatible_model;
    std::array<std::uint16_t, class_limit> numbers{};
    const std::span<std::uint16_t> classes(numbers.data(), theirs != nullptr ? theirs->class_count() : 0);
    if (theirs != nullptr) ours->take_names(*theirs, classes);
    learner_->merge(*other.learner_, classes, new_ids);
    if (theirs != nullptr) ours->merge(*theirs, classes);
    return Status::ok;
}

void Model::settle() { learner_->settle(); }
void Model::skip_past(ContextId id, std::uint64_t version) { learner_->skip_past(id, version); }
void Model::set_listener(Listener* listener) { learner_->audience().listener = listener; }
const Config& Model::config() const { return learner_->config(); }
Codebook Model::codebook() const { return Codebook(learner_->codebook()); }
Fusion* Model::fusion() { return learner_->audience().follower; }
const Fusion* Model::fusion() const { return learner_->audience().follower; }
Tally Model::tally() const { return learner_->tally(); }
std::uint64_t Model::reorganisations() const { return learner_->reorganisations(); }

bool Model::invariants_hold() const {
    const stream::Follower* follower = learner_->audience().follower;
    return learner_->is_sound() && (follower == nullptr || follower->is_sound());
}

}  // namespace ambit
