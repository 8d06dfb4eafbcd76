#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "cli/table_reader.hpp"
#include "common/codebook_message.hpp"

namespace ambit::cli {

void Learn::run() const {
    model.check();
    if (!output.path.empty()) check_model_path(output.path);
    std::optional<NamedModel> resumed;
    if (!model.resume.empty()) resumed = model.read_agreeing(model.resume);
    TableReader reader(table, resumed ? &*resumed : nullptr);
    NamedModel named = resumed ? NamedModel{std::move(resumed->model), resumed->channels}
                               : NamedModel{model.create_model(reader.channel_count()), reader.channel_names()};

    std::uint64_t rows = 0;
    std::uint64_t rejected = 0;
    while (const std::optional<Samples> samples = reader.next()) {
        rows += samples->count;
        rejected += named.model.learn(*samples)->rejected;
    }
    report_rejected(reader.name(), rejected, rows);
    if (named.model.codebook().contexts().empty()) fail("{}: every row has the weight 0", reader.name());
    named.model.settle();

    if (!output.path.empty()) write_model(output.path, named);
    print_model(codebook_message(named), output.wants_json);
}

}  // namespace ambit::cli
