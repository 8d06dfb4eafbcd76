// The model, for the estimators in python/ambit. They check and convert; this only borrows arrays and lets go of the
// GIL.

#include <nanobind/stl/array.h>
#include <nanobind/stl/unique_ptr.h>

#include <mutex>
#include <shared_mutex>

#include "ambit/ambit.hpp"
#include "ambit/threads.hpp"
#include "arrays.hpp"
#include "common/method_names.hpp"

namespace ambit::python {
namespace {

using namespace nb::literals;
using Weights = std::optional<Packed<float>>;

template <class Value, std::size_t count>
Value choice(const std::string& name, const std::array<std::string_view, count>& names,
             const std::array<Value, count>& values) {
    const auto* found = std::ranges::find(names, name);
    if (found == names.end()) throw nb::value_error(("there is no method, metric or linkage '" + name + "'").c_str());
    return values.at(found - names.begin());
}

/// A config that owns its scales.
class Settings {
public:
    explicit Settings(const nb::dict& given) {
        const auto take = [&]<class Value>(const char* name, Value& value) {
            if (!given.contains(name) || given[name].is_none()) return false;
            if (nb::try_cast(given[name], value)) return true;
            throw nb::value_error((std::string(name) + " cannot be " + nb::repr(given[name]).c_str()).c_str());
        };
        take("channels", config_.channels);
        take("n_clusters", config_.contexts);
        take("max_clusters", config_.max_contexts);
        take("fuzziness", config_.fuzziness);
        take("half_life", config_.half_life);
        take("expiry", config_.expiry);
        take("sketch_points", config_.sketch_points);
        take("seed", config_.seed);
        take("noise_distance", config_.noise_distance);
        take("vigilance", config_.vigilance);
        take("grid_columns", config_.grid_columns);
        take("n_neighbors", config_.neighbours);
        take("label_weight", config_.label_weight);
        std::string name;
        if (take("method", name)) config_.algorithm = choice(name, algorithm_names, algorithms);
        if (take("metric", name)) config_.metric = choice(name, metric_names, metrics);
        if (take("linkage", name)) config_.linkage = choice(name, linkage_names, linkages);
        bool is_standardised = false;
        take("standardise", is_standardised);
        config_.scaling = take("scales", scales_) ? Scaling::given
                          : is_standardised       ? Scaling::standard
                                                  : Scaling::none;
        config_.scales = scales_;
        if (std::array<float, 4> wcd{}; take("constants", wcd)) config_.wcd = {wcd[0], wcd[1], wcd[2], wcd[3]};
        if (FusionConfig fusion; take("classes", fusion.classes)) {
            take("expert_count", fusion.experts);
            take("prototypes", fusion.prototypes);
            take("error_trained", fusion.error_trained);
            config_.fusion = fusion;
        }
    }

    const Config& config() const { return config_; }

private:
    Config config_;
    std::vector<float> scales_;
};

/// Labels and experts' scores for some samples. Each expert has a column for each of `names`.
struct Lessons {
    std::vector<std::string> names;
    std::optional<Packed<std::int64_t>> classes;
    std::vector<std::string> experts;
    std::optional<Packed<float>> scores;
};

/// Samples with all that belongs to them.
class Block {
public:
    Block(const Table& table, const Weights& weights, const Lessons* lessons)
        : samples(samples_of(table).weighted(span_of(weights))) {
        if (lessons == nullptr) return;
        for (const std::int64_t index : span_of(lessons->classes)) labels_.emplace_back(lessons->names.at(index));
        for (const std::string& expert : lessons->experts) {
            for (const std::string& name : lessons->names) columns_.push_back({expert, name});
        }
        samples = samples.labelled(labels_).scored(columns_, span_of(lessons->scores));
    }

    Samples samples;

private:
    std::vector<std::string_view> labels_;
    std::vector<ScoreColumn> columns_;
};

/// A model that many Python threads may use.
class Shared {
public:
    explicit Shared(Model model) : model_(std::move(model)) {}

    /// The work must not touch Python.
    template <class Work>
    auto read(Work work) const {
        const nb::gil_scoped_release released;
        const std::shared_lock lock(mutex_);
        return work(model_);
    }

    template <class Work>
    auto change(Work work) {
        const nb::gil_scoped_release released;
        const std::scoped_lock lock(mutex_);
        return work(model_);
    }

