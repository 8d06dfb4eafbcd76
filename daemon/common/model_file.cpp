#include "common/model_file.hpp"

#include <nlohmann/json.hpp>

#include "ambit/snapshot.hpp"
#include "common/files.hpp"

namespace ambit {

NamedModel read_model(const std::filesystem::path& path) {
    const std::vector<std::byte> bytes = read_file(path);
    Result<Model> model = load(bytes);
    if (!model) fail("{}: {}", path.string(), describe(model.error()));
    NamedModel named{*std::move(model), {}};

    // A program that links the library may have left any notes, or none.
    const std::span<const std::byte> text = inspect(bytes)->notes;
    const auto* characters = reinterpret_cast<const char*>(text.data());
    const auto notes =
        nlohmann::json::parse(characters, characters + text.size(), nullptr, /*allow_exceptions=*/false);
    if (!notes.is_object()) return named;
    const nlohmann::json channels = notes.value("channels", nlohmann::json());
    if (channels.is_array() && channels.size() == named.model.config().channels &&
        std::all_of(channels.begin(), channels.end(), [](const auto& name) { return name.is_string(); })) {
        named.channels = channels;
    }
    if (notes.contains("daemon")) named.daemon_state = notes["daemon"].dump();
    return named;
}

void write_model(const std::filesystem::path& path, const NamedModel& named) {
    nlohmann::json notes{{"channels", named.channels}};
    if (!named.daemon_state.empty()) notes["daemon"] = nlohmann::json::parse(named.daemon_state);
    const std::string text = notes.dump();
    replace_file(path, save(named.model, std::as_bytes(std::span(text))));
}

}  // namespace ambit
