#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "common/codebook_message.hpp"

namespace ambit::cli {
namespace {

/// Follows the contexts of the models that were merged so far through each further merge.
class IdTracker final : public Listener {
public:
    std::vector<IdMap> maps;

    void on_event(const Event& event) override {
        if (event.kind != Event::Kind::merged) return;
        for (IdMap& map : maps) {
            for (auto& [old_id, new_id] : map.ids) new_id = new_id == event.id ? event.other : new_id;
        }
    }
};

}  // namespace

void Merge::run() const {
    if (!output.path.empty()) check_model_path(output.path);
    NamedModel total = read_model(models.front());
    total.daemon_state.clear();
    IdTracker tracker;
    total.model.set_listener(&tracker);
    IdMap& own = tracker.maps.emplace_back(IdMap{models.front(), {}});
    for (const Context& context : total.model.codebook().contexts()) own.ids.emplace_back(context.id, context.id);

    for (const std::string& path : std::span(models).subspan(1)) {
        const NamedModel part = read_model(path);
        if (!total.channels.empty() && !part.channels.empty() && part.channels != total.channels) {
            fail("{} has the channels {}, but the models before it have {}", path, listed(part.channels),
                 listed(total.channels));
        }
        if (part.model.config().window() != total.model.config().window())
            fail("{} has other windows than {}", path, models.front());
        if (total.model.is_frozen()) fail("{}: {}; put another model first", models.front(), describe(Status::frozen));
        if (part.model.config().channels != total.model.config().channels) {
            fail("{} has {} channels, but {} has {}", path, part.model.config().channels, models.front(),
                 total.model.config().channels);
        }
        if (const Fusion* theirs = part.model.fusion()) {
            if (const std::string objection = make_room(total.model, theirs->score_columns()); !objection.empty())
                fail("{}: {}", path, objection);
            total.model.set_listener(&tracker);
        }
        std::vector<ContextId> new_ids(part.model.config().capacity());
        if (total.model.merge(part.model, new_ids) != Status::ok)
            fail(
                "{} does not merge with {}: they must both learn streams, both be plain or neither, both use cosine or "
                "neither, and have at most {} classes together",
                path, models.front(), class_limit);
        if (total.channels.empty()) total.channels = part.channels;
        IdMap& map = tracker.maps.emplace_back(IdMap{path, {}});
        for (const Context& context : part.model.codebook().contexts())
            map.ids.emplace_back(context.id, new_ids[context.slot]);
    }

    if (!output.path.empty()) write_model(output.path, total);
    print_model(codebook_message(total), output.wants_json, tracker.maps);
}

}  // namespace ambit::cli
