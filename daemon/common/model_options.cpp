#include "common/model_options.hpp"

#include <fmt/format.h>

#include <charconv>

#include "common/method_names.hpp"
#include "common/window_rows.hpp"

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
template <class Value>
Value& setting(Settings& settings, Value SignalConfig::*field) {
    return settings.signal.*field;
}
template <class Value>
Value& setting(Settings& settings, Value WindowConfig::*field) {
    return settings.signal.window.*field;
}

template <auto field>
constexpr ModelOption number_option(const char* name, const char* value_name, const char* help,
                                    bool is_adjustable = false) {
    return {name,
            "",
            value_name,
            help,
            [](std::string_view text, Settings& settings) { return parse_number(text, setting(settings, field)); },
            [](const Settings& settings) {
                Settings copy = settings;
                return fmt::to_string(setting(copy, field));
            },
            is_adjustable};
}

template <auto field>
constexpr ModelOption age_option(const char* name, const char* help) {
    ModelOption option = number_option<field>(name, "SAMPLES|DURATION", help);
    option.parse = [](std::string_view text, Settings& settings) {
        constexpr std::pair<std::string_view, double> units[] = {
            {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}};
        double& age = settings.config.*field;
        for (const auto& [unit, seconds] : units) {
            if (!text.ends_with(unit) || !parse_number(text.substr(0, text.size() - unit.size()), age)) continue;
            age *= seconds;
            return settings.is_timed = true;
        }
        return parse_number(text, age);
    };
    return option;
}

bool parse_contexts(std::string_view text, Settings& settings) {
    settings.config.contexts = 0;
    return text == "auto" || (parse_number(text, settings.config.contexts) && settings.config.contexts != 0);
}

std::string show_contexts(const Settings& settings) {
    return settings.config.contexts != 0 ? fmt::to_string(settings.config.contexts) : "auto";
}

template <class Value, std::size_t count>
bool parse_choice(std::string_view text, const std::array<std::string_view, count>& names,
                  const std::array<Value, count>& values, Value& value) {
    const auto place = static_cast<std::size_t>(std::ranges::find(names, text) - names.begin());
    if (place != count) value = values.at(place);
    return place != count;
}

template <auto field, const auto& names, const auto& values>
constexpr ModelOption choice_option(const char* name, const char* value_name, const char* help) {
    return {name,
            "",
            value_name,
            help,
            [](std::string_view text, Settings& settings) {
                return parse_choice(text, names, values, settings.config.*field);
            },
            [](const Settings& settings) { return name_of(settings.config.*field); }};
}

template <class Number>
bool parse_list(std::string_view text, char separator, std::vector<Number>& numbers) {
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        if (!parse_number(text.substr(start, end - start), numbers.emplace_back())) return false;
        start = end + 1;
    }
    return true;
}

bool parse_grid(std::string_view text, Settings& settings) {
    std::vector<std::uint16_t> sides;
    if (!parse_list(text, 'x', sides) || sides.size() != 2) return false;
    const std::uint32_t nodes = std::uint32_t{sides[0]} * sides[1];
    settings.config.grid_columns = sides[1];
    const std::uint32_t given = std::exchange(settings.config.contexts, nodes);
    if (given != 0 && given != nodes) fail("--grid {} has {} nodes, but -k is {}", text, nodes, given);
    return nodes != 0;
}

std::string show_grid(const Settings& settings) {
    const Config& config = settings.config;
    return config.algorithm == som
               ? fmt::format("{}x{}", config.capacity() / config.map_columns(), config.map_columns())
               : "the squarest";
}

bool parse_wcd(std::string_view text, Settings& settings) {
    std::vector<float> numbers;
    if (!parse_list(text, ',', numbers) || numbers.size() != 4) return false;
    settings.config.wcd = {numbers[0], numbers[1], numbers[2], numbers[3]};
    return true;
}

std::string show_wcd(const Settings& settings) {
    const std::optional<WcdConstants>& given = settings.config.wcd;
    return given ? fmt::format("{},{},{},{}", given->alpha, given->beta, given->s1, given->s2) : "by validation";
}

