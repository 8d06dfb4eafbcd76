#include "cli/printing.hpp"
#include "cli/study.hpp"
#include "common/codebook_message.hpp"

namespace ambit::cli {

void Fit::run() const {
    Study study(*this);
    const Samples all = *study.next(SIZE_MAX);
    study.learn(all.labelled({}));
    study.check();
    study.model().settle();
    if (!all.labels.empty()) study.model().fusion()->fit(all);
    study.save();
    print_model(codebook_message(study.named()), output.wants_json);
}

}  // namespace ambit::cli
