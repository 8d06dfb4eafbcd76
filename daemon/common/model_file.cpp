#include "common/model_file.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "ambit/snapshot.hpp"
#include "common/files.hpp"

namespace ambit {

nlohmann::json parse_notes(std::span<const std::byte> text) {
    const auto* characters = reinterpret_cast<const char*>(text.data());
    return nlohmann::json::parse(characters, characters + text.size(), nullptr, /*allow_exceptions=*/false);
}

NamedModel read_model(const std::filesystem::path& path) {
    const std::vector<std::byte> bytes = read_file(path);
    Result<Model> model = load(bytes);
    if (!model) fail("{}: {}", path.string(), describe(model.error()));
    NamedModel named{*std::move(model), {}};

    if (const Fusion* fusion = named.model.fusion()) {
        bool is_text = std::ranges::all_of(fusion->score_columns(), is_utf8, &ScoreColumn::expert);
        for (Class index = 0; index < fusion->class_count(); ++index)
            is_text = is_text && is_utf8(fusion->label_of(index));
        if (!is_text) fail("{}: a label or an expert's name in it is not UTF-8", path.string());
    }

    // A program that links the library may have left any notes, or none.
    const nlohmann::json notes = parse_notes(inspect(bytes)->notes);
    if (!notes.is_object()) return named;
    const nlohmann::json channels = notes.value("channels", nlohmann::json());
    if (channels.is_array() && channels.size() == named.model.config().channels &&
        std::all_of(channels.begin(), channels.end(), [](const auto& name) { return name.is_string(); })) {
        named.channels = channels;
    }
    if (notes.contains("daemon")) named.daemon_state = notes["daemon"].dump();
    return named;
}

void check_model_path(const std::filesystem::path& path) {
    if (path == "-") fail("-o needs the name of a file");
    check_replaceable(path);
    if (!is_regular_file(path)) return;
    std::array<char, 8> start{};
    const auto count = std::ifstream(path, std::ios::binary).read(start.data(), start.size()).gcount();
    if (inspect(std::as_bytes(std::span(start).first(count))).error() == Status::not_a_snapshot)
        fail("{} is not a model, and -o will not overwrite it", path.string());
}

void write_model(const std::filesystem::path& path, const NamedModel& named) {
    nlohmann::json notes{{"channels", named.channels}};
    if (!named.daemon_state.empty()) notes["daemon"] = nlohmann::json::parse(named.daemon_state);
    const std::string text = notes.dump();
    replace_file(path, save(named.model, std::as_bytes(std::span(text))));
}

}  // namespace ambit
