#pragma once

#include <array>

#include "ambit/samples.hpp"
#include "ambit/windows.hpp"
#include "common/text.hpp"

namespace ambit {

/// In the order of their bits.
inline constexpr std::array<std::string_view, 7> feature_words{"mean", "std", "min", "max", "rms", "slope", "bands"};

/// Such as acc_x.std and acc_x.band1.
Names feature_names(const Names& channels, const WindowConfig& window);
/// The channels of which these are the features; empty if they are not.
Names channels_behind(const Names& features, const WindowConfig& window);

/// Collects the windows that a source's samples end, each with the label, weight, time and scores of its last sample.
class WindowRows {
public:
    struct Progress {
        std::size_t samples = 0;
        /// Whether the last of them was rejected, and started the window anew.
        bool has_rejected = false;
    };

    /// Pushes samples until they end, one is rejected, or there are `most` rows. `index` is that of the first.
    Progress take(Windows& windows, const Samples& samples, std::uint64_t index, std::size_t most);

    std::size_t count() const { return indices_.size(); }
    /// Of each window's last sample.
    std::span<const std::uint64_t> indices() const { return indices_; }
    /// Valid until the next call. There must be a row.
    Samples rows();
    void clear();

private:
    std::vector<std::uint64_t> indices_;
    std::vector<float> values_, weights_, scores_;
    std::vector<double> times_;
    Names labels_;
    std::vector<std::string_view> label_views_;
    std::span<const ScoreColumn> score_columns_;
};

}  // namespace ambit
