#include "ambit/model.hpp"

#include "stream/engine.hpp"

namespace ambit {

Result<Model> Model::create(const Config& config, std::span<std::byte> buffer) {
    if (const Status status = validate(config); status != Status::ok) return status;
    if (const Status status = detail::check_buffer(buffer, required_bytes(config)); status != Status::ok) return status;
    return Model(stream::Engine::create(config, buffer.data()));
}

Result<Model> Model::create(const Config& config) {
    if (const Status status = validate(config); status != Status::ok) return status;
    return detail::create_owning(config, required_bytes(config), &Model::owned_);
}

Result<Assignment> Model::learn(std::span<const float> sample, float weight, std::span<float> memberships) {
    if (!engine_->codebook().fits(sample, memberships)) return Status::wrong_shape;
    return engine_->learn_one(sample.data(), weight, memberships);
}

Result<Tally> Model::learn(const Samples& samples, const Assignments& results) {
    if (!engine_->codebook().fits(samples, results)) return Status::wrong_shape;
    const Tally before = tally();
    if (samples.labels.empty() && samples.score_columns.empty()) {
        engine_->learn(samples, results);
    } else {
        if (engine_->follower() == nullptr) return Status::no_classifiers;
        if (const Status status = engine_->follower()->learn(samples, results); status != Status::ok) return status;
    }
    const Tally after = tally();
    return Tally{after.accepted - before.accepted, after.rejected - before.rejected, after.outliers - before.outliers};
}

Status Model::merge(const Model& other, std::span<ContextId> new_ids) {
    if (&other == this || other.config().channels != config().channels) return Status::incompatible_model;
    if (!new_ids.empty() && new_ids.size() != other.config().capacity()) return Status::wrong_shape;
    stream::Follower* ours = engine_->follower();
    const stream::Follower* theirs = other.engine_->follower();
    if (theirs != nullptr && (ours == nullptr || !ours->has_room_for(*theirs))) return Status::incompatible_model;
    engine_->merge(*other.engine_, new_ids);
    if (theirs != nullptr) ours->merge(*theirs);
    return Status::ok;
}

void Model::settle() { engine_->settle(); }
void Model::skip_past(ContextId id, std::uint64_t version) { engine_->skip_past(id, version); }
void Model::set_listener(Listener* listener) { engine_->set_listener(listener); }
const Config& Model::config() const { return engine_->config(); }
Codebook Model::codebook() const { return Codebook(engine_->codebook()); }
Fusion* Model::fusion() { return engine_->follower(); }
const Fusion* Model::fusion() const { return engine_->follower(); }
Tally Model::tally() const { return engine_->tally(); }
std::uint64_t Model::reorganisations() const { return engine_->reorganisations(); }
bool Model::invariants_hold() const { return engine_->is_sound(); }

}  // namespace ambit
