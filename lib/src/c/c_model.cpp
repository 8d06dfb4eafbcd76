#include "ambit/snapshot.hpp"
#include "c/translation.hpp"

using namespace ambit;
using namespace ambit::c;

namespace {

static_assert(AMBIT_BORN == static_cast<int>(Event::Kind::born) &&
              AMBIT_SPLIT == static_cast<int>(Event::Kind::split) &&
              AMBIT_MERGED == static_cast<int>(Event::Kind::merged) &&
              AMBIT_RETIRED == static_cast<int>(Event::Kind::retired));
static_assert(sizeof(ambit_prediction::label) == name_limit + 1);

struct Relay final : Listener {
    void (*listen)(const ambit_event*, void*) = nullptr;
    void* user = nullptr;

    void on_event(const Event& event) override {
        const ambit_event told{static_cast<ambit_event_kind>(event.kind), event.id, event.slot, event.other};
        listen(&told, user);
    }
};

Config config_of(const ambit_config& given) {
    Config config{.channels = given.channels,
                  .contexts = given.contexts,
                  .half_life = given.half_life,
                  .expiry = given.expiry,
                  .sketch_points = given.sketch_points};
    take_if_set(config.max_contexts, given.max_contexts);
    take_if_set(config.seed, given.seed);
    config.scaling = given.scales != nullptr ? Scaling::given : given.is_unscaled ? Scaling::none : Scaling::standard;
    if (given.scales != nullptr) config.scales = {given.scales, given.channels};

    const auto& extras = given.extras;
    if (extras.fuzzy != nullptr) config.algorithm = *static_cast<const Algorithm*>(extras.fuzzy);
    take_if_set(config.fuzziness, extras.fuzziness);
    if (extras.classifiers != nullptr) {
        config.fusion = FusionConfig{.factory = static_cast<const stream::FollowerFactory*>(extras.classifiers)};
        take_if_set(config.fusion->classes, extras.classes);
        take_if_set(config.fusion->prototypes, extras.prototypes);
    }
    if (extras.signal != nullptr)
        config.signal = SignalConfig{.window = c::config_of(extras.window),
                                     .factory = static_cast<const stream::SentryFactory*>(extras.signal)};
    return config;
}

ambit_status report(const Result<Assignment>& found, ambit_assignment* result) {
    const Assignment told = found ? *found : Assignment();
    if (result != nullptr) *result = {told.id, told.slot, told.distance, told.novelty, told.outlier};
    return code_of(found.error());
}

template <class Value>
std::span<Value> span_if_wanted(Value* values, std::size_t count) {
    return {values, values != nullptr ? count : 0};
}

}  // namespace

struct ambit_model {
    Model own;
    Relay relay = {};
};

const char* ambit_describe(ambit_status status) { return describe(static_cast<Status>(status)); }

void ambit_use_fuzzy(ambit_config* config, float fuzziness) {
    config->extras.fuzzy = &fuzzy;
    config->extras.fuzziness = fuzziness;
}

void ambit_use_classifiers(ambit_config* config, std::uint32_t classes, std::uint32_t prototypes) {
    config->extras.classifiers = &stream::fusion_factory;
    config->extras.classes = classes;
    config->extras.prototypes = prototypes;
}

void ambit_use_window(ambit_config* config, ambit_window window) {
    config->extras.signal = &stream::baseline_factory;
    config->extras.window = window;
}

std::size_t ambit_required_bytes(const ambit_config* config) {
    const std::size_t size = required_bytes(config_of(*config));
    return size != 0 ? head_bytes<ambit_model> + size : 0;
}

ambit_status ambit_create(const ambit_config* config, void* buffer, std::size_t size, ambit_model** model) {
    return create_in<Model>(config_of(*config), buffer, size, model);
}

ambit_status ambit_learn(ambit_model* model, const float* sample, std::size_t channels, ambit_assignment* result,
                         float* memberships) {
    return report(model->own.learn({sample, channels}, 1, span_if_wanted(memberships, model->own.config().capacity())),
                  result);
}

ambit_status ambit_assign(const ambit_model* model, const float* sample, std::size_t channels, ambit_assignment* result,
                          float* memberships) {
    return report(model->own.assign({sample, channels}, span_if_wanted(memberships, model->own.config().capacity())),
                  result);
}

ambit_status ambit_learn_block(ambit_model* model, const float* samples, std::size_t count, std::size_t channels,
                               std::uint64_t* ids) {
    return code_of(model->own.learn(Samples{samples, count, channels}, {.ids = span_if_wanted(ids, count)}).error());
}

ambit_status ambit_assign_block(const ambit_model* model, const float* samples, std::size_t count, std::size_t channels,
                                std::uint64_t* ids) {
    return code_of(model->own.assign(Samples{samples, count, channels}, {.ids = span_if_wanted(ids, count)}).error());
}

void ambit_settle(ambit_model* model) { model->own.settle(); }
ambit_status ambit_freeze(ambit_model* model) { return code_of(model->own.freeze()); }
void ambit_resume(ambit_model* model) { model->own.resume(); }

ambit_status ambit_teach(ambit_model* model, const float* sample, std::size_t channels, const char* label) {
    Fusion* fusion = model->own.fusion();
    return code_of(fusion != nullptr ? fusion->teach({sample, channels}, label != nullptr ? label : "")
                                     : Status::no_classifiers);
}

ambit_status ambit_classify(const ambit_model* model, const float* sample, std::size_t channels,
                            ambit_prediction* result) {
    const Fusion* fusion = model->own.fusion();
    const Result<Prediction> found = fusion != nullptr ? fusion->classify({sample, channels}) : Status::no_classifiers;
    if (result != nullptr) *result = {{}, found ? found->probability : 0};
    if (result != nullptr && found) std::ranges::copy(found->label, result->label);
    return code_of(found.error());
}

std::size_t ambit_contexts(const ambit_model* model, ambit_context* contexts, std::size_t room) {
    const std::span<const Context> all = model->own.codebook().contexts();
    std::ranges::transform(all.first(contexts != nullptr ? std::min(all.size(), room) : 0), contexts,
                           [](const Context& each) {
                               return ambit_context{each.id, each.slot, each.weight, each.centroid.data(), each.radius};
                           });
    return all.size();
}

void ambit_on_event(ambit_model* model, void (*listen)(const ambit_event*, void*), void* user) {
    model->relay.listen = listen;
    model->relay.user = user;
    model->own.set_listener(listen != nullptr ? &model->relay : nullptr);
}

ambit_status ambit_save(const ambit_model* model, bool (*write)(const void*, std::size_t, void*), void* user) {
    struct Forwarder final : Sink {
        bool (*forward)(const void*, std::size_t, void*);
        void* user;
        bool write(std::span<const std::byte> bytes) override { return forward(bytes.data(), bytes.size(), user); }
    } sink;
    sink.forward = write;
    sink.user = user;
    return code_of(save(model->own, sink));
}

ambit_status ambit_restore(ambit_model* model, const void* bytes, std::size_t size) {
    return code_of(restore(model->own, {static_cast<const std::byte*>(bytes), size}));
}

ambit_status ambit_merge(ambit_model* model, const ambit_model* other) { return code_of(model->own.merge(other->own)); }
