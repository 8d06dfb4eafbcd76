#pragma once

#include "ambit/model.hpp"
#include "stream/learner.hpp"

namespace ambit {

/// Lets snapshots and `fit` inside a model.
class ModelAccess {
public:
    static stream::Learner& learner(const Model& model) { return *model.learner_; }

    static const stream::Assigner& assigner(const Codebook& codebook) { return *codebook.assigner_; }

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
