#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>

#include "ambit/methods.hpp"
#include "ambit/signal_config.hpp"
#include "ambit/status.hpp"

namespace ambit {

namespace stream {
struct FollowerFactory;
extern const FollowerFactory fusion_factory;
}  // namespace stream

/// What a difference in a channel is divided by before it counts towards a distance.
enum class Scaling : std::uint32_t {
    standard,  ///< The channel's standard deviation, learned online, so that units do not matter.
    none,      ///< Nothing.
    given,     ///< `Config::scales`.
};

inline constexpr std::uint32_t channel_limit = 4096;
inline constexpr std::uint32_t context_limit = 4096;
inline constexpr std::uint32_t sketch_point_limit = 1U << 20;
/// The largest size of a value, a weight or a scale. Sums of squares then still fit a float.
inline constexpr float magnitude_limit = 1e15F;

inline constexpr std::uint32_t member_limit = 4096;
inline constexpr std::uint32_t neighbour_limit = 64;

/// Classifiers, and all methods but plain k-means and fuzzy c-means, keep their scratch on the stack. So they take at
/// most `input_limit` channels, and a microcontroller has lower limits.
#if __ARM_ARCH_PROFILE == 'M'
inline constexpr std::uint32_t class_limit = 32;
inline constexpr std::uint32_t input_limit = 32;
inline constexpr std::uint32_t method_context_limit = 64;
inline constexpr std::uint32_t prototype_limit = 32;
inline constexpr std::uint32_t expert_limit = 8;
#else
inline constexpr std::uint32_t class_limit = 1024;
inline constexpr std::uint32_t input_limit = 1024;
inline constexpr std::uint32_t method_context_limit = 1024;
inline constexpr std::uint32_t prototype_limit = 256;
inline constexpr std::uint32_t expert_limit = 64;
#endif
/// The most bytes in a label, or in the name of an expert.
inline constexpr std::uint32_t name_limit = 63;

/// The capacities and settings of a model's classifiers.
struct FusionConfig {
    /// The most labels that differ. Each costs 64 bytes.
    std::uint32_t classes = 32;
    /// The most outside experts.
    std::uint32_t experts = 0;
    /// The most score columns of all experts together. With 0 each may score every class.
    std::uint32_t scores = 0;
    /// Each classifier sums its labels up in this many points. More follow finer borders between classes.
    std::uint32_t prototypes = std::min<std::uint32_t>(64, prototype_limit);
    /// Moves centroids and channel scales to lower the fused error.
    bool error_trained = false;
    /// That starts after this many labels, from settled contexts.
    std::uint32_t training_delay = 1000;
    /// Leave it as it is: it links the classifiers' code into just the programs that have this struct.
    const stream::FollowerFactory* factory = &stream::fusion_factory;

    constexpr bool operator==(const FusionConfig&) const = default;

    constexpr std::uint32_t score_capacity() const {
        return experts == 0 ? 0 : scores != 0 ? scores : experts * classes;
    }
};

struct Config {
    std::uint32_t channels = 0;
    /// How many contexts to keep. With 0 the model finds the number, up to `max_contexts`.
    std::uint32_t contexts = 0;
    std::uint32_t max_contexts = 32;
    Algorithm algorithm = kmeans;
    Metric metric = euclidean;
    Linkage linkage = Linkage::centre;
    /// The exponent m of fuzzy c-means, above 1. The textbook's 2 collapses in high dimensions.
    float fuzziness = 1.25F;
    Scaling scaling = Scaling::standard;
    /// One per channel, in raw units, with `Scaling::given`. They are copied at set-up.
    std::span<const float> scales = {};
    /// The age at which a sample counts half, in samples or in the unit of the time stamps. 0 never forgets.
    double half_life = 0;
    /// A context without a sample for this long retires. Same unit as `half_life`; 0 keeps it for good.
    double expiry = 0;
    /// Points in the sketch, at least 64 and 4 per context. With 0 it is 256 for up to 8 contexts, and 48 more for each
    /// further one. For other methods than the plain two, it is the samples or members that they keep.
    std::uint32_t sketch_points = 0;
    std::uint64_t seed = 1;
    // Each of these is for one algorithm. With 0, or none, it chooses the value from the samples.
    /// Over the scaled channels.
    float noise_distance = 0;
    /// Of ART, below 1. The higher, the smaller its boxes.
    float vigilance = 0;
    /// Of a self-organising map, whose rows follow from `contexts`.
    std::uint32_t grid_columns = 0;
    /// Of each member in the geodesic graph.
    std::uint32_t neighbours = 0;
    std::optional<WcdConstants> wcd = {};
    /// In supervised clustering, the squared length of a label over the mean squared distance to the overall mean.
    float label_weight = 0.5F;

    /// Gives each context a classifier.
    std::optional<FusionConfig> fusion = {};
    /// Gives the model a baseline for alarms. With a window, `channels` counts the features.
    std::optional<SignalConfig> signal = {};

    constexpr WindowConfig window() const { return signal ? signal->window : WindowConfig(); }
    /// Those of the samples before any window.
    constexpr std::uint32_t source_channels() const { return channels / window().features_per_channel(); }

    /// The most contexts that can exist at once. Every slot is below it.
    constexpr std::uint32_t capacity() const { return contexts != 0 ? contexts : max_contexts; }

    constexpr std::uint32_t sketch_capacity() const {
        return sketch_points != 0 ? sketch_points : 48 * std::max(capacity(), std::uint32_t{8}) - 128;
    }

