#include <cstring>

#include "snapshot/format.hpp"
#include "snapshot/reader.hpp"

namespace ambit {
namespace snapshot {
namespace {

/// A snapshot whose checksums are right.
struct Outline {
    /// Without the scales, which may be misaligned, and without the code of the algorithm and the classifiers, which
    /// may not be linked.
    Config settings;
    bool is_frozen = false;
    Bytes scales;
    Bytes notes;
    Bytes state;
    /// How many of the room for classes are taken.
    std::uint32_t classes = 0;

    /// Scales take no memory of their own, so a config without them has the same size.
    std::size_t model_bytes() const {
        Config config = settings;
        if (config.scaling == Scaling::given) config.scaling = Scaling::none;
        return required_bytes(config);
    }
};

Result<Bytes> verified_body(Bytes snapshot, Header& header) {
    constexpr std::size_t checksum_size = sizeof(std::uint64_t);
    std::ranges::copy(snapshot.first(std::min(snapshot.size(), sizeof header)), reinterpret_cast<std::byte*>(&header));
    if (header.magic != Header::expected_magic) return Status::not_a_snapshot;
    if (snapshot.size() < sizeof header) return Status::snapshot_truncated;
    if (header.checksum != header.right_checksum() || header.version == 0) return Status::snapshot_damaged;
    if (header.version > snapshot_version) return Status::snapshot_too_new;
    if (snapshot.size() < header.size) return Status::snapshot_truncated;
    if (header.size < sizeof header + checksum_size) return Status::snapshot_damaged;

    // What follows the snapshot is ignored, so that a whole page of flash can be passed in.
    const auto checked_size = static_cast<std::size_t>(header.size) - checksum_size;
    std::uint64_t checksum = 0;
    std::memcpy(&checksum, snapshot.data() + checked_size, checksum_size);
    if (checksum != XXH64(snapshot.data(), checked_size, 0)) return Status::snapshot_damaged;
    return snapshot.first(checked_size).subspan(sizeof header);
}

std::uint32_t classes_in(const Outline& outline) {
    Reader reader(outline.state);
    for (const StateSection& each : state_sections) reader.section(each.tag);
    Reader fusion(reader.section(fusion_tag));
    LabelTally tally;
    std::uint16_t last_label = 0;
    std::uint32_t count = 0;
    fusion(tally.learned, tally.rejected, last_label, count);
    return count;
}

Result<Outline> read_outline(Bytes snapshot) {
    Header header;
    const Result<Bytes> body = verified_body(snapshot, header);
    if (!body) return body.error();
    Outline outline;
    Reader reader(*body);
    Reader config_reader(reader.section(config_tag));
    transfer_settings(config_reader, outline.settings);
    outline.scales = config_reader.rest();
    if (header.version >= 2) {
        Reader more_reader(reader.section(more_config_tag));
        transfer_more_settings(more_reader, outline.settings);
        if (more_reader.failed() || !more_reader.rest().empty()) return Status::snapshot_damaged;
    }
    if (header.version >= 3) {
        Reader signal_reader(reader.section(signal_tag));
        transfer_signal_settings(signal_reader, outline.settings, outline.is_frozen);
        if (signal_reader.failed() || !signal_reader.rest().empty()) return Status::snapshot_damaged;
    }
    outline.notes = reader.section(notes_tag);
    outline.state = reader.rest();

    if (std::optional<FusionConfig>& fusion = outline.settings.fusion) {
        // A host has higher limits than a microcontroller, and its programs leave room for all the classes they can.
        outline.classes = classes_in(outline);
        if (outline.classes > class_limit || fusion->prototypes > prototype_limit) return Status::incompatible_model;
        fusion->classes = std::min(fusion->classes, class_limit);
    }

    const Config& settings = outline.settings;
    const std::size_t scales = settings.scaling == Scaling::given ? settings.channels : 0;
    if (reader.failed() || config_reader.failed() || header.version != version_for(settings, outline.is_frozen) ||
        settings.scaling > Scaling::given || outline.model_bytes() == 0 ||
        outline.scales.size() != scales * sizeof(float)) {
        return Status::snapshot_damaged;
    }
    return outline;
}

bool can_hold(const std::optional<FusionConfig>& room, const Outline& outline) {
    const std::optional<FusionConfig>& stored = outline.settings.fusion;
    if (!stored || !room) return !stored;
    return outline.classes <= room->classes && stored->experts <= room->experts &&
           stored->score_capacity() <= room->score_capacity() && stored->prototypes == room->prototypes &&
           stored->error_trained == room->error_trained && stored->training_delay == room->training_delay;
}

bool has_config(const Outline& outline, const Config& config) {
    const Config& stored = outline.settings;
    return stored.channels == config.channels && stored.contexts == config.contexts &&
           stored.capacity() == config.capacity() && stored.algorithm == config.algorithm &&
           stored.fuzziness == config.fuzziness && stored.scaling == config.scaling &&
           stored.half_life == config.half_life && stored.expiry == config.expiry &&
           stored.sketch_capacity() == config.sketch_capacity() && can_hold(config.fusion, outline) &&
           stored.metric == config.metric && stored.linkage == config.linkage &&
           (stored.is_plain() || stored.sketch_points == config.sketch_points) &&
           stored.noise_distance == config.noise_distance && stored.vigilance == config.vigilance &&
           stored.grid_columns == config.grid_columns && stored.neighbours == config.neighbours &&
           stored.wcd == config.wcd && stored.window() == config.window() &&
           stored.label_weight == config.label_weight &&
           std::ranges::equal(outline.scales, std::as_bytes(config.scales));
}

/// The model is new, or just reset.
Status read_state(Model& model, const Outline& outline) {
    stream::Learner& learner = ModelAccess::learner(model);
    Reader reader(outline.state);
    bool is_whole = true;
    const auto read_section = [&](std::uint32_t tag, auto transfer) {
        Reader section(reader.section(tag));
        transfer(section);
        is_whole = is_whole && !section.failed() && section.rest().empty();
    };
    for (const StateSection& expected : state_sections) {
        if (expected.since > version_for(outline.settings, outline.is_frozen)) continue;
        // Without classifiers nothing was steered, and the model may now have some that steer.
        if (expected.section == Section::steering && !outline.settings.fusion) {
            reader.section(expected.tag);
        } else {
            read_section(expected.tag, [&](Reader& from) { learner.transfer(expected.section, from); });
        }
    }
    if (outline.settings.fusion)
        read_section(fusion_tag, [&](Reader& from) { learner.audience().follower->transfer(from); });
    stream::Sentry* sentry = learner.audience().sentry;
    if (outline.settings.signal && sentry == nullptr) reader.section(baseline_tag);
    if (outline.settings.signal && sentry != nullptr)
        read_section(baseline_tag, [&](Reader& from) { sentry->transfer(from); });
    learner.is_frozen = outline.is_frozen;
    if (is_whole && !reader.failed() && reader.rest().empty() && learner.finish_loading() && model.invariants_hold()) {
        if (!outline.settings.signal && sentry != nullptr) sentry->refresh();
        return Status::ok;
    }
    ModelAccess::reset(model);
    return Status::snapshot_damaged;
}

}  // namespace
}  // namespace snapshot

Result<SnapshotInfo> inspect(std::span<const std::byte> snapshot) {
    const auto outline = snapshot::read_outline(snapshot);
    if (!outline) return outline.error();
    return SnapshotInfo{outline->model_bytes(), outline->notes};
}

Result<Model> load(std::span<const std::byte> snapshot, const std::optional<FusionConfig>& fusion,
                   const std::optional<SignalConfig>& signal) {
    const auto outline = snapshot::read_outline(snapshot);
    if (!outline) return outline.error();
    float scales[channel_limit];
    std::ranges::copy(outline->scales, reinterpret_cast<std::byte*>(scales));
    Config config = outline->settings;
    config.algorithm = algorithms[static_cast<std::size_t>(config.algorithm.kind)];
    config.metric = metrics[static_cast<std::size_t>(config.metric.kind)];
    if (config.fusion) config.fusion->factory = &stream::fusion_factory;
    if (config.signal) config.signal->factory = &stream::baseline_factory;
    config.scales = {scales, outline->scales.size() / sizeof(float)};
    if (validate(config) != Status::ok) return Status::snapshot_damaged;

    if (fusion && !snapshot::can_hold(fusion, *outline)) return Status::incompatible_model;
    if (signal && signal->window != config.window()) return Status::incompatible_model;
    if (fusion) config.fusion = fusion;
    if (signal) config.signal = signal;

    Result<Model> model = ModelAccess::create(config);
    if (!model) return model;
    const Status status = snapshot::read_state(*model, *outline);
    if (status != Status::ok) return status;
    return model;
}

Status restore(Model& model, std::span<const std::byte> snapshot) {
    const auto outline = snapshot::read_outline(snapshot);
    if (!outline) return outline.error();
    if (!snapshot::has_config(*outline, model.config())) return Status::incompatible_model;
    ModelAccess::reset(model);
    const Status status = snapshot::read_state(model, *outline);
    ModelAccess::learner(model).show_codebook();
    return status;
}

}  // namespace ambit
