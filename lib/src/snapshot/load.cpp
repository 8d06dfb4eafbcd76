#include <cstring>

#include "snapshot/format.hpp"

namespace ambit {
namespace snapshot {
namespace {

using Bytes = std::span<const std::byte>;

/// Reading past the end fails it, and leaves the field as it was.
class Reader final : public Archive {
public:
    explicit Reader(Bytes bytes) : rest_(bytes) {}

    bool is_loading() const override { return true; }
    Bytes rest() const { return rest_; }

    /// The contents of the next section, which must have this tag.
    Bytes section(std::uint32_t expected_tag) {
        std::uint32_t tag = 0;
        std::uint64_t size = 0;
        (*this)(tag, size);
        if (tag != expected_tag) fail();
        return take(size);
    }

private:
    Bytes take(std::uint64_t size) {
        if (size > rest_.size()) fail();
        if (failed()) return {};
        const Bytes taken = rest_.first(static_cast<std::size_t>(size));
        rest_ = rest_.subspan(taken.size());
        return taken;
    }

    void copy(void* bytes, std::size_t size) override { std::ranges::copy(take(size), static_cast<std::byte*>(bytes)); }

    Bytes rest_;
};

/// A snapshot whose checksums are right.
struct Outline {
    /// Without the scales, which may be misaligned, and without the code of the algorithm and the classifiers, which
    /// may not be linked.
    Config settings;
    Bytes scales;
    Bytes notes;
    Bytes state;

    /// Scales take no memory of their own, so a config without them has the same size.
    std::size_t model_bytes() const {
        Config config = settings;
        config.scaling = Scaling::none;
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
        Reader fusion_reader(reader.section(fusion_config_tag));
        transfer_settings(fusion_reader, outline.settings.fusion.emplace(FusionConfig{.factory = nullptr}));
        if (fusion_reader.failed() || !fusion_reader.rest().empty()) return Status::snapshot_damaged;
    }
    outline.notes = reader.section(notes_tag);
    outline.state = reader.rest();

    const Config& settings = outline.settings;
    const std::size_t scales = settings.scaling == Scaling::given ? settings.channels : 0;
    if (reader.failed() || config_reader.failed() || settings.algorithm.kind > Algorithm::Kind::fuzzy ||
        settings.scaling > Scaling::given || outline.model_bytes() == 0 ||
        outline.scales.size() != scales * sizeof(float)) {
        return Status::snapshot_damaged;
    }
    return outline;
}

bool can_hold(const std::optional<FusionConfig>& room, const std::optional<FusionConfig>& stored) {
    if (!stored || !room) return !stored;
    return stored->classes <= room->classes && stored->experts <= room->experts &&
           stored->score_capacity() <= room->score_capacity() && stored->prototypes == room->prototypes &&
           stored->error_trained == room->error_trained && stored->training_delay == room->training_delay;
}

bool has_config(const Outline& outline, const Config& config) {
    const Config& stored = outline.settings;
    return stored.channels == config.channels && stored.contexts == config.contexts &&
           stored.capacity() == config.capacity() && stored.algorithm == config.algorithm &&
           stored.fuzziness == config.fuzziness && stored.scaling == config.scaling &&
           stored.half_life == config.half_life && stored.expiry == config.expiry &&
           stored.sketch_capacity() == config.sketch_capacity() && can_hold(config.fusion, stored.fusion) &&
           std::ranges::equal(outline.scales, std::as_bytes(config.scales));
}

/// The engine is new, or just reset.
Status read_state(stream::Engine& engine, const Outline& outline) {
    Reader reader(outline.state);
    bool is_whole = true;
    for (const StateSection& expected : state_sections) {
        if (expected.since > version_for(outline.settings)) continue;
        Reader section(reader.section(expected.tag));
        engine.transfer(expected.section, section);
        is_whole = is_whole && !section.failed() && section.rest().empty();
    }
    if (is_whole && !reader.failed() && reader.rest().empty() && engine.finish_loading()) return Status::ok;
    engine.reset();
    return Status::snapshot_damaged;
}

}  // namespace
}  // namespace snapshot

Result<SnapshotInfo> inspect(std::span<const std::byte> snapshot) {
    const auto outline = snapshot::read_outline(snapshot);
    if (!outline) return outline.error();
    return SnapshotInfo{outline->model_bytes(), outline->notes};
}

Result<Model> load(std::span<const std::byte> snapshot) {
    const auto outline = snapshot::read_outline(snapshot);
    if (!outline) return outline.error();
    float scales[channel_limit];
    std::ranges::copy(outline->scales, reinterpret_cast<std::byte*>(scales));
    Config config = outline->settings;
    config.algorithm = config.algorithm == fuzzy ? fuzzy : kmeans;
    if (config.fusion) config.fusion->factory = &stream::fusion_factory;
    config.scales = {scales, outline->scales.size() / sizeof(float)};
    if (validate(config) != Status::ok) return Status::snapshot_damaged;

    Result<Model> model = Model::create(config);
    if (!model) return model;
    const Status status = snapshot::read_state(SnapshotAccess::engine(*model), *outline);
    if (status != Status::ok) return status;
    return model;
}

Status restore(Model& model, std::span<const std::byte> snapshot) {
    const auto outline = snapshot::read_outline(snapshot);
    if (!outline) return outline.error();
    if (!snapshot::has_config(*outline, model.config())) return Status::incompatible_model;
    stream::Engine& engine = SnapshotAccess::engine(model);
    engine.reset();
    const Status status = snapshot::read_state(engine, *outline);
    engine.show_codebook();
    return status;
}

}  // namespace ambit
