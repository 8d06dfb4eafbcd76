#include "ambit/router.hpp"

namespace ambit {

void Router::attach(Model& model) {
    model.set_listener(this);
    follow(std::nullopt, {});
    follow(model.codebook(), {});
}

void Router::on_codebook(const Codebook& codebook, std::uint64_t /*first_sample*/) {
    follow(codebook, pending_);
    pending_.clear();
}

void Router::set_handler(ContextId id, Handler handler) {
    std::unique_ptr<Handler>& place = handlers_[id];
    if (place != nullptr) replaced_.push_back(std::move(place));
    place = std::make_unique<Handler>(std::move(handler));
    for (Route& route : routes_) route.handler = route.id == id ? place.get() : route.handler;
}

const Router::Handler* Router::handler_of(ContextId id) const {
    const auto found = handlers_.find(id);
    return found != handlers_.end() ? found->second.get() : nullptr;
}

void Router::follow(std::optional<Codebook> codebook, std::span<const Event> events) {
    replaced_.clear();
    codebook_ = codebook;
    const std::span<const Context> contexts = codebook ? codebook->contexts() : std::span<const Context>();
    if (codebook) {
        routes_.resize(std::max<std::size_t>(routes_.size(), codebook->capacity()));
        memberships_.resize(options_.least_membership < 1 ? tile * codebook->capacity() : 0);
        row_.resize(codebook->channels());
    }

    // Retirements that were missed come first, because they free the slots.
    for (Slot slot = 0; slot < routes_.size(); ++slot) {
        const ContextId id = routes_[slot].id;
        const auto place = std::ranges::lower_bound(contexts, slot, {}, &Context::slot);
        const bool is_live = place != contexts.end() && place->id == id;
        const auto retires = [&](const Event& event) { return event.kind == Event::Kind::retired && event.id == id; };
        if (id != no_context && !is_live && std::ranges::none_of(events, retires))
            announce({Event::Kind::retired, id, slot});
    }
    for (const Event& event : events) {
        const bool begins = event.kind == Event::Kind::born || event.kind == Event::Kind::split;
        if (is_routed(begins ? no_context : event.id, event.slot)) announce(event);
    }
    for (const Context& context : contexts) {
        if (!is_routed(context.id, context.slot)) announce({Event::Kind::born, context.id, context.slot});
    }
}

void Router::announce(const Event& event) {
    if (event.kind == Event::Kind::born || event.kind == Event::Kind::split) {
        routes_[event.slot] = {event.id, handler_of(event.id)};
        if (handler_of(event.id) == nullptr && options_.make_handler)
            set_handler(event.id, options_.make_handler(event));
    }
    const Handler* fallback = &options_.fallback;
    for (const Handler* handler : {handler_of(event.id), handler_of(event.other), fallback}) {
        if (handler != nullptr && handler->on_event) handler->on_event(event);
    }
    if (event.kind != Event::Kind::retired) return;
    routes_[event.slot] = {};
    handlers_.erase(event.id);
}

std::span<float> Router::membership_rows(std::size_t count) {
    return std::span(memberships_).first(codebook_ ? count * memberships_.size() / tile : 0);
}

Result<Assignment> Router::route(std::span<const float> sample) {
    replaced_.clear();
    const Result<Assignment> found = codebook_ ? codebook_->assign(sample, membership_rows(1)) : Status::not_ready;
    if (found.error() != Status::wrong_shape)
        deliver({sample, 0, no_context, 1, found ? *found : Assignment{}}, membership_rows(1));
    return found;
}

Result<Tally> Router::route(const Samples& samples) {
    replaced_.clear();
    if (!samples.is_consistent() || samples.channels == 0 || (codebook_ && samples.channels != codebook_->channels()))
        return Status::wrong_shape;
    row_.resize(samples.channels);
    const bool is_ready = codebook_ && !codebook_->contexts().empty();
    Tally tally;
    for (std::size_t first = 0; first < samples.count; first += tile) {
        const std::size_t count = std::min(tile, samples.count - first);
        ContextId ids[tile];
        Slot slots[tile];
        float distances[tile];
        float novelties[tile];
        std::uint8_t outliers[tile];
        const std::span<float> memberships = membership_rows(count);
        const std::size_t width = memberships.size() / count;
        if (is_ready) {
            const Tally part = *codebook_->assign(
                samples.slice(first, count),
                {{ids, count}, {slots, count}, {distances, count}, {novelties, count}, {outliers, count}, memberships});
            tally += part;
        }
        for (std::size_t i = 0; i < count; ++i) {
            const float* values = samples.values + (first + i) * samples.stride;
            if (samples.channel_stride != 1) samples.copy_row(first + i, row_.data());
            const std::span<const float> sample(samples.channel_stride == 1 ? values : row_.data(), samples.channels);
            const Assignment found =
                is_ready ? Assignment{ids[i], slots[i], distances[i], novelties[i], outliers[i] != 0} : Assignment{};
            deliver({sample, first + i, no_context, 1, found}, memberships.subspan(i * width, width));
        }
    }
    if (!is_ready) return Status::not_ready;
    return tally;
}

void Router::deliver(Delivery delivery, std::span<const float> memberships) const {
    const Assignment& best = delivery.assignment;
    const auto send = [&](const Handler* handler) {
        if (handler == nullptr || !handler->on_sample) handler = &options_.fallback;
        if (handler->on_sample) handler->on_sample(delivery);
    };
    delivery.context = best.id;
    if (best.id == no_context || best.outlier) return send(nullptr);
    if (!memberships.empty()) delivery.membership = memberships[best.slot];
    send(routes_[best.slot].handler);
    for (Slot slot = 0; slot < memberships.size(); ++slot) {
        if (slot == best.slot || memberships[slot] <= std::max(options_.least_membership, 0.0F)) continue;
        delivery.context = routes_[slot].id;
        delivery.membership = memberships[slot];
        send(routes_[slot].handler);
    }
}

}  // namespace ambit