    /// Whether it is k-means or fuzzy c-means with the Euclidean distance to a centre, which are the fastest by far.
    /// Inlined, it lets the linker drop the others' set-up from firmware whose config is a constant.
    [[gnu::always_inline]] constexpr bool is_plain() const {
        return algorithm.kind <= Algorithm::Kind::fuzzy && metric == euclidean && linkage == Linkage::centre;
    }
    /// Whether only `fit` can make such a model.
    constexpr bool needs_table() const {
        return algorithm == geodesic || !metric.has_means() || linkage != Linkage::centre;
    }

    /// How many samples a model keeps to learn a stream by a method that is not plain.
    constexpr std::uint32_t sample_capacity() const {
        return needs_table() ? 0 : sketch_points != 0 ? sketch_points : 64 * std::max(capacity(), std::uint32_t{16});
    }
    /// How many it keeps to assign by.
    constexpr std::uint32_t member_capacity() const {
        return algorithm != geodesic && linkage < Linkage::nearest_member ? 0
               : sketch_points != 0                                       ? sketch_points
                                                                          : 2048;
    }

    /// The width of a self-organising map: as given, or else the squarest.
    constexpr std::uint32_t map_columns() const {
        std::uint32_t columns = grid_columns != 0 ? grid_columns : 1;
        while (grid_columns == 0 && (columns * columns < capacity() || contexts % columns != 0)) ++columns;
        return columns;
    }
};

/// Whether the algorithm, the metric and the settings have a meaning together.
constexpr Status validate_method(const Config& config) {
    using Kind = Algorithm::Kind;
    const Kind kind = config.algorithm.kind;
    if (kind > Kind::wcd || config.metric.kind > Metric::Kind::jaccard || config.linkage > Linkage::farthest_member)
        return Status::bad_method_setting;
    if (kind != Kind::kmeans && !config.metric.has_means()) return Status::metric_needs_kmeans;
    if (kind != Kind::kmeans && config.linkage != Linkage::centre) return Status::linkage_needs_kmeans;
    if (config.scaling == Scaling::given &&
        (kind == Kind::art || (config.metric != euclidean && config.metric != manhattan)))
        return Status::scales_have_no_effect;
    if (kind == Kind::art && config.contexts != 0) return Status::art_finds_count;
    if (kind == Kind::geodesic && config.contexts == 0) return Status::geodesic_needs_count;
    if (config.algorithm.needs_labels() && !config.fusion) return Status::no_classifiers;
    if (!config.is_plain() && config.fusion && config.fusion->error_trained) return Status::training_needs_plain;
    if (!config.is_plain() && (config.channels > input_limit || config.capacity() > method_context_limit ||
                               config.member_capacity() > member_limit))
        return Status::too_large_for_method;

    const auto is_size = [](float size) { return size >= 0 && size <= magnitude_limit; };
    const auto is_wcd = [&](const WcdConstants& given) {
        return is_size(given.alpha) && is_size(given.beta) && is_size(1 / given.s1) && is_size(1 / given.s2);
    };
    const bool are_settings_apt =
        (config.noise_distance == 0 || (kind == Kind::noise && is_size(config.noise_distance))) &&
        (config.vigilance == 0 || (kind == Kind::art && config.vigilance > 0 && config.vigilance < 1)) &&
        (config.grid_columns == 0 || (kind == Kind::som && config.grid_columns <= config.capacity() &&
                                      config.contexts % config.grid_columns == 0)) &&
        (config.neighbours == 0 || (kind == Kind::geodesic && config.neighbours <= neighbour_limit)) &&
        (!config.wcd || (kind == Kind::wcd && is_wcd(*config.wcd))) &&
        (config.label_weight == Config().label_weight || (kind == Kind::supervised && is_size(config.label_weight)));
    return are_settings_apt ? Status::ok : Status::bad_method_setting;
}

constexpr Status validate(const FusionConfig& config, std::uint32_t channels) {
    if (config.classes == 0 || config.classes > class_limit) return Status::bad_classes;
    if (config.prototypes < 4 || config.prototypes > prototype_limit) return Status::bad_prototypes;
    const bool fits =
        config.experts <= expert_limit && std::uint64_t{channels} + config.score_capacity() <= input_limit;
    return fits ? Status::ok : Status::too_many_inputs;
}

/// `Status::ok`, or the first setting that is out of range.
constexpr Status validate(const Config& config) {
    const auto is_duration = [](double time) { return time >= 0 && time <= std::numeric_limits<double>::max(); };
    const auto is_scale = [](float scale) { return scale >= 1 / magnitude_limit && scale <= magnitude_limit; };
    if (config.channels == 0 || config.channels > channel_limit) return Status::bad_channels;
    if (config.capacity() == 0 || config.capacity() > context_limit) return Status::bad_contexts;
    if (config.sketch_capacity() < std::max(4 * config.capacity(), std::uint32_t{64}) ||
        config.sketch_capacity() > sketch_point_limit) {
        return Status::bad_sketch_points;
    }
    if (!(config.fuzziness > 1 && config.fuzziness <= 100)) return Status::bad_fuzziness;
    if (config.scales.size() != (config.scaling == Scaling::given ? config.channels : 0) ||
        !std::all_of(config.scales.begin(), config.scales.end(), is_scale)) {
        return Status::bad_scales;
    }
    if (!is_duration(config.half_life)) return Status::bad_half_life;
    if (!is_duration(config.expiry)) return Status::bad_expiry;
    if (const Status status = validate_method(config); status != Status::ok) return status;
    if (const Status status = config.signal ? validate(*config.signal, config.channels) : Status::ok;
        status != Status::ok)
        return status;
    return config.fusion ? validate(*config.fusion, config.channels) : Status::ok;
}

}  // namespace ambit