    /// For short work that makes Python objects. Nobody waits for the GIL with the lock in hand, so this cannot
    /// deadlock.
    template <class Work>
    auto look(Work work) const {
        const std::shared_lock lock(mutex_);
        return work(model_.codebook());
    }

    void merge(const Shared& other) {
        if (&other == this) require(Status::incompatible_model);
        const nb::gil_scoped_release released;
        const std::scoped_lock lock(mutex_, other.mutex_);
        require(model_.merge(other.model_));
    }

private:
    Model model_;
    mutable std::shared_mutex mutex_;
};

/// Each sample's place among the contexts, or -1, and any other results. Returns how many were rejected.
std::uint64_t assign(const Model& model, const Samples& samples, std::int32_t* places, Assignments results) {
    results.slots = {reinterpret_cast<Slot*>(places), samples.count};
    const Tally tally = required(model.assign(samples, results));
    const std::span<const Context> contexts = model.codebook().contexts();
    if (contexts.back().slot + 1 == contexts.size()) return tally.rejected;
    std::vector<Slot> place_of(model.config().capacity());
    for (Slot place = 0; place < contexts.size(); ++place) place_of[contexts[place].slot] = place;
    for (Slot& slot : results.slots) slot = slot != no_slot ? place_of[slot] : slot;
    return tally.rejected;
}

auto nearest(const Shared& shared, const Table& table) {
    const Samples samples = samples_of(table);
    const auto places = new_array<std::int32_t>({samples.count});
    return std::tuple(places,
                      shared.read([&](const Model& model) { return assign(model, samples, places.data(), {}); }));
}

/// The places, and the weighted sum of the squared distances.
auto label(const Shared& shared, const Table& table, const Weights& weights) {
    const Samples samples = samples_of(table).weighted(span_of(weights));
    const auto places = new_array<std::int32_t>({samples.count});
    std::vector<float> distances(samples.count);
    double error = 0;
    shared.read([&](const Model& model) {
        assign(model, samples, places.data(), {.distances = distances});
        for (std::size_t i = 0; i < samples.count; ++i)
            error += distances[i] > 0 ? double{samples.weight(i)} * distances[i] * distances[i] : 0;
    });
    return std::tuple(places, error);
}

/// The places, ids, distances, novelties and outlier flags.
auto assess(const Shared& shared, const Table& table) {
    const Samples samples = samples_of(table);
    const auto places = new_array<std::int32_t>({samples.count});
    const auto ids = new_array<ContextId>({samples.count});
    const auto distances = new_array<float>({samples.count});
    const auto novelties = new_array<float>({samples.count});
    const auto outliers = new_array<std::uint8_t>({samples.count});
    shared.read([&](const Model& model) {
        return assign(model, samples, places.data(),
                      {span_of(ids), {}, span_of(distances), span_of(novelties), span_of(outliers)});
    });
    return std::tuple(places, ids, distances, novelties, outliers);
}

/// A column for each slot, and the slots that are in use.
auto memberships(const Shared& shared, const Table& table) {
    const Samples samples = samples_of(table);
    const auto found =
        new_array<float>({samples.count, shared.look([](Codebook codebook) { return codebook.capacity(); })});
    std::vector<Slot> slots;
    shared.read([&](const Model& model) {
        required(model.assign(samples, {.memberships = span_of(found)}));
        std::ranges::transform(model.codebook().contexts(), std::back_inserter(slots), &Context::slot);
    });
    return std::tuple(found, slots);
}

/// A column for each of the lessons' names.
Array<float> classify(const Shared& shared, const Table& table, const Lessons& lessons) {
    const Block block(table, {}, &lessons);
    const std::size_t width = lessons.names.size();
    auto found = new_array<float>({block.samples.count, width});
    shared.read([&](const Model& model) {
        if (model.fusion() == nullptr) require(Status::no_classifiers);
        require(model.fusion()->classify(block.samples, {.class_probabilities = span_of(found)}));
        std::vector<std::size_t> columns;
        for (Class index = 0; index < model.fusion()->class_count(); ++index)
            columns.push_back(std::ranges::find(lessons.names, model.fusion()->label_of(index)) -
                              lessons.names.begin());
        std::vector<float> row(width);
        for (float* own = found.data(); own != found.data() + found.size(); own += width) {
            for (std::size_t index = 0; index < columns.size(); ++index) row.at(columns[index]) = own[index];
            std::ranges::copy(row, own);
        }
    });
    return found;
}

auto fit_table(const nb::dict& given, const Table& table, const Weights& weights, const Lessons* lessons,
               const std::string& start, const Weights& centres, std::uint32_t restarts, std::uint32_t max_iterations,
               std::size_t thread_count) {
    using Start = FitOptions::Start;
    const Settings settings(given);
    const Block block(table, weights, lessons);
    Threads threads(thread_count);
    const FitOptions options{centres                ? Start::given
                             : start == "k-means++" ? Start::plus_plus
                             : start == "random"    ? Start::random_samples
                                                    : Start::swap_search,
                             span_of(centres),
                             restarts,
                             max_iterations,
                             false,
                             false,
                             &threads};
    const nb::gil_scoped_release released;
    Result<Fitted> fitted = fit(settings.config(), block.samples, options);
    if (fitted.error() == Status::not_ready)
        throw nb::value_error(
            "no row is usable: values must suit the metric and lie within 1e15, and weights between 1e-18 and 1e15");
    require(fitted.error());
    return std::tuple(std::make_unique<Shared>(std::move(fitted->model)), fitted->objective, fitted->iterations);
}

std::span<const std::byte> bytes_of(const nb::bytes& bytes) {
    return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

nb::bytes snapshot_of(const Shared& shared, const nb::bytes& notes) {
    const std::vector<std::byte> snapshot =
        shared.read([&, own = bytes_of(notes)](const Model& model) { return save(model, own); });
    return nb::bytes(snapshot.data(), snapshot.size());
}

template <class Value, auto field>
Array<Value> of_each_context(const Shared& shared) {
    return shared.look([](Codebook codebook) { return array_of<Value>(codebook.contexts(), field); });
}

void bind_model(nb::module_& module) {
    nb::class_<Shared>(module, "Model")
        .def(
            "__init__",
            [](Shared* self, const nb::dict& given) {
                new (self) Shared(required(Model::create(Settings(given).config())));
            },
            "settings"_a)
        .def(
            "learn",
            [](Shared& self, const Table& table, const Weights& weights, const Lessons* lessons) {
                const Block block(table, weights, lessons);
                return self.change([&](Model& model) { return required(model.learn(block.samples)).rejected; });
            },
            "table"_a, "weights"_a.none(), "lessons"_a.none())
        .def("settle", [](Shared& self) { self.change([](Model& model) { model.settle(); }); })
        .def("merge", &Shared::merge)
        .def("nearest", nearest)
        .def("label", label, "table"_a, "weights"_a.none())
        .def("assess", assess)
        .def("memberships", memberships)
        .def("classify", classify)
        .def("count",
             [](const Shared& self) { return self.look([](Codebook codebook) { return codebook.contexts().size(); }); })
        .def("ids", of_each_context<std::uint64_t, &Context::id>)
        .def("nodes", of_each_context<std::uint32_t, &Context::node>)
        .def("weights", of_each_context<double, &Context::weight>)
        .def("centroids",
             [](const Shared& self) {
                 return self.look([](Codebook codebook) {
                     return centroids_of(codebook.contexts(), codebook.channels(), &Context::centroid);
                 });
             })
        .def("scales",
             [](const Shared& self) {
                 return self.look([](Codebook codebook) { return array_of<float>(codebook.scales()); });
             })
        .def("rejected",
             [](const Shared& self) { return self.read([](const Model& model) { return model.tally().rejected; }); })
        .def("snapshot", snapshot_of)
        .def("__getstate__", [](const Shared& self) { return snapshot_of(self, nb::bytes("")); })
        .def("__setstate__",
             [](Shared& self, const nb::bytes& snapshot) { new (&self) Shared(required(load(bytes_of(snapshot)))); });
}

}  // namespace
}  // namespace ambit::python

NB_MODULE(_core, module) {
    using namespace ambit::python;
    nb::class_<Lessons>(module, "Lessons")
        .def(nb::init<std::vector<std::string>, std::optional<Packed<std::int64_t>>, std::vector<std::string>,
                      std::optional<Packed<float>>>(),
             "names"_a, "classes"_a.none(), "experts"_a, "scores"_a.none());
    bind_model(module);
    module.def("fit", fit_table, "settings"_a, "table"_a, "weights"_a.none(), "lessons"_a.none(), "start"_a,
               "centres"_a.none(), "restarts"_a, "max_iterations"_a, "threads"_a);
}
