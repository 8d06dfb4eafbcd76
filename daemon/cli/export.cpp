#include <fmt/format.h>

#include <cmath>

#include "ambit/fixed_classifiers.hpp"
#include "cli/commands.hpp"
#include "common/files.hpp"

namespace ambit::cli {
namespace {

constexpr std::string_view first_words = "/* Written by ambit export";

std::string literal_of(float value) { return std::isinf(value) ? "INFINITY" : fmt::format("{:#}F", value); }
std::string literal_of(std::uint16_t value) { return fmt::to_string(value); }

/// In octal wherever a compiler could make something else of it.
std::string literal_of(std::string_view text) {
    std::string literal = "\"";
    for (const char character : text) {
        const bool is_safe = std::isalnum(character & 0xFF) != 0 ||
                             std::string_view(" _-.,:()").find(character) != std::string_view::npos;
        literal += is_safe ? std::string(1, character) : fmt::format("\\{:03o}", character & 0xFF);
    }
    return literal + '"';
}

/// C source, in which every name starts with that of the model.
class Source {
public:
    explicit Source(std::string prefix) : prefix_(std::move(prefix)) {}

    /// Returns its name, or a null pointer if it is empty.
    std::string array_of(std::string_view type, std::string_view name, const Names& literals) {
        constexpr std::size_t line_width = 100;
        if (literals.empty()) return "0";
        text += fmt::format("static {} {}_{}[] = {{", type, prefix_, name);
        std::size_t line_start = 0;
        for (const std::string& literal : literals) {
            if (line_start == 0 || text.size() - line_start + literal.size() > line_width)
                line_start = (text += "\n   ").size();
            text += fmt::format(" {},", literal);
        }
        text += "\n};\n";
        return fmt::format("{}_{}", prefix_, name);
    }

    template <class Values>
    std::string array(std::string_view type, std::string_view name, const Values& values) {
        Names literals;
        for (const auto& value : values) literals.push_back(literal_of(value));
        return array_of(type, name, literals);
    }

    std::string text;

private:
    std::string prefix_;
};

std::string write_classifiers(Source& source, const FixedClassifiers& classifiers) {
    Names entries;
    for (const FixedClassifiers::One& one : classifiers.all) {
        const auto floats = [&](const char* name, const std::vector<float>& values) {
            return source.array("const float", fmt::format("{}_{}", name, entries.size()), values);
        };
        const Names fields{fmt::to_string(one.classes.size()),
                           literal_of(one.trust),
                           floats("origin", one.origin),
                           floats("map", one.map),
                           floats("images", one.images),
                           floats("weights", one.weights),
                           source.array("const uint16_t", fmt::format("classes_{}", entries.size()), one.classes)};
        entries.push_back(fmt::format("{{{}}}", fmt::join(fields, ", ")));
    }
    return source.array_of("const ambit_fixed_classifier", "classifiers", entries);
}

std::string header_of(const NamedModel& named, const std::string& name) {
    const Codebook codebook = named.model.codebook();
    const FixedClassifiers classifiers = fixed_classifiers_of(named.model);
    std::vector<float> gains;
    std::vector<float> centroids;
    Names contexts;
    Names labels;
    for (const float scale : codebook.scales()) gains.push_back(scale != 0 ? 1 / scale : -1);
    for (const Context& context : codebook.contexts()) {
        centroids.insert(centroids.end(), context.centroid.begin(), context.centroid.end());
        contexts.push_back(fmt::format("{{{}U, {}, {}}}", context.id, literal_of(context.radius),
                                       literal_of(context.outlier_distance)));
    }
    for (Class index = 0; !classifiers.all.empty() && index < named.model.fusion()->class_count(); ++index)
        labels.emplace_back(named.model.fusion()->label_of(index));

    Source source(name);
    source.text = fmt::format(
        "{}, from the codebook with the fingerprint {:016x}. */\n#pragma once\n\n#include <ambit/fixed.h>\n\n",
        first_words, codebook.fingerprint());
    source.text += fmt::format("enum {{ {0}_channels = {1}, {0}_scratch = AMBIT_FIXED_SCRATCH({1}, {2}) }};\n", name,
                               codebook.channels(), labels.size());
    if (const WindowConfig window = named.model.config().window(); window.length != 0) {
        source.text += fmt::format(
            "/* The channels are the features of this ambit_window. */\n#define {}_window {{{}, {}, {}, {}}}\n", name,
            window.length, window.step(), window.features, window.bands);
    }
    const Names inputs = named.inputs();
    for (std::size_t c = 0; c < inputs.size(); ++c)
        source.text += fmt::format("/* Channel {} is {}. */\n", c, literal_of(inputs[c]));
    source.text += '\n';
    const Names arrays{source.array("const float", "gains", gains), source.array("const float", "centroids", centroids),
                       source.array_of("const ambit_fixed_context", "contexts", contexts),
                       write_classifiers(source, classifiers), source.array("const char* const", "labels", labels)};
    return source.text + fmt::format("\nstatic const ambit_fixed_model {} = {{\n    {}, {}, {}, {}, {}}};\n", name,
                                     codebook.channels(), contexts.size(), labels.size(), literal_of(classifiers.power),
                                     fmt::join(arrays, ", "));
}

}  // namespace

void Export::run() const {
    const auto is_letter = [](char each) { return std::isalnum(each & 0xFF) != 0 || each == '_'; };
    if (name.empty() || std::isdigit(name[0] & 0xFF) != 0 || !std::ranges::all_of(name, is_letter))
        fail("--name takes a name for C, not {}", in_quotes(name));
    if (!path.empty()) check_replaceable(path, first_words, "an exported model");
    const NamedModel named = read_model(model);
    if (named.model.codebook().contexts().empty()) fail("{}: {}", model, describe(Status::not_ready));
    if (!named.model.config().is_plain())
        fail("{}: only k-means and fuzzy with the Euclidean distance can be exported", model);
    if (named.model.fusion() != nullptr && !named.model.fusion()->score_columns().empty())
        warn("the experts of {} are left out, so its classifiers answer by the channels alone", model);
    if (named.model.config().signal->dwell > 1)
        warn("the dwell of {} is left out, so each sample gets its nearest context", model);
    const std::string text = header_of(named, name);
    path.empty() ? fmt::print("{}", text) : replace_file(path, std::as_bytes(std::span(text)));
}

}  // namespace ambit::cli
