#pragma once

#include <cstddef>

#include <span>

#include "ambit/baseline.hpp"
#include "ambit/codebook.hpp"
#include "ambit/config.hpp"
#include "ambit/detail/buffer.hpp"
#include "ambit/detail/method_memory.hpp"
#include "ambit/events.hpp"
#include "ambit/fusion.hpp"

namespace ambit {

namespace stream {
class Learner;
}

/// The exact size of a model with this config, or 0 if the config is not valid.
constexpr std::size_t required_bytes(const Config& config) {
    if (validate(config) != Status::ok) return 0;
    return detail::bytes_of<detail::ModelMemory>(config);
}

/// Learns the contexts of a stream in one pass and in fixed memory.
///
/// After `create` nothing allocates, throws or blocks. A call that fails changes nothing but the count of rejected
/// samples. The same samples give the same model, however they are cut into calls. Const members are safe from many
/// threads while nobody learns.
class Model {
public:
    /// Makes one allocation, of `required_bytes(config)`. Fails with what `validate` finds, and with `needs_table`. A
    /// model that `fit` has made by such a method keeps its contexts as they are when it learns.
    static Result<Model> create(const Config& config);
    /// Lives in `buffer`, which must outlive the model and be aligned to `buffer_alignment`.
    static Result<Model> create(const Config& config, std::span<std::byte> buffer);

    /// Assigns a sample and learns from it. Fails with `wrong_shape`, with `bad_sample` or `bad_weight` (both are
    /// counted), and with `not_ready` for a sample of weight 0 before the first context.
    Result<Assignment> learn(std::span<const float> sample, float weight = 1, std::span<float> memberships = {});
    /// The same for a block, several times faster per sample. Fails with `wrong_shape`; bad samples are counted, and
    /// the others learned. Labels teach the classifiers. With labels or scores it also fails with `no_classifiers`, and
    /// as `Fusion::enrol` does.
    Result<Tally> learn(const Samples& samples, const Assignments& results = {});

    Result<Assignment> assign(std::span<const float> sample, std::span<float> memberships = {}) const {
        return codebook().assign(sample, memberships);
    }
    Result<Tally> assign(const Samples& samples, const Assignments& results) const {
        return codebook().assign(samples, results);
    }

    /// Ends the mini-batch and searches thoroughly for better contexts, as at the end of a file. Its cost depends on
    /// the config, not on the number of samples. Learning can go on afterwards.
    void settle();

    /// Takes in all that `other` has learned, then settles. The contexts of this model keep their ids where they keep
    /// their place. `new_ids` is empty or has an element per slot of `other`, and receives the context that now covers
    /// each. Fails with `incompatible_model` if the channel counts differ, only one of the two is plain or measures by
    /// cosine, either needs a table, or this model has no room for the other's classes and experts. The
    /// windows must be the same too. It fails with `frozen` if this model is.
    Status merge(const Model& other, std::span<ContextId> new_ids = {});

    /// Ends the mini-batch, and then holds the codebook still: `learn` only assigns and teaches the classifiers, and
    /// `settle` does nothing. A snapshot keeps the setting. Fails with `not_ready` before the first context.
    Status freeze();
    /// Learning goes on from where it was frozen.
    void resume();
    bool is_frozen() const;

    /// Makes later ids and codebook versions exceed these. Use it after falling back to an older snapshot.
    void skip_past(ContextId id, std::uint64_t version);

    /// Borrows `listener` until the next call; null stops the calls.
    void set_listener(Listener* listener);

    const Config& config() const;
    Codebook codebook() const;
    /// The classifiers; null unless the config has them. They last as long as the model.
    Fusion* fusion();
    const Fusion* fusion() const;
    /// Null unless the config has the signal settings. It lasts as long as the model.
    Baseline* baseline();
    const Baseline* baseline() const;
    /// Over the model's whole life, but for the time that it was frozen.
    Tally tally() const;
    /// How often a search has replaced the contexts with better ones. Each time some samples change their context.
    std::uint64_t reorganisations() const;
    /// Verifies the model's internal consistency, in time linear in its size.
    bool invariants_hold() const;

private:
    friend class ModelAccess;

    Model(const Config& config, std::byte* buffer, const stream::Recipe* table_recipe);

    /// For samples that fit, and that do not pass a refresh of the baseline.
    Result<Tally> learn_part(const Samples& samples, const Assignments& results);

    stream::Learner* learner_;
    std::byte* buffer_;
    const stream::Recipe* table_recipe_;
    /// Known without a virtual call, which one sample would feel.
    bool has_baseline_;
    detail::Buffer owned_;
};

}  // namespace ambit