bool parse_scale(std::string_view text, Settings& settings) {
    settings.scales.clear();
    settings.config.scaling = text == "standard" ? Scaling::standard : text == "none" ? Scaling::none : Scaling::given;
    return settings.config.scaling != Scaling::given || parse_list(text, ',', settings.scales);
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

bool parse_hop(std::string_view text, Settings& settings) {
    return parse_number(text, settings.signal.window.hop) && settings.signal.window.hop != 0;
}

std::string show_hop(const Settings& settings) {
    return settings.signal.window.length != 0 ? fmt::to_string(settings.signal.window.step()) : "half the window";
}

bool parse_features(std::string_view text, Settings& settings) {
    std::uint32_t& features = settings.signal.window.features = text == "all" ? feature::all : 0;
    for (std::size_t start = 0, end = 0; text != "all" && start <= text.size(); start = end + 1) {
        end = std::min(text.find(',', start), text.size());
        const auto* word = std::ranges::find(feature_words, text.substr(start, end - start));
        if (word == feature_words.end()) return false;
        features |= 1U << (word - feature_words.begin());
    }
    return true;
}

std::string show_features(const Settings& settings) {
    std::vector<std::string_view> words;
    for (std::size_t bit = 0; bit < feature_words.size(); ++bit) {
        if (settings.signal.window.has(1U << bit)) words.push_back(feature_words[bit]);
    }
    return fmt::to_string(fmt::join(words, ","));
}

/// They are applied in this order, so one that needs another comes after it.
constexpr ModelOption options[] = {
    number_option<&WindowConfig::length>("window", "SAMPLES",
                                         "Cluster the features of windows of this length; 0 clusters samples"),
    {"hop", "", "SAMPLES", "From one window to the next", parse_hop, show_hop},
    {"features", "", "NAME,NAME", "Of each window: any of mean, std, min, max, rms, slope and bands, or all",
     parse_features, show_features},
    number_option<&WindowConfig::bands>("bands", "N", "The octaves of the bands feature"),
    number_option<&SignalConfig::dwell>("dwell", "N",
                                        "Keep a source's context until another has won so many times in a row", true),
    number_option<&SignalConfig::sensitivity>("sensitivity", "S",
                                              "The higher, the smaller a change that starts an alarm", true),
    {"contexts", "-k", "N|auto", "How many contexts to keep; auto finds the number", parse_contexts, show_contexts},
    number_option<&Config::max_contexts>("max-contexts", "N", "The most contexts that auto may use"),
    choice_option<&Config::algorithm, algorithm_names, algorithms>(
        "algorithm", "NAME", "kmeans, fuzzy, noise, gk, som, art, geodesic, supervised or wcd; see docs/methods.md"),
    choice_option<&Config::metric, metric_names, metrics>(
        "metric", "NAME", "euclidean, mahalanobis or cosine; for fit also manhattan, hamming or jaccard"),
    choice_option<&Config::linkage, linkage_names, linkages>(
        "linkage", "NAME", "Measure to a context's centre; for fit also its medoid, nearest or farthest member"),
    number_option<&Config::fuzziness>("fuzziness", "M",
                                      "Above 1; the higher, the softer the borders of fuzzy contexts"),
    {"scale", "", "standard|none|S1,S2,...", "Divide each channel by its standard deviation, by nothing, or by these",
     parse_scale, show_scale},
    age_option<&Config::half_life>(
        "half-life", "The age at which a sample counts half, such as 5000, 90s, 30min, 2h or 7d; 0 never forgets"),
    age_option<&Config::expiry>("expiry", "Retire a context that has been idle this long; 0 never does"),
    number_option<&Config::sketch_points>(
        "sketch-points", "N", "More give slightly better contexts for more memory; 0 chooses by the contexts"),
    number_option<&Config::seed>("seed", "N", "The same samples and seed give the same model"),
    number_option<&Config::noise_distance>("noise-distance", "D",
                                           "For noise: a sample farther than this is noise; 0 chooses"),
    number_option<&Config::vigilance>("vigilance", "V",
                                      "For art, below 1: the higher, the smaller the contexts; 0 chooses"),
    {"grid", "", "ROWSxCOLUMNS", "For som: the map, which has -k nodes", parse_grid, show_grid},
    number_option<&Config::neighbours>("neighbours", "N", "For geodesic: the edges of each sample; 0 chooses"),
    number_option<&Config::label_weight>("label-weight", "W",
                                         "For supervised: the higher, the more a context holds to one class"),
    {"wcd", "", "ALPHA,BETA,S1,S2", "For wcd: the constants of its pair costs", parse_wcd, show_wcd},
    number_option<&FusionConfig::prototypes>("prototypes", "N",
                                             "Per classifier; more follow finer borders between classes"),
    {"error-trained", "", "", "Move centroids and scales to where the classifiers err least", parse_error_trained,
     show_error_trained},
    number_option<&FusionConfig::training_delay>("training-delay", "LABELS",
                                                 "On a stream, error training starts after so many"),
};

/// For a source of so many channels. Borrows the scales.
Config config_of(const Settings& settings, std::size_t channels) {
    Config config = settings.config;
    config.signal = settings.signal;
    config.channels = settings.signal.window.width(static_cast<std::uint32_t>(channels));
    config.scales = settings.scales;
    // Else the classifiers come with the first label. Settings of their own need them now, to be saved.
    if (config.fusion || settings.fusion != default_fusion || config.algorithm.needs_labels())
        config.fusion = settings.fusion;
    return config;
}

/// Applies the options one by one, so that an error can name the one at fault.
Settings applied(const GivenOptions& given, Settings settings) {
    for (const ModelOption& option : options) {
        const auto value = given.values.find(option.name);
        if (value == given.values.end()) continue;
        if (!option.parse(value->second, settings)) {
            const bool is_choice = std::string_view(option.value_name).starts_with("NAME");
            fail("--{} takes {}, not {}{}", option.name, option.value_name, in_quotes(value->second),
                 is_choice ? fmt::format(" ({})", option.help) : "");
        }
        // Whether the bands suit the window depends on their number, which comes next.
        if (value->first == "features" && given.values.contains("bands")) continue;
        const std::size_t channels = settings.scales.size() / settings.signal.window.features_per_channel();
        const Status status = validate(config_of(settings, std::max<std::size_t>(1, channels)));
        if (status != Status::ok)
            fail("--{}{}: {}", option.name, *option.value_name != 0 ? " " + printable(value->second) : "",
                 describe(status));
    }
    return settings;
}

}  // namespace

