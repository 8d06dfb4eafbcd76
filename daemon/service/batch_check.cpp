#include "service/batch_check.hpp"

#include <google/protobuf/wire_format_lite.h>

#include "ambit/config.hpp"
#include "ambit/v1/control.pb.h"
#include "client/wire.hpp"

namespace ambit::service {
namespace {

/// Leaves room to add up many runs.
constexpr std::uint64_t index_limit = 1ULL << 53U;
constexpr std::size_t label_limit = 65536;
/// Beside the labels: their indices if they are late, the channels' names, the score columns and the single fields.
constexpr std::size_t part_limit = 2 * label_limit + channel_limit + input_limit + 32;

enum class Message : std::uint8_t { request, batch, late_labels };

/// Counts the fields, those within them, and the indices of late labels. It stops early at the limit, or where the
/// encoding is broken.
std::size_t count_parts(std::string_view encoded, Message kind) {
    using google::protobuf::internal::WireFormatLite;
    google::protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(encoded.data()),
                                                 static_cast<int>(encoded.size()));
    std::size_t parts = 0;
    for (std::uint32_t tag = 0; parts <= part_limit && (tag = input.ReadTag()) != 0; ++parts) {
        if (WireFormatLite::GetTagWireType(tag) != WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
            // No message has a group, and an unknown one could hide any number of fields.
            if (WireFormatLite::GetTagWireType(tag) == WireFormatLite::WIRETYPE_START_GROUP) return part_limit + 1;
            if (!WireFormatLite::SkipField(&input, tag)) break;
            continue;
        }
        int size = 0;
        if (!input.ReadVarintSizeAsInt(&size)) break;
        const std::string_view contents = encoded.substr(input.CurrentPosition(), size);
        const int field = WireFormatLite::GetTagFieldNumber(tag);
        if (kind == Message::request && field == v1::Request::kBatchFieldNumber)
            parts += count_parts(contents, Message::batch);
        if (kind == Message::batch && field == v1::Batch::kLateFieldNumber)
            parts += count_parts(contents, Message::late_labels);
        if (kind == Message::late_labels && field == v1::LateLabels::kIndicesFieldNumber)
            parts += std::ranges::count_if(contents, [](char byte) { return (byte & 0x80) == 0; });
        if (!input.Skip(size)) break;
    }
    return parts;
}

const char* misfit_of(const v1::Batch& batch) {
    if (batch.first_index() > index_limit || batch.kept_from() > batch.first_index())
        return "its indices are impossible";
    if (batch.has_late()) {
        if (batch.channels() != 0 || !batch.values().empty()) return "it has both samples and late labels";
        return batch.late().indices_size() != batch.late().labels_size() ? "it does not have one index per late label"
                                                                         : nullptr;
    }
    using wire::none_or;
    const std::size_t count = wire::length_of(batch);
    if (!none_or(batch.values_size(), count * batch.channels())) return "its values are not a whole number of samples";
    if (!none_or(batch.weights_size(), count)) return "it does not have one weight per sample";
    if (!none_or(batch.times_size(), count)) return "it does not have one time per sample";
    if (!none_or(batch.labels_size(), count)) return "it does not have one label per sample";
    if (wire::span_of(batch.scores()).size() != count * batch.score_columns_size())
        return "it does not have one score per sample and column";
    if (batch.channels() != 0 && !none_or(batch.channel_names_size(), batch.channels()))
        return "it does not have one name per channel";
    return nullptr;
}

const char* excess_of(const v1::Batch& batch) {
    if (batch.source().size() > wire::source_name_limit) return "its source has more than 128 bytes";
    if (batch.channels() > channel_limit) return "it has more than 4096 channels";
    if (batch.score_columns_size() > int{input_limit}) return "it has more than 1024 score columns";
    if (std::max(batch.labels_size(), batch.late().labels_size()) > int{label_limit})
        return "it has more than 65536 labels";
    const auto is_long = [](const std::string& name) { return name.size() > wire::channel_name_limit; };
    return std::ranges::any_of(batch.channel_names(), is_long) ? "a channel's name has more than 256 bytes" : nullptr;
}

}  // namespace

std::optional<Flaw> bloat_of(std::string_view encoded, bool is_request) {
    if (encoded.size() <= part_limit ||
        count_parts(encoded, is_request ? Message::request : Message::batch) <= part_limit)
        return std::nullopt;
    return Flaw{"size", "it has more than 65536 labels, or too many other fields"};
}

std::optional<Flaw> flaw_of(const v1::Batch& batch) {
    if (const char* excess = excess_of(batch)) return Flaw{"size", excess};
    if (const char* misfit = misfit_of(batch)) return Flaw{"shape", misfit};
    return std::nullopt;
}

}  // namespace ambit::service
