#include "ambit/codebook.hpp"

#include "stream/assigner.hpp"

namespace ambit {

std::uint64_t Codebook::version() const { return assigner_->version; }
std::uint32_t Codebook::channels() const { return assigner_->config().channels; }
std::uint32_t Codebook::capacity() const { return assigner_->config().capacity(); }
std::span<const Context> Codebook::contexts() const { return assigner_->contexts(); }
std::span<const float> Codebook::scales() const { return assigner_->channel_scales; }

Result<Assignment> Codebook::assign(std::span<const float> sample, std::span<float> memberships) const {
    if (!assigner_->fits(sample, memberships)) return Status::wrong_shape;
    if (contexts().empty()) return Status::not_ready;
    const Assignment found = assigner_->assignment(assigner_->read(sample.data()));
    assigner_->write_memberships(sample.data(), found.slot, memberships);
    if (found.id == no_context) return Status::bad_sample;
    return found;
}

Result<Tally> Codebook::assign(const Samples& samples, const Assignments& results) const {
    if (!assigner_->fits(samples, results)) return Status::wrong_shape;
    if (contexts().empty()) return Status::not_ready;
    return assigner_->assign(samples, results, 0);
}

}  // namespace ambit
