#include "service/decoder.hpp"

#include <fmt/format.h>

#include <bit>
#include <nlohmann/json.hpp>

#include "ambit/config.hpp"

namespace ambit::service {
namespace {

std::optional<Flaw> read_protobuf(std::string_view payload, v1::Batch& batch) {
    if (const std::optional<Flaw> bloat = bloat_of(payload)) return bloat;
    if (!batch.ParseFromArray(payload.data(), static_cast<int>(payload.size())))
        return Flaw{"encoding", "it is not a Batch in Protobuf's encoding; for floats or JSON see --format"};
    if (batch.protocol() != wire::protocol) return Flaw{"protocol", "its protocol field is not 1"};
    return std::nullopt;
}

std::optional<Flaw> read_floats(std::string_view payload, std::uint32_t channels, v1::Batch& batch) {
    static_assert(std::endian::native == std::endian::little);
    if (payload.empty() || payload.size() % sizeof(float) != 0)
        return Flaw{"encoding", "it is not a whole number of floats of 4 bytes"};
    const auto count = static_cast<int>(payload.size() / sizeof(float));
    batch.mutable_values()->Reserve(count);
    std::memcpy(batch.mutable_values()->AddNAlreadyReserved(count), payload.data(), payload.size());
    batch.set_channels(channels != 0 ? channels : count);
    return std::nullopt;
}

/// Takes an array of numbers, or an array of such arrays, straight into a batch. The names are the parser's.
struct JsonRows {
    v1::Batch& batch;
    int depth = 0;
    /// The depth at which the numbers are; 0 before the first.
    int row_depth = 0;
    int row_start = 0;

    bool add(double value) {
        if (depth == 0 || (std::exchange(row_depth, depth) | depth) != depth) return false;
        // What a float cannot hold is beyond the model's range too, and is rejected there.
        batch.add_values(static_cast<float>(std::clamp(value, -1e30, 1e30)));
        return true;
    }
    bool null() { return add(std::nan("")); }
    bool boolean(bool value) { return add(value ? 1 : 0); }
    bool number_integer(std::int64_t value) { return add(static_cast<double>(value)); }
    bool number_unsigned(std::uint64_t value) { return add(static_cast<double>(value)); }
    bool number_float(double value, const std::string& /*text*/) { return add(value); }

    bool start_array(std::size_t /*size*/) {
        row_start = batch.values_size();
        return ++depth <= 2 && row_depth != 1;
    }
    bool end_array() {
        const bool ends_row = depth == 2 || row_depth != 2;
        --depth;
        if (!ends_row) return true;
        const auto length = static_cast<std::uint32_t>(batch.values_size() - row_start);
        if (batch.channels() == 0) batch.set_channels(length);
        return length != 0 && length == batch.channels();
    }

    static bool string(std::string& /*text*/) { return false; }
    static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
    static bool start_object(std::size_t /*size*/) { return false; }
    static bool key(std::string& /*name*/) { return false; }
    static bool end_object() { return false; }
    static bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const std::exception& /*error*/) {
        return false;
    }
};

/// Python writes NaN and Infinity, which JSON does not have.
std::string as_strict_json(std::string_view payload) {
    std::string text;
    for (std::size_t word = 0; (word = payload.find_first_of("NI")) != std::string_view::npos;) {
        text += payload.substr(0, word);
        payload.remove_prefix(word);
        const bool is_nan = payload.starts_with("NaN");
        if (!is_nan && !payload.starts_with("Infinity")) break;
        text += is_nan ? "null" : "1e30";
        payload.remove_prefix(is_nan ? 3 : 8);
    }
    return text += payload;
}

std::optional<Flaw> read_json(std::string_view payload, v1::Batch& batch) {
    JsonRows rows{batch};
    if (nlohmann::json::sax_parse(as_strict_json(payload), &rows)) return std::nullopt;
    return Flaw{"encoding", "it is neither a JSON array of numbers, nor an array of such arrays of one length"};
}

}  // namespace

std::optional<Flaw> Decoder::decode(const wire::Envelope& message, v1::Batch& batch) const {
    batch.Clear();
    const bool may_have_topic = format != Format::protobuf || !topics.empty();
    if (message.frames > (may_have_topic ? 2 : 1))
        return Flaw{"frames", may_have_topic ? "it has more than two frames" : "it has several frames; see --topic"};
    std::string_view topic = message.first.to_string_view();
    std::string_view payload = message.body().to_string_view();
    if (message.frames == 1) {
        topic = topic.substr(0, leading_topic(topic));
        payload.remove_prefix(topic.size());
    }
    if (payload.size() > wire::batch_byte_limit) return Flaw{"size", "it is larger than 4 MiB"};

    if (format != Format::protobuf) batch.set_source(source_of(topic));
    const std::optional<Flaw> flaw = format == Format::protobuf ? read_protobuf(payload, batch)
                                     : format == Format::floats ? read_floats(payload, channels, batch)
                                                                : read_json(payload, batch);
    return flaw ? flaw : flaw_of(batch);
}

std::size_t Decoder::leading_topic(std::string_view frame) const {
    std::size_t longest = 0;
    for (const std::string& topic : topics) longest = std::max(longest, frame.starts_with(topic) ? topic.size() : 0);
    if (format != Format::json) return longest;
    // An object is not a topic, though an array may follow within it.
    return std::min(frame.find_first_of("[{", longest), frame.size());
}

std::string Decoder::source_of(std::string_view topic) const {
    topic = topic.substr(0, topic.find_last_not_of(" \t\r\n") + 1);
    std::string source = topic.empty() ? endpoint : is_one_of_several ? endpoint + ' ' : "";
    source += topic.substr(0, wire::source_name_limit);
    if (source.size() > wire::source_name_limit) source.erase(0, source.size() - wire::source_name_limit);
    if (is_utf8(source)) return source;
    const std::span<const std::byte> bytes = std::as_bytes(std::span(source));
    return fmt::format("{:02x}", fmt::join(bytes.last(std::min(bytes.size(), wire::source_name_limit / 2)), ""));
}

}  // namespace ambit::service
