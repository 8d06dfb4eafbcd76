#include "service/shapes.hpp"

#include "common/window_rows.hpp"
#include "service/tracks.hpp"

namespace ambit::service {
namespace {

constexpr const char* windows_too_large = "one source's window needs more than half of --max-memory";

}  // namespace

Shape shape_of(const v1::Batch& batch) {
    return {batch.channels(), {batch.channel_names().begin(), batch.channel_names().end()}};
}

Shape source_shape_of(const v1::Batch& batch, const Options& options) {
    const Shape shape = shape_of(batch);
    const Names channels = channels_behind(shape.names, options.model.window());
    return channels.empty() ? shape : Shape{static_cast<std::uint32_t>(channels.size()), channels};
}

Shape shape_of(const NamedModel& named) { return {named.model.config().source_channels(), named.channels}; }

std::string mismatch_of(const Shape& given, const Shape& own, const char* owner) {
    if (!own.names.empty() && !given.names.empty() && own.names != given.names)
        return fmt::format("the channels are {}, but {}'s are {}", listed(given.names), owner, listed(own.names));
    if (own.channels == 0 || given.channels == 0 || given.channels == own.channels) return {};
    return fmt::format("there are {} channels, but {} has {}", given.channels, owner, own.channels);
}

std::string objection_to(const Shape& shape, const Options& options) {
    std::string objection = mismatch_of(shape, options.shape, "--channels");
    if (objection.empty()) objection = options.model.objection_to(shape.channels, options.max_memory());
    if (objection.empty() &&
        Tracks::bytes_for(options.model.settings_for(shape.channels).config) > options.max_track_memory())
        objection = windows_too_large;
    return objection;
}

void check_model(const Options& options, const NamedModel& saved) {
    if (required_bytes(saved.model.config()) > options.max_memory())
        fail("the saved model is larger than --max-memory");
    if (Tracks::bytes_for(saved.model.config()) > options.max_track_memory()) fail("{}", windows_too_large);
    if (const std::string mismatch = mismatch_of(options.shape, shape_of(saved), "the saved model"); !mismatch.empty())
        fail("--channels: {}", mismatch);
}

void check_model(const Options& options, const std::optional<NamedModel>& saved) {
    if (saved) return check_model(options, *saved);
    options.model.check_for_stream();
    if (options.model.freezes) fail("--freeze needs a model: a saved state, or --resume");
    const std::string objection = options.shape.channels != 0 ? objection_to(options.shape, options) : "";
    if (!objection.empty()) fail("--channels: {}", objection);
}

bool has_features(const v1::Batch& batch, const NamedModel& named) {
    const Config& config = named.model.config();
    return config.window().length != 0 && batch.channel_names_size() == static_cast<int>(config.channels) &&
           std::ranges::equal(batch.channel_names(), named.inputs());
}

std::string refusal_of(const v1::Batch& batch, const NamedModel* named, const Options& options) {
    if (batch.channels() == 0) return {};
    if (named == nullptr) return objection_to(source_shape_of(batch, options), options);
    // Nearly every batch ends here, without a copy of its names.
    const bool are_names_right =
        batch.channel_names().empty() || std::ranges::equal(batch.channel_names(), named->channels);
    if ((are_names_right && batch.channels() == named->model.config().source_channels()) || has_features(batch, *named))
        return {};
    return mismatch_of(shape_of(batch), shape_of(*named), "the model");
}

}  // namespace ambit::service
