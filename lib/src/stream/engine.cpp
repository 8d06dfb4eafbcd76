// The path of a sample. Nearly all are ordinary, and go through in tiles; the others are looked at one by one.

#include "stream/engine.hpp"

#include "stream/rows_of.hpp"

namespace ambit::stream {

void Engine::learn(const Samples& samples, const Assignments& results, std::size_t start) {
    is_stamped_ = !samples.times.empty() && (config_.half_life != 0 || config_.expiry != 0);
    for_rows_of(samples, [&](const kernels::Rows& rows, std::size_t position) {
        for (std::size_t done = 0; done < rows.count;) {
            if (is_stamped_) {
                learn_stamped(rows.slice(done, 1), samples.times[position + done], results, start + position + done);
                ++done;
            } else {
                done += learn_tile(rows.slice(done, rows.count - done), results, start + position + done);
            }
        }
    });
    is_stamped_ = false;
}

Result<Assignment> Engine::learn_one(const float* row, float weight, std::span<float> memberships) {
    const std::uint64_t steps = steps_;
    const std::uint64_t rejected = tally_.rejected;
    Reading reading;
    const kernels::Rows rows{row, 1, config_.channels, &weight};
    const bool is_ordinary = !codebook_.contexts().empty() && batch_.match(rows, &reading.slot, &reading.distance) &&
                             learn_ordinary(rows, &reading.slot, &reading.distance, 0) == 1;
    const Assignment found = is_ordinary ? codebook_.assignment(reading) : learn_closely(row, weight);
    codebook_.write_memberships(row, found.slot, memberships);
    if (steps_ != steps) do_duties();
    if (found.id != no_context) return found;
    if (tally_.rejected == rejected) return Status::not_ready;
    return is_weight(weight) ? Status::bad_sample : Status::bad_weight;
}

void Engine::learn_stamped(const kernels::Rows& row, double time, const Assignments& results, std::size_t position) {
    if (!std::isfinite(time)) {
        ++tally_.rejected;
        return codebook_.report(row[0], Assignment{}, results, position);
    }
    // All has faded after a hundred half-lives, and a longer step would only cost the clock its precision.
    clock_.stamp(time, 4 * longest_batch(), std::min(1e30, 100 * std::max(config_.half_life, config_.expiry)));
    if (clock_.now() - batch_start_time_ >= longest_batch()) end_batch();
    learn_tile(row, results, position);
}

std::size_t Engine::learn_tile(const kernels::Rows& rows, const Assignments& results, std::size_t position) {
    const bool is_ready = !codebook_.contexts().empty();
    const std::size_t count = is_ready ? std::min({rows.count, kernels::tile_rows, steps_to_next_duty()}) : 1;
    Slot slots[kernels::tile_rows];
    float distances[kernels::tile_rows];
    if (is_ready) batch_.match(rows.slice(0, count), slots, distances);

    const std::uint64_t steps = steps_;
    const std::uint64_t version = codebook_.version;
    std::size_t done = 0;
    while (done < count && codebook_.version == version) {
        const std::size_t ordinary =
            is_ready ? learn_ordinary(rows.slice(done, count - done), slots + done, distances + done, done) : 0;
        codebook_.report(rows.slice(done, ordinary), slots + done, distances + done, results, position + done);
        done += ordinary;
        if (done == count) break;
        codebook_.report(rows[done], learn_closely(rows[done], rows.weight(done)), results, position + done);
        ++done;
    }
    if (steps_ != steps) do_duties();
    return done;
}

std::size_t Engine::learn_ordinary(const kernels::Rows& rows, const Slot* slots, const float* distances,
                                   std::size_t place) {
    const std::size_t count = thinning_.sift(rows, slots, distances, [&](std::size_t row, float weight) {
        contexts_.sketch.insert(slots[row], rows[row], weight, codebook_.gains());
    });
    batch_.add(rows.slice(0, count), slots, place);
    tally_.accepted += count;
    count_steps(count);
    return count;
}

Assignment Engine::learn_closely(const float* row, float weight) {
    const Reading reading = codebook_.read(row);
    if (!reading.is_valid || !is_weight(weight)) {
        ++tally_.rejected;
        return {};
    }
    const std::uint64_t version = codebook_.version;
    if (weight >= least_weight) {
        count_steps(1);
        learn_unusual(row, weight, reading);
    }
    // A sample that has founded a context belongs to it.
    const Assignment found = codebook_.assignment(codebook_.version == version ? reading : codebook_.read(row));
    ++tally_.accepted;
    tally_.outliers += found.outlier ? 1 : 0;
    return found;
}

void Engine::learn_unusual(const float* row, float weight, const Reading& reading) {
    const Slot slot = reading.slot;
    if (slot == no_slot) return found_with(row, weight, no_slot, false);
    if (codebook_.assignment(reading).outlier) return hold_outlier(row, weight, reading);
    if (introduce_channels(row)) {
        contexts_.add_sample(slot, row, weight, codebook_.gains());
        return publish();
    }

    const bool is_distinct = reading.distance > 0 || reading.moves_stuck_channel;
    if (codebook_.contexts().size() < config_.contexts && is_distinct && reading.is_complete) {
        return found_with(row, weight, slot, false);
    }
    const bool is_novel = reading.distance > codebook_.novel_distance(slot);
    if (is_novel && has_lasted() && make_room(false)) return found_with(row, weight, slot, true);

    const float* completed = contexts_.completed(row, slot);
    batch_.add_one(row, completed, weight, slot);
    const float entering = is_novel ? weight : thinning_.entering_weight(slot, reading.distance, weight);
    if (entering > 0) contexts_.sketch.insert(slot, completed, entering, codebook_.gains(), row);
}

}  // namespace ambit::stream
