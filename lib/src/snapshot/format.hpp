#pragma once

// The layout is described in docs/snapshots.md.

#include <array>
#include <string_view>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "ambit/snapshot.hpp"
#include "stream/model_access.hpp"

namespace ambit {

namespace snapshot {

using batch::Archive;
using Section = stream::Learner::Section;

/// Up to eight characters, as the number whose bytes they are.
constexpr std::uint64_t spelled(std::string_view letters) {
    std::uint64_t number = 0;
    for (std::size_t i = letters.size(); i-- > 0;) number = number << 8U | static_cast<unsigned char>(letters[i]);
    return number;
}
constexpr std::uint32_t tag(std::string_view letters) { return static_cast<std::uint32_t>(spelled(letters)); }

struct Header {
    static constexpr std::uint64_t expected_magic = spelled("AMBITSNP");

    std::uint64_t magic = expected_magic;
    /// Of the whole snapshot.
    std::uint64_t size = 0;
    std::uint32_t version = snapshot_version;
    /// The header has its own, so that a damaged size or version is not taken for a cut or a newer format.
    std::uint32_t checksum = 0;

    std::uint32_t right_checksum() const {
        return static_cast<std::uint32_t>(XXH64(this, offsetof(Header, checksum), 0));
    }
};
static_assert(sizeof(Header) == 24);

inline constexpr std::uint32_t config_tag = tag("CONF");
inline constexpr std::uint32_t more_config_tag = tag("MORE");
inline constexpr std::uint32_t fusion_tag = tag("FUSE");
inline constexpr std::uint32_t signal_tag = tag("SIGN");
inline constexpr std::uint32_t baseline_tag = tag("BASE");
inline constexpr std::uint32_t notes_tag = tag("NOTE");

struct StateSection {
    std::uint32_t tag;
    Section section;
    /// The first version that has it.
    std::uint32_t since = 1;
};

/// In the order in which they depend on each other.
inline constexpr std::array<StateSection, 8> state_sections{{{tag("TIME"), Section::progress},
                                                             {tag("CTXT"), Section::ledger},
                                                             {tag("SKCH"), Section::sketch},
                                                             {tag("BTCH"), Section::mini_batch},
                                                             {tag("HELD"), Section::holding},
                                                             {tag("SRCH"), Section::search},
                                                             {tag("STER"), Section::steering, 2},
                                                             {tag("OVER"), Section::overlay, 2}}};

constexpr std::uint32_t version_for(const Config& config, bool is_frozen) {
    return config.signal || is_frozen ? 3 : config.fusion || !config.is_plain() ? 2 : 1;
}

/// All but the given scales, which follow it.
inline void transfer_settings(Archive& archive, Config& config) {
    archive(config.channels, config.contexts, config.max_contexts, config.algorithm.kind, config.fuzziness,
            config.scaling, config.half_life, config.expiry, config.sketch_points, config.seed);
}

inline void transfer_flag(Archive& archive, bool& flag) {
    std::uint32_t number = flag ? 1 : 0;
    archive.bounded(number, 1);
    flag = number != 0;
}

/// Those that version 2 adds. A loaded config points at no code.
inline void transfer_more_settings(Archive& archive, Config& config) {
    archive(config.metric.kind, config.linkage, config.noise_distance, config.vigilance, config.grid_columns,
            config.neighbours, config.label_weight);
    bool has_wcd = config.wcd.has_value();
    bool has_fusion = config.fusion.has_value();
    transfer_flag(archive, has_wcd);
    transfer_flag(archive, has_fusion);
    if (has_wcd) {
        WcdConstants& constants = config.wcd ? *config.wcd : config.wcd.emplace();
        archive(constants.alpha, constants.beta, constants.s1, constants.s2);
    }
    if (has_fusion) {
        FusionConfig& fusion = config.fusion ? *config.fusion : config.fusion.emplace(FusionConfig{.factory = nullptr});
        archive(fusion.classes, fusion.experts, fusion.scores, fusion.prototypes, fusion.training_delay);
        transfer_flag(archive, fusion.error_trained);
    }
}

/// Those that version 3 adds.
inline void transfer_signal_settings(Archive& archive, Config& config, bool& is_frozen) {
    bool has_signal = config.signal.has_value();
    transfer_flag(archive, is_frozen);
    transfer_flag(archive, has_signal);
    if (!has_signal) return;
    SignalConfig& signal = config.signal ? *config.signal : config.signal.emplace(SignalConfig{.factory = nullptr});
    WindowConfig& window = signal.window;
    archive(window.length, window.hop, window.features, window.bands, signal.dwell, signal.sensitivity);
}

}  // namespace snapshot
}  // namespace ambit
