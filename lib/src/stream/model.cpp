#include "ambit/model.hpp"

#include <new>

#include "stream/engine.hpp"

namespace ambit {

Result<Model> Model::create(const Config& config, std::span<std::byte> buffer) {
    if (const Status status = validate(config); status != Status::ok) return status;
    if (buffer.size() < required_bytes(config)) return Status::buffer_too_small;
    if (reinterpret_cast<std::uintptr_t>(buffer.data()) % buffer_alignment != 0) return Status::buffer_misaligned;
    return Model(stream::Engine::create(config, buffer.data()));
}

Result<Model> Model::create(const Config& config) {
    if (const Status status = validate(config); status != Status::ok) return status;
    constexpr std::align_val_t alignment{detail::cache_line};
    void* buffer = ::operator new(required_bytes(config), alignment, std::nothrow);
    if (buffer == nullptr) return Status::out_of_memory;
    Model model(stream::Engine::create(config, static_cast<std::byte*>(buffer)));
    model.engine_.get_deleter() = {[](void* owned) { ::operator delete(owned, alignment); }, buffer};
    return model;
}

Result<Assignment> Model::learn(std::span<const float> sample, float weight, std::span<float> memberships) {
    if (!engine_->codebook().fits(sample, memberships)) return Status::wrong_shape;
    return engine_->learn_one(sample.data(), weight, memberships);
}

Result<Tally> Model::learn(const Samples& samples, const Assignments& results) {
    if (!engine_->codebook().fits(samples, results)) return Status::wrong_shape;
    const Tally before = tally();
    engine_->learn(samples, results);
    const Tally after = tally();
    return Tally{after.accepted - before.accepted, after.rejected - before.rejected, after.outliers - before.outliers};
}

Status Model::merge(const Model& other, std::span<ContextId> new_ids) {
    if (&other == this || other.config().channels != config().channels) return Status::incompatible_model;
    if (!new_ids.empty() && new_ids.size() != other.config().capacity()) return Status::wrong_shape;
    engine_->merge(*other.engine_, new_ids);
    return Status::ok;
}

void Model::settle() { engine_->settle(); }
void Model::skip_past(ContextId id, std::uint64_t version) { engine_->skip_past(id, version); }
void Model::set_listener(Listener* listener) { engine_->set_listener(listener); }
const Config& Model::config() const { return engine_->config(); }
Codebook Model::codebook() const { return Codebook(engine_->codebook()); }
Tally Model::tally() const { return engine_->tally(); }
std::uint64_t Model::reorganisations() const { return engine_->reorganisations(); }
bool Model::invariants_hold() const { return engine_->is_sound(); }

}  // namespace ambit