std::span<const ModelOption> model_options() { return options; }

void GivenOptions::check() const { applied(*this, {}); }

std::string GivenOptions::objection_to(std::uint32_t channels, std::size_t most_bytes) const {
    const Settings settings = applied(*this, {});
    const std::uint32_t width = settings.signal.window.width(channels);
    if (!settings.scales.empty() && settings.scales.size() != width) {
        return fmt::format("--scale has {} values for {} {}", settings.scales.size(), width,
                           width == channels ? "channels" : "features");
    }
    return objection_to_config(config_of(settings, channels), most_bytes);
}

Settings GivenOptions::settings_for(std::uint32_t channels) const {
    if (const std::string objection = objection_to(channels); !objection.empty()) fail("{}", objection);
    Settings settings = applied(*this, {});
    settings.config = config_of(settings, channels);
    return settings;
}

WindowConfig GivenOptions::window() const { return applied(*this, {}).signal.window; }

void GivenOptions::check_for_stream() const {
    if (applied(*this, {}).config.needs_table()) fail("{}; use 'ambit fit'", describe(Status::needs_table));
}

NamedModel GivenOptions::create_model(std::uint32_t channels, Names names) const {
    check_for_stream();
    const Settings settings = settings_for(channels);
    Result<Model> model = Model::create(settings.config);
    if (!model) fail("{}", describe(model.error()));
    return {*std::move(model), std::move(names), settings.is_timed};
}

NamedModel GivenOptions::agreeing(NamedModel named, const std::string& name) const {
    const Config& config = named.model.config();
    Settings saved{
        config, {config.scales.begin(), config.scales.end()}, config.fusion.value_or(default_fusion), *config.signal};
    const Settings wanted = applied(*this, saved);
    // A model without classifiers has no settings for them to contradict.
    if (!config.fusion) saved.fusion = wanted.fusion;
    for (const ModelOption& option : options) {
        if (option.is_adjustable || option.show(wanted) == option.show(saved)) continue;
        fail("{} {} contradicts the model in {}, which has {}",
             *option.short_flag != 0 ? option.short_flag : fmt::format("--{}", option.name), option.show(wanted), name,
             option.show(saved));
    }
    if (!config.fusion && wanted.fusion != default_fusion) {
        if (const std::string objection = widen(named.model, wanted.fusion); !objection.empty()) fail("{}", objection);
    }
    adjust(named.model, wanted.signal);
    if (freezes && named.model.freeze() != Status::ok) fail("{}: {}", name, describe(Status::not_ready));
    return named;
}

}  // namespace ambit
