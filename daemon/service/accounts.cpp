#include "service/accounts.hpp"

#include <nlohmann/json.hpp>

namespace ambit::service {

void Accounts::report(v1::Reply& reply) const {
    samples.report(reply);
    reply.mutable_labels()->set_rejected(rejected_labels);
    reply.mutable_labels()->set_late(late_labels);
    reply.mutable_labels()->set_lost(labels.total().lost);
}

void Accounts::save(nlohmann::json& state) const {
    state["sources"] = samples.state();
    state["labels"] = {{"sources", labels.state()}, {"late", late_labels}, {"rejected", rejected_labels}};
}

void Accounts::restore(const nlohmann::json& state) {
    samples.restore(state.at("sources"));
    // Release 0.1.0 stored no counts of labels.
    if (!state.contains("labels")) return;
    labels.restore(state["labels"].at("sources"));
    late_labels = state["labels"].at("late");
    rejected_labels = state["labels"].at("rejected");
}

}  // namespace ambit::service
