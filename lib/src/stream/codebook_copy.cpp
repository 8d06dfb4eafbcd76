#include "ambit/codebook_copy.hpp"

#include "stream/assigner.hpp"

namespace ambit {
namespace {

struct CopyMemory {
    CopyMemory(detail::Arena& arena, const Config& settings)
        : codebook(arena, detail::Shape(settings)),
          config(arena.take<Config>(1)),
          assigner(arena.take<stream::Assigner>(1)) {}

    detail::CodebookMemory codebook;
    std::span<Config> config;
    std::span<stream::Assigner> assigner;
};

bool is_possible(const CodebookCopy::Contents& contents) {
    const auto is_context = [&](const Context& context) {
        return context.id != no_context && context.slot < context_limit && context.radius > 0 &&
               context.outlier_distance >= 0 && context.centroid.size() == contents.scales.size() &&
               std::ranges::all_of(context.centroid,
                                   [](float value) { return std::abs(value) <= 2 * magnitude_limit; });
    };
    const auto is_scale = [](float scale) { return scale == 0 || scale >= std::numeric_limits<float>::min(); };
    return contents.scales.size() <= channel_limit && std::ranges::all_of(contents.scales, is_scale) &&
           std::ranges::all_of(contents.contexts, is_context) &&
           std::ranges::adjacent_find(contents.contexts, std::greater_equal(), &Context::slot) ==
               contents.contexts.end();
}

}  // namespace

Result<CodebookCopy> CodebookCopy::create(const Contents& contents) {
    Config config{.channels = static_cast<std::uint32_t>(contents.scales.size()),
                  .contexts = contents.contexts.empty() ? 1 : contents.contexts.back().slot + 1};
    if (contents.fuzziness != 0) {
        config.algorithm = fuzzy;
        config.fuzziness = contents.fuzziness;
    }
    if (!is_possible(contents) || validate(config) != Status::ok) return Status::bad_codebook;

    detail::Arena ruler;
    const CopyMemory measured(ruler, config);
    detail::Buffer buffer = detail::allocate(ruler.used());
    if (buffer == nullptr) return Status::out_of_memory;
    detail::Arena arena(buffer.get());
    const CopyMemory memory(arena, config);
    stream::Assigner* assigner =
        std::construct_at(memory.assigner.data(), memory.codebook, *std::construct_at(memory.config.data(), config));
    assigner->version = contents.version;
    assigner->copy(contents.contexts, contents.scales);
    return CodebookCopy(assigner, std::move(buffer));
}

}  // namespace ambit
