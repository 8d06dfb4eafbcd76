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

template <class Value>
Value& setting(Settings& settings, Value Config::*field) {
    return settings.config.*field;
}
template <class Value>
Value& setting(Settings& settings, Value FusionConfig::*field) {
    return settings.fusion.*field;
}

template <auto field>
constexpr ModelOption number_option(const char* name, const char* value_name, const char* help) {
    return {name,
            "",
            value_name,
            help,
            [](std::string_view text, Settings& settings) { return parse_number(text, setting(settings, field)); },
            [](const Settings& settings) {
                Settings copy = settings;
                return fmt::to_string(setting(copy, field));
            }};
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

bool parse_error_trained(std::string_view text, Settings& settings) {
    settings.fusion.error_trained = text == "on";
    return text == "on" || text == "off";
}

std::string show_error_trained(const Settings& settings) { return settings.fusion.error_trained ? "on" : "off"; }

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
    number_option<&FusionConfig::prototypes>("prototypes", "N",
                                             "Per classifier; more follow finer borders between classes"),
    {"error-trained", "", "", "Move centroids and scales to where the classifiers err least", parse_error_trained,
     show_error_trained},
    number_option<&FusionConfig::training_delay>("training-delay", "LABELS",
                                                 "On a stream, error training starts after so many"),
};

/// Borrows the scales.
Config config_of(const Settings& settings, std::size_t channels) {
    Config config = settings.config;
    config.channels = static_cast<std::uint32_t>(channels);
    config.scales = settings.scales;
    // Else the classifiers come with the first label. Settings of their own need them now, to be saved.
    if (config.fusion || settings.fusion != default_fusion) config.fusion = settings.fusion;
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
    return objection_to_config(config_of(settings, channels), most_bytes);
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
    Settings saved{config, {config.scales.begin(), config.scales.end()}, config.fusion.value_or(default_fusion)};
    const Settings wanted = applied(*this, saved);
    // A model without classifiers has no settings for them to contradict.
    if (!config.fusion) saved.fusion = wanted.fusion;
    for (const ModelOption& option : options) {
        if (option.show(wanted) == option.show(saved)) continue;
        fail("{} {} contradicts the model in {}, which has {}",
             *option.short_flag != 0 ? option.short_flag : fmt::format("--{}", option.name), option.show(wanted),
             path.string(), option.show(saved));
    }
    if (config.fusion || wanted.fusion == default_fusion) return named;
    if (const std::string objection = widen(named.model, wanted.fusion); !objection.empty()) fail("{}", objection);
    return named;
}

}  // namespace ambit
