// The daemon's clients, for python/ambit/client.py. No Python code runs inside them: what they hear is collected, and
// returned.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/variant.h>

#include <mutex>

#include "ambit/client/keys.hpp"
#include "ambit/client/publisher.hpp"
#include "ambit/client/router.hpp"
#include "arrays.hpp"

namespace ambit::python {
namespace {

using namespace nb::literals;
using client::Endpoints;
using std::chrono::milliseconds;
using Names = std::vector<std::string>;

/// A client is for one thread at a time, which the GIL no longer sees to.
template <class Client>
class Guarded {
public:
    template <class... Arguments>
    explicit Guarded(const Endpoints& daemon, Arguments&&... arguments)
        : client_(std::in_place, daemon, std::forward<Arguments>(arguments)...) {}

    template <class Work>
    auto use(Work work) {
        const nb::gil_scoped_release released;
        const std::scoped_lock lock(mutex_);
        if (!client_) throw client::Error("it is closed");
        return work(*client_);
    }

    void close() {
        const nb::gil_scoped_release released;
        const std::scoped_lock lock(mutex_);
        client_.reset();
    }

private:
    std::optional<Client> client_;
    std::mutex mutex_;
};

struct Gap {
    std::string topic;
    std::uint64_t messages;
};

using Message = std::variant<v1::Codebook, v1::Event, v1::Assignments, v1::Predictions, v1::AlarmEvent, v1::Entry, Gap>;

struct Listening {
    Listening(const Endpoints& daemon, bool assignments, bool predictions)
        : subscriber(daemon, handlers(assignments, predictions)) {}

    client::Subscriber::Handlers handlers(bool assignments, bool predictions) {
        const auto keep = [this](const auto& message) { heard.emplace_back(message); };
        client::Subscriber::Handlers all{.on_codebook = keep, .on_event = keep, .on_alarm = keep, .on_entry = keep};
        if (assignments) all.on_assignments = keep;
        if (predictions) all.on_predictions = keep;
        all.on_gap = [this](const client::Subscriber::Gap& gap) {
            heard.emplace_back(Gap{std::string(gap.topic), gap.messages});
        };
        return all;
    }

    std::vector<Message> heard;
    client::Subscriber subscriber;
};

struct Routing {
    Routing(const Endpoints& daemon, std::optional<std::uint64_t> pin)
        : router(daemon,
                 {.fallback = {[this](const auto& sample) {
                                   contexts[sample.position] = sample.assignment.outlier ? no_context : sample.context;
                               },
                               [this](const Event& event) {
                                   if (event.kind == Event::Kind::retired) retired.push_back(event.id);
                               }}},
                 pin ? std::optional(client::Router::Pin{*pin, [this](bool now, const auto&) { differs = now; }})
                     : std::nullopt) {}

