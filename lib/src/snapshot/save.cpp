#include "snapshot/format.hpp"

namespace ambit {
namespace snapshot {
namespace {

/// Without a sink it only counts, which gives the sizes that precede the contents.
class Writer final : public Archive {
public:
    explicit Writer(Sink* sink) : sink_(sink) { XXH64_reset(&hash_, 0); }

    bool is_loading() const override { return false; }
    std::uint64_t size() const { return size_; }
    std::uint64_t checksum() const { return XXH64_digest(&hash_); }

    void write(std::span<const std::byte> bytes) {
        size_ += bytes.size();
        if (sink_ == nullptr || failed() || bytes.empty()) return;
        XXH64_update(&hash_, bytes.data(), bytes.size());
        if (!sink_->write(bytes)) fail();
    }

    template <class WriteContents>
    void section(std::uint32_t tag, WriteContents write_contents) {
        Writer ruler(nullptr);
        write_contents(ruler);
        (*this)(tag, ruler.size_);
        write_contents(*this);
    }

private:
    void copy(void* bytes, std::size_t size) override { write({static_cast<const std::byte*>(bytes), size}); }

    Sink* sink_;
    XXH64_state_t hash_{};
    std::uint64_t size_ = 0;
};

void write_all(Writer& writer, const Header& header, stream::Learner& learner, std::span<const std::byte> notes) {
    writer.write(std::as_bytes(std::span(&header, 1)));
    Config config = learner.config();
    writer.section(config_tag, [&](Writer& to) {
        transfer_settings(to, config);
        to.write(std::as_bytes(config.scales));
    });
    if (header.version >= 2) writer.section(more_config_tag, [&](Writer& to) { transfer_more_settings(to, config); });
    bool is_frozen = learner.is_frozen;
    if (header.version >= 3)
        writer.section(signal_tag, [&](Writer& to) { transfer_signal_settings(to, config, is_frozen); });
    writer.section(notes_tag, [&](Writer& to) { to.write(notes); });
    for (const StateSection& state : state_sections) {
        if (state.since > header.version) continue;
        writer.section(state.tag, [&](Writer& to) { learner.transfer(state.section, to); });
    }
    if (config.fusion) writer.section(fusion_tag, [&](Writer& to) { learner.audience().follower->transfer(to); });
    if (config.signal) writer.section(baseline_tag, [&](Writer& to) { learner.audience().sentry->transfer(to); });
    writer(writer.checksum());
}

}  // namespace
}  // namespace snapshot

Status save(const Model& model, Sink& sink, std::span<const std::byte> notes) {
    stream::Learner& learner = ModelAccess::learner(model);
    snapshot::Header header{.version = snapshot::version_for(model.config(), model.is_frozen())};
    snapshot::Writer ruler(nullptr);
    snapshot::write_all(ruler, header, learner, notes);
    header.size = ruler.size();
    header.checksum = header.right_checksum();

    snapshot::Writer writer(&sink);
    snapshot::write_all(writer, header, learner, notes);
    return writer.failed() ? Status::write_failed : Status::ok;
}

}  // namespace ambit
