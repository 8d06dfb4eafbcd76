#include "ambit/codebook_copy.hpp"

#include <cstring>

#include "snapshot/format.hpp"
#include "snapshot/reader.hpp"
#include "stream/geometry.hpp"
#include "stream/model_access.hpp"

namespace ambit {
namespace {

/// The first number of a geometry's bytes.
constexpr std::uint32_t geometry_version = 1;

struct Collector final : batch::Archive {
    std::vector<std::byte> bytes;

    bool is_loading() const override { return false; }
    void copy(void* from, std::size_t size) override {
        bytes.resize(bytes.size() + size);
        std::memcpy(&bytes[bytes.size() - size], from, size);
    }
};

struct Hasher final : batch::Archive {
    XXH64_state_t state{};

    Hasher() { XXH64_reset(&state, 0); }
    bool is_loading() const override { return false; }
    /// Inlined, GCC 12 warns of a path that short fields never take.
    [[gnu::noinline]] void copy(void* from, std::size_t size) override { XXH64_update(&state, from, size); }
};

void transfer_method(batch::Archive& archive, Config& config) {
    std::uint32_t version = geometry_version;
    archive(version, config.algorithm.kind, config.metric.kind, config.linkage, config.fuzziness, config.sketch_points);
    if (version != geometry_version) archive.fail();
}

void write_geometry(batch::Archive& archive, const stream::Assigner& assigner) {
    if (assigner.geometry() == nullptr) return;
    Config config = assigner.config();
    transfer_method(archive, config);
    stream::Geometry(*assigner.geometry()).transfer(archive);
}

struct CopyMemory {
    CopyMemory(detail::Arena& arena, const Config& settings)
        : codebook(arena, detail::Shape(settings)),
          geometry_memory(arena, settings),
          config(arena.take<Config>(1)),
          geometry(arena.take<stream::Geometry>(1)),
          assigner(arena.take<stream::Assigner>(1)) {}

    detail::CodebookMemory codebook;
    detail::GeometryMemory geometry_memory;
    std::span<Config> config;
    std::span<stream::Geometry> geometry;
    std::span<stream::Assigner> assigner;
};

/// Whether a model could have this config, had it the classifiers and the count that a copy knows nothing of.
bool is_possible(Config config) {
    config.max_contexts = config.contexts;
    if (config.algorithm != geodesic) config.contexts = 0;
    if (config.algorithm.needs_labels()) config.fusion = FusionConfig{.factory = nullptr};
    return validate(config) == Status::ok;
}

}  // namespace

std::vector<std::byte> geometry_of(const Codebook& codebook) {
    Collector collector;
    write_geometry(collector, ModelAccess::assigner(codebook));
    return std::move(collector.bytes);
}

std::uint64_t Codebook::fingerprint() const {
    Hasher hasher;
    const Config& config = assigner_->config();
    hasher(config.algorithm.is_fuzzy() ? float{config.fuzziness} : 0.0F, std::span(assigner_->channel_scales));
    for (Context context : contexts())
        hasher(context.id, context.slot, context.radius, context.outlier_distance, assigner_->centroids[context.slot]);
    write_geometry(hasher, *assigner_);
    return XXH64_digest(&hasher.state);
}

Result<CodebookCopy> CodebookCopy::create(const Contents& contents) {
    if (contents.scales.size() > channel_limit || !stream::Assigner::can_hold(contents.contexts, contents.scales))
        return Status::bad_codebook;
    Config config{.channels = static_cast<std::uint32_t>(contents.scales.size()),
                  .contexts = contents.contexts.empty() ? 1 : contents.contexts.back().slot + 1};
    snapshot::Reader reader(contents.geometry);
    if (!contents.geometry.empty()) {
        transfer_method(reader, config);
    } else if (contents.fuzziness != 0) {
        config.algorithm = fuzzy;
        config.fuzziness = contents.fuzziness;
    }
    if (!is_possible(config) || config.is_plain() != contents.geometry.empty()) return Status::bad_codebook;

    const std::size_t size = detail::bytes_of<CopyMemory>(config);
    detail::Buffer buffer = detail::allocate(size);
    if (buffer == nullptr) return Status::out_of_memory;
    std::fill_n(buffer.get(), size, std::byte{});
    detail::Arena arena(buffer.get());
    const CopyMemory memory(arena, config);
    const Config& kept = *std::construct_at(memory.config.data(), config);
    stream::Geometry* geometry =
        config.is_plain() ? nullptr : std::construct_at(memory.geometry.data(), memory.geometry_memory, kept);
    if (geometry != nullptr) {
        geometry->transfer(reader);
        if (reader.failed() || !geometry->is_sound() || geometry->clustering.count != contents.contexts.size())
            return Status::bad_codebook;
    }
    stream::Assigner* assigner = std::construct_at(memory.assigner.data(), memory.codebook, kept, geometry);
    assigner->version = contents.version;
    assigner->copy(contents.contexts, contents.scales);
    return CodebookCopy(assigner, std::move(buffer));
}

}  // namespace ambit
