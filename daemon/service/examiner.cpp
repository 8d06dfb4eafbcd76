#include "service/examiner.hpp"

namespace ambit::service {
namespace {

constexpr std::size_t most_questions = 32;
/// Older answers fade.
constexpr std::uint64_t remembered = 500;

}  // namespace

void Examiner::examine(const Model& model, const Samples& samples) {
    const Fusion* fusion = model.fusion();
    if (fusion == nullptr || samples.labels.empty()) return;
    const std::size_t labelled = samples.count - std::ranges::count(samples.labels, "");
    // Odd, so that classes that come by turns are both asked about.
    const std::size_t stride = (labelled / most_questions) | 1U;
    for (std::size_t i = 0, seen = 0; i < samples.count; ++i) {
        if (samples.labels[i].empty() || seen++ % stride != 0) continue;
        ContextId id = no_context;
        Class answer = no_class;
        if (!model.assign(samples.slice(i, 1), {.ids = {&id, 1}}) || id == no_context) continue;
        fusion->classify(samples.slice(i, 1), {.classes = {&answer, 1}});
        Marks& marks = marks_[id];
        const double mark = fusion->label_of(answer) == samples.labels[i] ? 1 : 0;
        marks.accuracy += (mark - marks.accuracy) / static_cast<double>(std::min(++marks.asked, remembered));
    }
}

void Examiner::report(v1::Reply& reply) const {
    for (const auto& [id, marks] : marks_) {
        v1::Accuracy& entry = *reply.add_accuracies();
        entry.set_context(id);
        entry.set_asked(marks.asked);
        entry.set_accuracy(static_cast<float>(marks.accuracy));
    }
}

}  // namespace ambit::service
