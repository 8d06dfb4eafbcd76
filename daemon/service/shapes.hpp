#pragma once

// Which models the options allow, and which batches a model takes.

#include "ambit/v1/feed.pb.h"
#include "service/options.hpp"

namespace ambit::service {

Shape shape_of(const v1::Batch& batch);
/// For a new model. The batch may have the features of the options' windows already, as a recording does.
Shape source_shape_of(const v1::Batch& batch, const Options& options);
/// That of its sources.
Shape shape_of(const NamedModel& named);

/// How a shape differs from that of `owner`; empty if it agrees.
std::string mismatch_of(const Shape& given, const Shape& own, const char* owner);

/// Why the options allow no new model of this shape; empty if they do.
std::string objection_to(const Shape& shape, const Options& options);

/// Fails unless the options allow the daemon to go on from `saved`, or to make a model if there is none.
void check_model(const Options& options, const std::optional<NamedModel>& saved);
void check_model(const Options& options, const NamedModel& saved);

/// Whether the batch has the features of the model's windows, and not the samples before them.
bool has_features(const v1::Batch& batch, const NamedModel& named);

/// Why the daemon cannot take samples with this batch's channels; empty if it can. `named` may be null.
std::string refusal_of(const v1::Batch& batch, const NamedModel* named, const Options& options);

}  // namespace ambit::service
