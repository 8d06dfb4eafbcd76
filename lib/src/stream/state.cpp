// An engine's state as a whole: setting it up, storing it and checking it.

#include <new>

#include "stream/engine.hpp"

namespace ambit::stream {

static_assert(sizeof(Engine) <= detail::EngineMemory::engine_bytes);
static_assert(std::is_trivially_destructible_v<Engine>);

Engine::Engine(const Config& config, const detail::EngineMemory& memory)
    : config_(config),
      codebook_(memory.codebook, config_),
      contexts_(memory, config_),
      reorganiser_(memory, contexts_, codebook_),
      batch_(memory.mini_batch, codebook_, reorganiser_.bench().matcher()),
      holding_(memory.holding),
      thinning_(memory.gates, config.seed),
      schedule_(config),
      regroup_memory_(memory.regroup) {}

Engine* Engine::create(const Config& config, std::byte* block) {
    detail::Arena arena(block);
    const detail::EngineMemory memory(arena, detail::Shape(config));
    auto* engine = new (memory.engine.data()) Engine(config, memory);
    engine->derive();
    return engine;
}

void Engine::transfer(Section section, Archive& archive) {
    switch (section) {
        case Section::progress:
            archive(tally_.accepted, tally_.rejected, tally_.outliers, reorganisations_, codebook_.version, steps_,
                    disturbed_at_, batch_end_, batch_start_time_, last_novel_step_, novel_streak_);
            clock_.transfer(archive);
            thinning_.transfer(archive);
            return schedule_.transfer(archive);
        case Section::ledger:
            return contexts_.ledger.transfer(archive);
        case Section::sketch:
            return contexts_.sketch.transfer(archive, contexts_.ledger);
        case Section::mini_batch:
            return batch_.transfer(archive, contexts_.ledger);
        case Section::holding:
            return holding_.transfer(archive);
        case Section::search:
            return reorganiser_.transfer(archive);
        case Section::steering:
            return contexts_.steering.transfer(archive);
        case Section::overlay:
            return;
    }
}

bool Engine::finish_loading() {
    if (!contexts_.ledger.is_sound() || !contexts_.sketch.is_sound(contexts_.ledger) || !contexts_.steering.is_sound())
        return false;
    contexts_.sketch.reindex();
    derive();
    return is_sound();
}

bool Engine::is_sound() const {
    const Ledger& ledger = contexts_.ledger;
    const Sketch& sketch = contexts_.sketch;
    bool sound = ledger.is_sound() && sketch.is_sound(ledger) && batch_.is_sound(ledger) && holding_.is_sound() &&
                 reorganiser_.is_sound() && thinning_.is_sound() && clock_.is_sound() && batch_end_ > steps_ &&
                 batch_start_time_ >= 0 && batch_start_time_ <= clock_.now() &&
                 codebook_.contexts().size() == ledger.count() && contexts_.steering.is_sound();
    std::size_t indexed = 0;
    ledger.for_each_live([&](Slot slot) {
        const auto members = sketch.members(slot);
        indexed += members.size();
        sound = sound && !members.empty() && std::ranges::is_sorted(members) &&
                std::ranges::all_of(members, [&](std::uint32_t point) { return sketch.owners[point] == slot; });
    });
    return sound && indexed == sketch.size();
}

}  // namespace ambit::stream