    std::span<ContextId> contexts;
    std::vector<ContextId> retired;
    bool differs = false;
    client::Router router;
};

template <class Texts>
Names names_of(const Texts& texts) {
    return {texts.begin(), texts.end()};
}

template <class Kind>
nb::class_<Kind> from_source(nb::module_& module, const char* name, const char* summary) {
    return nb::class_<Kind>(module, name, summary).def_prop_ro("source", &Kind::source).def_prop_ro("run", &Kind::run);
}

void bind_messages(nb::module_& module) {
    constexpr auto owned = nb::rv_policy::move;
    nb::class_<v1::Codebook>(module, "Codebook",
                             "One version of the contexts. It has none while the daemon has no model.")
        .def_prop_ro("lineage", &v1::Codebook::lineage)
        .def_prop_ro("version", &v1::Codebook::version)
        .def_prop_ro("fingerprint", &v1::Codebook::fingerprint)
        .def_prop_ro("samples", &v1::Codebook::samples)
        .def_prop_ro("channels", [](const v1::Codebook& self) { return names_of(self.channel_names()); })
        .def_prop_ro(
            "ids", [](const v1::Codebook& self) { return array_of<std::uint64_t>(self.contexts(), &v1::Context::id); },
            owned)
        .def_prop_ro(
            "weights", [](const v1::Codebook& self) { return array_of<double>(self.contexts(), &v1::Context::weight); },
            owned)
        .def_prop_ro(
            "centroids",
            [](const v1::Codebook& self) {
                return centroids_of(
                    self.contexts(), self.scales_size(),
                    [](const v1::Context& each) -> auto& { return each.centroid(); });
            },
            owned);
    nb::class_<v1::Event>(module, "Event", "A context is BORN, SPLIT from the other, MERGED into it, or RETIRED.")
        .def_prop_ro("kind", [](const v1::Event& self) { return v1::Event::Kind_Name(self.kind()); })
        .def_prop_ro("id", &v1::Event::id)
        .def_prop_ro("other", &v1::Event::other);
    from_source<v1::Assignments>(module, "Assignments",
                                 "The results for consecutive samples. A rejected one has the context 0.")
        .def_prop_ro("first_index", &v1::Assignments::first_index)
        .def_prop_ro("step", &v1::Assignments::step)
        .def_prop_ro(
            "contexts", [](const v1::Assignments& self) { return array_of<std::uint64_t>(self.contexts()); }, owned)
        .def_prop_ro(
            "novelties", [](const v1::Assignments& self) { return array_of<float>(self.novelties()); }, owned)
        .def_prop_ro(
            "outliers", [](const v1::Assignments& self) { return array_of<bool>(self.outliers()); }, owned)
        .def_prop_ro(
            "alarms", [](const v1::Assignments& self) { return array_of<bool>(self.alarms()); }, owned);
    from_source<v1::Predictions>(module, "Predictions", "The classifiers' answers for consecutive samples.")
        .def_prop_ro("first_index", &v1::Predictions::first_index)
        .def_prop_ro("step", &v1::Predictions::step)
        .def_prop_ro("labels", [](const v1::Predictions& self) { return names_of(self.labels()); });
    from_source<v1::AlarmEvent>(module, "Alarm", "A source's alarm has started or ended.")
        .def_prop_ro("index", &v1::AlarmEvent::index)
        .def_prop_ro("is_on", &v1::AlarmEvent::is_on)
        .def_prop_ro("channels", [](const v1::AlarmEvent& self) { return names_of(self.channels()); });
    from_source<v1::Entry>(module, "Entry", "A source has entered a context. Only a model with a dwell has them.")
        .def_prop_ro("index", &v1::Entry::index)
        .def_prop_ro("context", &v1::Entry::context)
        .def_prop_ro("previous", &v1::Entry::previous);
    nb::class_<Gap>(module, "Gap", "Messages that never came. The topic is empty when the daemon has restarted.")
        .def_ro("topic", &Gap::topic)
        .def_ro("messages", &Gap::messages);
}

void bind_publisher(nb::module_& module) {
    using client::Publisher;
    using Own = Guarded<Publisher>;
    nb::class_<Publisher::Receipt>(module, "Receipt", "What the daemon has confirmed.")
        .def_ro("samples", &Publisher::Receipt::samples)
        .def_ro("rejected", &Publisher::Receipt::rejected)
        .def_ro("lost", &Publisher::Receipt::lost)
        .def_ro("unused_labels", &Publisher::Receipt::unused_labels);
    nb::class_<Own>(module, "Publisher")
        .def("__init__",
             [](Own* self, const Endpoints& daemon, std::string source, Names channels, bool is_lossless,
                std::int64_t timeout) {
                 new (self) Own(daemon, Publisher::Options{std::move(source), std::move(channels),
                                                           is_lossless ? Publisher::Delivery::lossless
                                                                       : Publisher::Delivery::best_effort,
                                                           milliseconds(timeout)});
             })
        .def(
            "send",
            [](Own& self, const Table& table, const Names& labels, const std::optional<Packed<float>>& weights,
               const std::optional<Packed<double>>& times) {
                const std::vector<std::string_view> views(labels.begin(), labels.end());
                const Samples samples =
                    samples_of(table).labelled(views).weighted(span_of(weights)).timed(span_of(times));
                self.use([&](Publisher& publisher) { publisher.send(samples); });
            },
            "table"_a, "labels"_a, "weights"_a.none(), "times"_a.none())
        .def("label",
             [](Own& self, std::uint64_t index, const std::string& text) {
                 self.use([&](Publisher& publisher) { publisher.label(index, text); });
             })
        .def("flush", [](Own& self) { return self.use([](Publisher& publisher) { return publisher.flush(); }); })
        .def("close", &Own::close);
}

void bind_listeners(nb::module_& module) {
    nb::class_<Guarded<Listening>>(module, "Subscriber")
        .def(nb::init<const Endpoints&, bool, bool>())
        .def("poll", [](Guarded<Listening>& self, std::int64_t timeout) {
            return self.use([&](Listening& own) {
                own.subscriber.poll(milliseconds(timeout));
                return std::exchange(own.heard, {});
            });
        });
    nb::class_<Guarded<Routing>>(module, "Router")
        .def(nb::init<const Endpoints&, std::optional<std::uint64_t>>(), "daemon"_a, "pin"_a.none())
        .def("update",
             [](Guarded<Routing>& self, std::int64_t timeout) {
                 return self.use([&](Routing& own) { return own.router.update(milliseconds(timeout)); });
             })
        .def("channels",
             [](Guarded<Routing>& self) {
                 return self.use([](Routing& own) {
                     own.router.update();
                     return names_of(own.router.codebook().channel_names());
                 });
             })
        .def("route", [](Guarded<Routing>& self, const Table& table) {
            const Samples samples = samples_of(table);
            const auto contexts = new_array<ContextId>({samples.count});
            const auto [retired, differs] = self.use([&](Routing& own) {
                own.contexts = span_of(contexts);
                if (const Status status = own.router.route(samples).error(); status != Status::not_ready)
                    require(status);
                return std::tuple(std::exchange(own.retired, {}), own.differs);
            });
            return std::tuple(contexts, retired, differs);
        });
}

}  // namespace
}  // namespace ambit::python

NB_MODULE(_client, module) {
    using namespace ambit::python;
    using std::filesystem::path;
    const nb::exception<ambit::client::Error> error(module, "Error", PyExc_RuntimeError);
    nb::class_<Endpoints>(module, "Endpoints", "Where a daemon's sockets are: by default in its directory.")
        .def(
            "__init__",
            [](Endpoints* self, const std::optional<path>& directory) {
                new (self) Endpoints(directory ? Endpoints::in(*directory) : Endpoints::in());
            },
            "directory"_a = nb::none())
        .def_rw("feed", &Endpoints::feed)
        .def_rw("publish", &Endpoints::publish)
        .def(
            "use_keys",
            [](Endpoints& self, const path& own, const path& daemon) {
                self.keys = ambit::client::read_keys(own, daemon);
            },
            "own_secret"_a, "daemon_public"_a, "For TCP: this client's NAME.key_secret, and the daemon's NAME.key.");
    bind_messages(module);
    bind_publisher(module);
    bind_listeners(module);
}
