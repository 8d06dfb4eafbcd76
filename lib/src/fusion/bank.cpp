#include "fusion/bank.hpp"

namespace ambit::fusion {
namespace {

/// A context leaves half of its say to the global classifier at this many labels, and this share of it for good.
constexpr float half_trusted_labels = 16;
constexpr float least_global_share = 0.25F;
/// How many labels an inherited metric counts for: the global one in a newborn, its parent's after a split.
constexpr double inherited_labels = 20;

}  // namespace

Classifier Bank::operator[](Slot slot) const {
    const std::size_t global = memory_.heads.size() - 1;
    return {memory_, std::min<std::size_t>(slot, global), inputs_, slot < global ? local_memory : global_memory};
}

float Bank::trust_in(const Classifier& local) {
    const float labels = local.total_weight();
    return (1 - least_global_share) * labels / (labels + half_trusted_labels);
}

void Bank::blend(const Inputs& inputs, const Neighbours& neighbours, Blend& blend) const {
    blend.weights[Blend::global] = 1;
    for (std::size_t place = 0; place < neighbours.count; ++place) {
        blend.weights[place] = trust_in(part(neighbours, place)) * neighbours.memberships[place];
        blend.weights[Blend::global] -= blend.weights[place];
    }
    for (std::size_t place = 0; place <= Blend::global; ++place) {
        if (blend.weights[place] > 0) part(neighbours, place).vote(inputs, blend.shares[place]);
    }
}

void Bank::add_beliefs(const Blend& blend, const Neighbours& neighbours, float weight, float* beliefs) const {
    for (std::size_t place = 0; place <= Blend::global; ++place) {
        if (blend.weights[place] == 0) continue;
        const Classifier classifier = part(neighbours, place);
        const float factor = weight * blend.weights[place];
        for (std::size_t p = 0; p < classifier.size(); ++p)
            beliefs[classifier.class_of(p)] += factor * blend.shares[place][p];
    }
}

void Bank::learn(const Inputs& inputs, Slot slot, std::uint16_t label, float weight, const Yardsticks& yardsticks,
                 const detail::FittingMemory& scratch) {
    for (const Slot pupil : {slot, no_slot}) {
        Classifier classifier = (*this)[pupil];
        classifier.learn(inputs, label, weight, scratch.rows[0]);
        if (classifier.is_due()) classifier.fit(yardsticks, scratch);
    }
}

/// Prototypes are left where they are, even in a slot that changes hands, until `rehome` can tell their contexts.
void Bank::follow_event(const Event& event, Slot other) {
    if (is_empty()) return;
    Classifier classifier = (*this)[event.slot];
    switch (event.kind) {
        case Event::Kind::born:
            return classifier.inherit_metric((*this)[no_slot], inherited_labels);
        case Event::Kind::split:
            (*this)[other].fade_metric(0.5);
            return classifier.inherit_metric((*this)[other], inherited_labels);
        case Event::Kind::merged:
            if (other != no_slot) (*this)[other].pool_metric(classifier);
            return classifier.forget_metric();
        case Event::Kind::retired:
            return classifier.clear();
    }
}

void Bank::rehome() {
    if (is_empty()) return;
    for (Slot slot = 0; slot < codebook_.config().capacity(); ++slot) {
        const Classifier classifier = (*this)[slot];
        for (std::size_t p = 0; p < classifier.size(); ++p)
            classifier.home(p) = static_cast<std::uint16_t>(home_of(classifier.mean(p)));
    }
    // A full classifier may be about to lose some, and would fold others for nothing.
    for (int round = 0; round < 3 && move_prototypes(true); ++round) {
    }
    move_prototypes(false);
}

bool Bank::move_prototypes(bool only_into_room) {
    bool has_moved = false;
    for (Slot slot = 0; slot < codebook_.config().capacity(); ++slot) {
        Classifier from = (*this)[slot];
        for (std::uint32_t p = from.size(); p-- > 0;) {
            Classifier to = (*this)[from.home(p)];
            if (from.home(p) == slot || (only_into_room && !to.has_room())) continue;
            to.adopt(from.mean(p).data(), from.class_of(p), from.weight(p));
            from.remove(p);
            has_moved = true;
        }
    }
    return has_moved;
}

void Bank::refit_outdated(const Yardsticks& yardsticks, const detail::FittingMemory& scratch) {
    for_each([&](Classifier classifier) {
        if (classifier.size() != 0 && classifier.is_outdated(yardsticks)) classifier.fit(yardsticks, scratch);
    });
}

void Bank::set_input(std::size_t input, float value) {
    for_each([&](Classifier classifier) { classifier.set_input(input, value); });
}

void Bank::merge(const Bank& other, std::span<const std::uint16_t> classes, const Yardsticks& yardsticks,
                 const detail::FittingMemory& scratch) {
    if (other.is_empty()) return;
    const auto take = [&](const Classifier& theirs, bool is_global) {
        std::array<float, input_limit> mean{};
        for (std::size_t p = 0; p < theirs.size(); ++p) {
            std::ranges::copy(theirs.mean(p), mean.begin());
            // Where the other model has never had a channel, it has only a stand-in.
            for (std::size_t c = 0; c < yardsticks.deviations.size(); ++c)
                mean[c] = std::isinf(other.codebook_.channel_scales[c]) ? std::nanf("") : mean[c];
            const Slot home = home_of(mean);
            for (std::size_t c = 0; c < yardsticks.deviations.size(); ++c)
                mean[c] = std::isnan(mean[c]) ? codebook_.centroids[home][c] : mean[c];
            Classifier ours = (*this)[is_global ? no_slot : home];
            if (p == 0) ours.pool_metric(theirs);
            ours.adopt(mean.data(), classes[theirs.class_of(p)], theirs.weight(p));
        }
    };
    for (const Context& context : other.codebook_.contexts()) take(other[context.slot], false);
    take(other[no_slot], true);
    for_each([&](Classifier classifier) {
        if (classifier.size() != 0) classifier.fit(yardsticks, scratch);
    });
}

void Bank::restart(std::size_t inputs) {
    if (!is_empty()) for_each([](Classifier classifier) { classifier.clear(); });
    inputs_ = inputs;
}

void Bank::transfer(Archive& archive) {
    for_each([&](Classifier classifier) { classifier.transfer(archive); });
}

bool Bank::is_sound(std::uint32_t classes) const {
    bool sound = true;
    for (Slot slot = 0; slot < memory_.heads.size(); ++slot) {
        const bool may_know = !is_empty() && (slot + 1 == memory_.heads.size() || codebook_.id_in(slot) != no_context);
        sound = sound && (*this)[slot].is_sound(classes) && (may_know || (*this)[slot].size() == 0);
    }
    return sound;
}

}  // namespace ambit::fusion
