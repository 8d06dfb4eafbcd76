#include "cli/printing.hpp"
#include "cli/study.hpp"
#include "common/codebook_message.hpp"

namespace ambit::cli {

void Learn::run() const {
    Study study(*this);
    while (const std::optional<Samples> samples = study.next()) study.learn(*samples);
    study.check();
    study.model().settle();
    study.save();
    print_model(codebook_message(study.named()), output.wants_json);
}

}  // namespace ambit::cli
