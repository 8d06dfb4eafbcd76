#pragma once

#include "ambit/model.hpp"
#include "stream/learner.hpp"

namespace ambit {

/// Lets snapshots, alarms and `fit` inside a model.
class ModelAccess {
public:
    static stream::Learner& learner(const Model& model) { return *model.learner_; }

    static const stream::Assigner& assigner(const Codebook& codebook) { return *codebook.assigner_; }

    /// As `Model::learn`. It calls `before(part, start)` for each part within which the baseline stays as it is.
    template <class Before>
    static Result<Tally> learn_in_parts(Model& model, const Samples& samples, const Assignments& results,
                                        Before before) {
        if (!model.learner_->codebook().fits(samples, results)) return Status::wrong_shape;
        Tally total;
        std::size_t start = 0;
        do {
            std::size_t count = samples.count - start;
            if (model.has_baseline_ && !model.is_frozen()) {
                const Tally tally = model.tally();
                count = std::min(count, stream::Sentry::samples_to_change(tally));
            }
            const Samples part = samples.slice(start, count);
            before(part, start);
            const Result<Tally> learned =
                model.learn_part(part, results.slice(start, count, model.config().capacity()));
            if (!learned) return learned;
            total += *learned;
            start += count;
        } while (start < samples.count);
        return total;
    }

    /// As `Model::create`, but also for a method that needs a table.
    static Result<Model> create(const Config& config) {
        if (const Status status = validate(config); status != Status::ok) return status;
        detail::Buffer buffer = detail::allocate(required_bytes(config));
        if (buffer == nullptr) return Status::out_of_memory;
        Model model(config, buffer.get(), &stream::table_recipe);
        model.owned_ = std::move(buffer);
        return model;
    }

    /// Back to the state of a new one, in the same place and with the same listener.
    static stream::Learner& reset(Model& model) {
        Listener* listener = model.learner_->audience().listener;
        model.learner_ = stream::Learner::assemble(Config(model.config()), model.buffer_, model.table_recipe_);
        model.set_listener(listener);
        return *model.learner_;
    }
};

}  // namespace ambit
