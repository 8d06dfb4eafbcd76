#include "service/accounts.hpp"

#include <nlohmann/json.hpp>

namespace ambit::service {

void Accounts::report(v1::Reply& reply) const {
    samples.report(reply);
    if (crashes != 0) reply.mutable_totals()->set_is_loss_unknown(true);
    reply.mutable_health()->set_crashes(crashes);
    reply.set_shed(shed);
    reply.set_malformed(malformed);
    add_reasons(*reply.mutable_malformed_for(), malformed_for);
    reply.mutable_labels()->set_rejected(rejected_labels);
    reply.mutable_labels()->set_late(late_labels);
    reply.mutable_labels()->set_lost(labels.total().lost);
}

nlohmann::json Accounts::state() const {
    nlohmann::json state{{"malformed_for", malformed_for}, {"shed", shed}, {"crashes", crashes}};
    state["sources"] = samples.state();
    state["sources"]["malformed"] = malformed;
    state["labels"] = {{"sources", labels.state()}, {"late", late_labels}, {"rejected", rejected_labels}};
    return state;
}

void Accounts::restore(const nlohmann::json& state) {
    samples.restore(state.at("sources"));
    malformed = state.at("sources").at("malformed");
    // Release 0.2.0 stored none of these three, and 0.1.0 no counts of labels either.
    malformed_for = state.value("malformed_for", Reasons());
    shed = state.value("shed", shed);
    crashes = state.value("crashes", crashes);
    if (!state.contains("labels")) return;
    labels.restore(state["labels"].at("sources"));
    late_labels = state["labels"].at("late");
    rejected_labels = state["labels"].at("rejected");
}

}  // namespace ambit::service
