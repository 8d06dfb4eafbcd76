#include "ambit/status.hpp"

namespace ambit {

// One switch, so that the compiler finds a missing status. NOLINTNEXTLINE(readability-function-size)
const char* describe(Status status) {
    switch (status) {
        case Status::ok:
            return "ok";
        case Status::bad_channels:
            return "the number of channels must be from 1 to 4096";
        case Status::bad_contexts:
            return "the number of contexts must be from 1 to 4096";
        case Status::bad_sketch_points:
            return "the sketch needs at least 64 points and 4 per context, and at most 1048576";
        case Status::bad_fuzziness:
            return "the fuzziness must be above 1 and at most 100";
        case Status::bad_scales:
            return "given scales must be one per channel, each from 1e-15 to 1e15";
        case Status::bad_half_life:
            return "the half-life must be finite and not negative";
        case Status::bad_expiry:
            return "the expiry must be finite and not negative";
        case Status::buffer_too_small:
            return "the buffer is smaller than required_bytes(config)";
        case Status::buffer_misaligned:
            return "the buffer is not aligned to 8 bytes";
        case Status::out_of_memory:
            return "there is not enough memory for the model";
        case Status::not_ready:
            return "the model is not ready: it has learned no sample, or no label, yet";
        case Status::wrong_shape:
            return "the size of an array does not match the model or the number of samples";
        case Status::bad_sample:
            return "the sample has no value, one that is infinite or larger than 1e15, or none that suit the metric";
        case Status::bad_weight:
            return "the weight must be from 0 to 1e15";
        case Status::not_a_snapshot:
            return "not an Ambit snapshot";
        case Status::snapshot_truncated:
            return "the snapshot is truncated";
        case Status::snapshot_damaged:
            return "the snapshot is damaged";
        case Status::snapshot_too_new:
            return "the snapshot was written by a newer release of Ambit";
        case Status::write_failed:
            return "the snapshot could not be written";
        case Status::incompatible_model:
            return "the models do not have the same channels or settings";
        case Status::bad_classes:
            return "the number of classes must be from 1 to 1024";
        case Status::bad_prototypes:
            return "the number of prototypes must be from 4 to 256";
        case Status::too_many_inputs:
            return "classifiers take at most 1024 channels and scores together, from at most 64 experts";
        case Status::no_classifiers:
            return "labels, scores and the algorithms that use them need a model with classifiers";
        case Status::bad_label:
            return "the label is empty, longer than 63 bytes or of a class too many, or its sample is bad";
        case Status::bad_score_columns:
            return "an expert needs one score column for each of two or more classes, with names of 1 to 63 bytes";
        case Status::no_room_for_scores:
            return "there are more experts, scores or classes than the model has room for";
        case Status::unknown_expert:
            return "the model knows no expert of this name";
        case Status::bad_window:
            return "the window must be from 1 to 16777216 samples";
        case Status::label_too_late:
            return "the label's sample is not in the window, or has had its label";
        case Status::bad_codebook:
            return "the codebook is not one that a model could have";
        case Status::metric_needs_kmeans:
            return "Manhattan, Hamming and Jaccard distance are for k-means alone: the other algorithms take means, "
                   "which do not minimise them";
        case Status::linkage_needs_kmeans:
            return "medoids and nearest or farthest members are for k-means alone: the other algorithms have a "
                   "distance of their own";
        case Status::scales_have_no_effect:
            return "given scales are for Euclidean and Manhattan distance, and not for ART: the others have scales of "
                   "their own";
        case Status::art_finds_count:
            return "ART finds the number of contexts by its vigilance, so only the most can be given";
        case Status::geodesic_needs_count:
            return "geodesic clustering needs the number of contexts, for only round ones can be counted";
        case Status::training_needs_plain:
            return "error training moves centroids and scales, so it needs k-means or fuzzy with the Euclidean "
                   "distance to a centre";
        case Status::too_large_for_method:
            return "this method takes at most 1024 channels, 1024 contexts and 4096 members";
        case Status::bad_method_setting:
            return "a setting is out of range, or belongs to another algorithm: the noise distance to noise, the "
                   "vigilance (below 1) to art, the grid to som, the neighbours (up to 64) to geodesic, the label "
                   "weight to supervised, and the WCD constants to wcd";
        case Status::needs_table:
            return "this method needs real members, so it can be fitted to a table but cannot learn a stream";
        case Status::bad_start:
            return "the start does not suit the method: given centres must be one per context, SOM, ART and geodesic "
                   "clustering have starts of their own, and WCD-FC takes one only with given constants";
        case Status::bad_window_length:
            return "a window has from 2 to 65536 samples and at most 4194304 values, its hop is at most its length, "
                   "and "
                   "the hop, features and bands need a window";
        case Status::bad_features:
            return "a window needs some features, and the model a channel for each; N bands, from 2 to 16, need the "
                   "bands feature and a window of 2^N samples or more";
        case Status::bad_sensitivity:
            return "the sensitivity must be from 0.01 to 100";
        case Status::no_baseline:
            return "alarms need a model whose config has the signal settings";
        case Status::frozen:
            return "the model is frozen";
        case Status::unknown_context:
            return "the model has no such context; it may have retired";
        case Status::not_commissioned:
            return "the model is not commissioned, so every context counts as healthy already";
        case Status::no_room_to_accept:
            return "there is no room to accept more contexts; reset the model, and commission it anew while all is "
                   "healthy";
    }
    return "unknown status";
}

}  // namespace ambit
