#include "common/model_options.hpp"

#include <fmt/format.h>

#include <charconv>

namespace ambit {
namespace {

template <class Number>
bool parse_number(std::string_view text, Number& number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size();
}

template <auto field>
constexpr ModelOption number_option(const char* name, const char* value_name, const char* help) {
    return {name,
            "",
            value_name,
            help,
            [](std::string_view text, Settings& settings) { return parse_number(text, settings.config.*field); },
            [](const Settings& settings) { return fmt::to_string(settings.config.*field); }};
}

bool parse_contexts(std::string_view text, Settings& settings) {
    settings.config.contexts = 0;
    return text == "auto" || (parse_number(text, settings.config.contexts) && settings.config.contexts != 0);
}

std::string show_contexts(const Settings& settings) {
    return settings.config.contexts != 0 ? fmt::to_string(settings.config.contexts) : "auto";
}

bool parse_algorithm(std::string_view text, Settings& settings) {
    settings.config.algorithm = text == "fuzzy" ? fuzzy : kmeans;
    return text == "fuzzy" || text == "kmeans";
}

std::string show_algorithm(const Settings& settings) { return settings.config.algorithm == fuzzy ? "fuzzy" : "kmeans"; }

bool parse_scale(std::string_view text, Settings& settings) {
    settings.scales.clear();
    settings.config.scaling = text == "standard" ? Scaling::standard : text == "none" ? Scaling::none : Scaling::given;
    for (std::size_t start = 0; settings.config.scaling == Scaling::given && start <= text.size();) {
        const std::size_t end = std::min(text.find(',', start), text.size());
        if (!parse_number(text.substr(start, end - start), settings.scales.emplace_back())) return false;
        start = end + 1;
    }
    return true;
}

std::string show_scale(const Settings& settings) {
    if (settings.config.scaling == Scaling::given) return fmt::to_string(fmt::join(settings.scales, ","));
    return settings.config.scaling == Scaling::standard ? "standard" : "none";
}

constexpr ModelOption options[] = {
    {"contexts", "-k", "N|auto", "How many contexts to keep; auto finds the number", parse_contexts, show_contexts},
    number_option<&Config::max_contexts>("max-contexts", "N", "The most contexts that auto may use"),
    {"algorithm", "", "kmeans|fuzzy", "With fuzzy, a sample belongs to every context by degree", parse_algorithm,
     show_algorithm},
    number_option<&Config::fuzziness>("fuzziness", "M",
                                      "Above 1; the higher, the softer the borders of fuzzy contexts"),
    {"scale", "", "standard|none|S1,S2,...", "Divide each channel by its standard deviation, by nothing, or by these",
     parse_scale, show_scale},
    number_option<&Config::half_life>("half-life", "SAMPLES", "The age at which a sample counts half; 0 never forgets"),
    number_option<&Config::expiry>("expiry", "SAMPLES", "Retire a context that has been idle this long; 0 never does"),
    number_option<&Config::sketch_points>(
        "sketch-points", "N", "More give slightly better contexts for more memory; 0 chooses by the contexts"),
    number_option<&Config::seed>("seed", "N", "The same samples and seed give the same model"),
};

/// Borrows the scales.
Config config_of(const Settings& settings, std::size_t channels) {
    Config config = settings.config;
    config.channels = static_cast<std::uint32_t>(channels);
    config.scales = settings.scales;
    return config;
}

/// Applies the options one by one, so that an error can name the one at fault.
Settings applied(const GivenOptions& given, Settings settings) {
    for (const ModelOption& option : options) {
        const auto value = given.values.find(option.name);
        if (value == given.values.end()) continue;
        if (!option.parse(value->second, settings)) {
            fail("--{} takes {}, not {}", option.name, option.value_name, in_quotes(value->second));
        }
        const Status status = validate(config_of(settings, std::max<std::size_t>(1, settings.scales.size())));
        if (status != Status::ok) fail("--{} {}: {}", option.name, printable(value->second), describe(status));
    }
    return settings;
}

}  // namespace

std::span<const ModelOption> model_options() { return options; }

void GivenOptions::check() const { applied(*this, {}); }

std::string GivenOptions::objection_to(std::uint32_t channels, std::size_t most_bytes) const {
    const Settings settings = applied(*this, {});
    if (!settings.scales.empty() && settings.scales.size() != channels) {
        return fmt::format("--scale has {} values for {} channels", settings.scales.size(), channels);
    }
    const std::size_t bytes = required_bytes(config_of(settings, channels));
    if (bytes <= most_bytes) return {};
    return fmt::format("a model of {} channels needs {} MiB, which is more than --max-memory", channels,
                       (bytes >> 20U) + 1);
}

Model GivenOptions::create_model(std::uint32_t channels) const {
    if (const std::string objection = objection_to(channels); !objection.empty()) fail("{}", objection);
    Result<Model> model = Model::create(config_of(applied(*this, {}), channels));
    if (!model) fail("{}", describe(model.error()));
    return *std::move(model);
}

NamedModel GivenOptions::read_agreeing(const std::filesystem::path& path) const {
    NamedModel named = read_model(path);
    const Config& config = named.model.config();
    const Settings saved{config, {config.scales.begin(), config.scales.end()}};
    const Settings wanted = applied(*this, saved);
    for (const ModelOption& option : options) {
        if (option.show(wanted) == option.show(saved)) continue;
        fail("{} {} contradicts the model in {}, which has {}",
             *option.short_flag != 0 ? option.short_flag : fmt::format("--{}", option.name), option.show(wanted),
             path.string(), option.show(saved));
    }
    return named;
}

}  // namespace ambit
