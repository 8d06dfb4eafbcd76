#include "cli/printing.hpp"
#include "cli/study.hpp"
#include "common/codebook_message.hpp"

namespace ambit::cli {

void Learn::run() const {
    Study study(*this);
    while (const std::optional<Block> rows = study.next()) study.learn(*rows);
    study.check();
    study.finish();
    const v1::Codebook message = codebook_message(study.named());
    if (message.dwell() == 0) return print_model(message, output.wants_json);
    Json json = model_json(message);
    json["switch_rate"] = study.switch_rate();
    fmt::print("{}\n", output.wants_json
                           ? one_line(json)
                           : fmt::format("{}\nswitch rate: {}", as_text(message), percent(study.switch_rate())));
}

}  // namespace ambit::cli
