// Whatever the loader accepts must be a model that works.

#include <cstdlib>
#include <cstring>

#include "ambit/ambit.hpp"
#include "snapshot/format.hpp"

namespace {

using namespace ambit;

/// Larger models are legal, and only slow the search.
constexpr std::size_t most_model_bytes = 2U << 20U;

/// Else nearly every input would end at a checksum.
void seal(std::vector<std::byte>& bytes) {
    snapshot::Header header;
    if (bytes.size() < sizeof header + sizeof(std::uint64_t)) return;
    std::memcpy(&header, bytes.data(), sizeof header);
    header.size = bytes.size();
    header.checksum = header.right_checksum();
    std::memcpy(bytes.data(), &header, sizeof header);
    const std::uint64_t checksum = XXH64(bytes.data(), bytes.size() - sizeof checksum, 0);
    std::memcpy(&bytes[bytes.size() - sizeof checksum], &checksum, sizeof checksum);
}

void use(Model& model) {
    constexpr std::size_t count = 48;
    std::vector<float> values(count * model.config().channels);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * i % 23);
    Samples samples = Samples::packed(values, model.config().channels);
    const std::vector<std::string_view> labels(count, "a");
    if (const Fusion* fusion = model.fusion()) {
        std::vector<Class> classes(count);
        fusion->classify(samples, {.classes = classes});
        samples = samples.labelled(labels);
    }
    std::vector<ContextId> ids(count);
    static_cast<void>(model.learn(samples, {.ids = ids}));
    if (Baseline* baseline = model.baseline()) {
        static_cast<void>(Alarm::create(model.config().channels)->learn(model, samples));
        if (!baseline->is_alarming(ids[0])) baseline->commission();
        baseline->accept(ids[0]);
    }
    if (save(model).empty()) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::span<const std::byte> input = std::as_bytes(std::span(data, size));
    static_cast<void>(inspect(input));
    std::vector<std::byte> bytes(input.begin(), input.end());
    seal(bytes);
    const Result<SnapshotInfo> info = inspect(bytes);
    if (!info || info->model_bytes > most_model_bytes) return 0;
    if (Result<Model> model = load(bytes)) use(*model);
    return 0;
}
