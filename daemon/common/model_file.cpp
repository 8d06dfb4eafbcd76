#include "common/model_file.hpp"

#include <nlohmann/json.hpp>

#include "ambit/snapshot.hpp"
#include "common/files.hpp"
#include "common/window_rows.hpp"

namespace ambit {

nlohmann::json parse_notes(std::span<const std::byte> text) {
    const auto* characters = reinterpret_cast<const char*>(text.data());
    return nlohmann::json::parse(characters, characters + text.size(), nullptr, /*allow_exceptions=*/false);
}

Names NamedModel::inputs() const {
    const Config& config = model.config();
    if (config.window().length == 0) return channels;
    return feature_names(channels.empty() ? numbered_names(config.source_channels()) : channels, config.window());
}

std::vector<std::byte> snapshot_of(const NamedModel& named) {
    nlohmann::json notes{{"channels", named.channels}};
    if (!named.context_names.empty()) notes["names"] = named.context_names;
    if (named.is_timed) notes["timed"] = true;
    std::string text = notes.dump();
    // The state is JSON already, and may be large.
    if (!named.daemon_state.empty()) text.insert(text.size() - 1, R"(,"daemon":)" + named.daemon_state);
    return save(named.model, std::as_bytes(std::span(text)));
}

NamedModel model_from(std::span<const std::byte> snapshot, const std::string& name) {
    Result<Model> model = load(snapshot);
    if (model && !model->config().signal) model = load(snapshot, std::nullopt, SignalConfig());
    if (!model) fail("{}: {}", name, describe(model.error()));
    NamedModel named{*std::move(model), {}};

    if (const Fusion* fusion = named.model.fusion()) {
        bool is_text = std::ranges::all_of(fusion->score_columns(), is_utf8, &ScoreColumn::expert);
        for (Class index = 0; index < fusion->class_count(); ++index)
            is_text = is_text && is_utf8(fusion->label_of(index));
        if (!is_text) fail("{}: a label or an expert's name in it is not UTF-8", name);
    }

    // A program that links the library may have left any notes, or none.
    const nlohmann::json notes = parse_notes(inspect(snapshot)->notes);
    if (!notes.is_object()) return named;
    const nlohmann::json channels = notes.value("channels", nlohmann::json());
    if (channels.is_array() && channels.size() == named.model.config().source_channels() &&
        std::all_of(channels.begin(), channels.end(), [](const auto& each) { return each.is_string(); })) {
        named.channels = channels;
    }
    for (const nlohmann::json& pair : notes.value("names", nlohmann::json::array())) {
        if (pair.is_array() && pair.size() == 2 && pair[0].is_number_unsigned() && pair[1].is_string())
            named.context_names[pair[0]] = pair[1];
    }
    named.is_timed = notes.value("timed", nlohmann::json()) == true;
    if (notes.contains("daemon")) named.daemon_state = notes["daemon"].dump();
    return named;
}

void adjust(Model& model, const SignalConfig& signal) {
    if (signal.dwell == model.config().signal->dwell && signal.sensitivity == model.config().signal->sensitivity)
        return;
    Result<Model> adjusted = load(save(model), std::nullopt, signal);
    if (!adjusted) fail("{}", describe(adjusted.error()));
    model = *std::move(adjusted);
}

NamedModel read_model(const std::filesystem::path& path) { return model_from(read_file(path), path.string()); }

bool is_model_file(const std::filesystem::path& path) {
    return is_regular_file(path) && file_size(path) != 0 &&
           inspect(read_file(path, 1)).error() != Status::not_a_snapshot;
}

void check_model_path(const std::filesystem::path& path) {
    if (path == "-") fail("-o needs the name of a file");
    check_replaceable(path, "AMBITSNP", "a model");
}

void write_model(const std::filesystem::path& path, const NamedModel& named) { replace_file(path, snapshot_of(named)); }

}  // namespace ambit
