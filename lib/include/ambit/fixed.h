/* Assigns and classifies by a model that `ambit export --c` has written as constant data. This header is all the code:
 * it is C99, keeps no state, and needs only sqrtf, expf and powf. */
#ifndef AMBIT_FIXED_H
#define AMBIT_FIXED_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "NaN marks a missing channel here, so compile this with -fno-finite-math-only"
#endif

/* NOLINTBEGIN(modernize-use-using) */

typedef struct ambit_fixed_context {
    uint64_t id;
    float radius, outlier_distance;
} ambit_fixed_context;

/* A sample's image is (sample - origin) times the map. A prototype's share goes as its weight times exp(-squared
 * distance) between the images. */
typedef struct ambit_fixed_classifier {
    uint32_t prototypes;
    /* The most of a context's say that it takes from the global classifier. */
    float trust;
    const float *origin, *map, *images, *weights;
    const uint16_t* classes;
} ambit_fixed_classifier;

typedef struct ambit_fixed_model {
    uint32_t channels, context_count, class_count;
    /* A membership goes as the squared distance to minus this power. */
    float power;
    /* One over each scale. It is 0 for a channel that is ignored, and -1 for one that has never moved. */
    const float* gains;
    const float* centroids;
    const ambit_fixed_context* contexts;
    /* Those of the contexts, then the global one. */
    const ambit_fixed_classifier* classifiers;
    const char* const* labels;
} ambit_fixed_model;

typedef struct ambit_fixed_assignment {
    /* 0 for a sample without any value, or with one beyond 1e15. */
    uint64_t id;
    /* The context's place in the model's arrays. */
    uint32_t index;
    float distance, novelty;
    bool is_outlier;
} ambit_fixed_assignment;

/* NOLINTEND(modernize-use-using) */

/* So many contexts have a say on a label, down to this share of the nearest one's. */
#define AMBIT_FIXED_NEIGHBOURS 4
#define AMBIT_FIXED_LEAST_SHARE 0.02F

/* The floats of scratch that `ambit_fixed_classify` needs. */
#define AMBIT_FIXED_SCRATCH(channels, classes) ((channels) + (classes))

/* Over the channels that the sample has. */
static inline float ambit_fixed_squared_distance(const ambit_fixed_model* model, const float* sample, uint32_t index) {
    const float* centroid = &model->centroids[(size_t)index * model->channels];
    float sum = 0;
    for (uint32_t c = 0; c < model->channels; ++c) {
        const float difference = (sample[c] - centroid[c]) * model->gains[c];
        if (model->gains[c] > 0 && !isnan(difference)) sum += difference * difference;
    }
    return sum;
}

/* NaN marks a missing channel. */
static inline ambit_fixed_assignment ambit_fixed_assign(const ambit_fixed_model* model, const float* sample) {
    ambit_fixed_assignment found = {0, 0, NAN, NAN, false};
    uint32_t present = 0, counting = 0, measured = 0;
    bool moves_stuck_channel = false;
    for (uint32_t c = 0; c < model->channels; ++c) {
        counting += model->gains[c] > 0;
        if (isnan(sample[c])) continue;
        if (fabsf(sample[c]) > 1e15F) return found;
        ++present;
        measured += model->gains[c] > 0;
        if (model->gains[c] < 0 && sample[c] != model->centroids[c]) moves_stuck_channel = true;
    }
    if (present == 0) return found;

    float least = INFINITY;
    for (uint32_t index = 0; index < model->context_count; ++index) {
        const float squared = ambit_fixed_squared_distance(model, sample, index);
        if (squared >= least) continue;
        least = squared;
        found.index = index;
    }
    const ambit_fixed_context* context = &model->contexts[found.index];
    found.id = context->id;
    found.distance = sqrtf(measured != 0 ? least * (float)counting / (float)measured : least);
    found.novelty = moves_stuck_channel ? FLT_MAX : found.distance / context->radius;
    found.is_outlier = (moves_stuck_channel ? INFINITY : found.distance) > context->outlier_distance;
    return found;
}

static inline float ambit_fixed_prototype_distance(const ambit_fixed_classifier* classifier, uint32_t prototype,
                                                   const float* image, uint32_t channels) {
    const float* own = &classifier->images[(size_t)prototype * channels];
    float sum = 0;
    for (uint32_t c = 0; c < channels; ++c) sum += (image[c] - own[c]) * (image[c] - own[c]);
    return fminf(sum, 1e30F);
}

/* Adds a classifier's probabilities, times `say`. A missing channel has the value of `stand_in`. */
static inline void ambit_fixed_vote(const ambit_fixed_model* model, const ambit_fixed_classifier* classifier,
                                    const float* sample, const float* stand_in, float say, float* scratch) {
    const uint32_t channels = model->channels;
    float* image = scratch + model->class_count;
    for (uint32_t to = 0; to < channels; ++to) {
        image[to] = 0;
        for (uint32_t c = 0; c < channels; ++c)
            image[to] += ((isnan(sample[c]) ? stand_in[c] : sample[c]) - classifier->origin[c]) *
                         classifier->map[c * channels + to];
    }
    /* The distances are measured twice, so that none is stored. */
    float least = INFINITY, total = 0;
    for (uint32_t p = 0; p < classifier->prototypes; ++p) {
        const float distance = ambit_fixed_prototype_distance(classifier, p, image, channels);
        if (distance < least) total *= expf(distance - least);
        least = fminf(least, distance);
        total += classifier->weights[p] * expf(least - distance);
    }
    for (uint32_t p = 0; p < classifier->prototypes; ++p)
        scratch[classifier->classes[p]] += say / total * classifier->weights[p] *
                                           expf(least - ambit_fixed_prototype_distance(classifier, p, image, channels));
}

/* Returns the class, whose name is in `labels`, or -1 for a bad sample or a model without classifiers. `scratch` then
 * starts with the probability of each class. */
static inline int ambit_fixed_classify(const ambit_fixed_model* model, const float* sample, float* scratch) {
    if (model->class_count == 0 || ambit_fixed_assign(model, sample).id == 0) return -1;
    uint32_t nearest[AMBIT_FIXED_NEIGHBOURS + 1] = {0}, count = 0;
    float shares[AMBIT_FIXED_NEIGHBOURS + 1] = {0};
    for (uint32_t index = 0; index < model->context_count; ++index) {
        const float squared = ambit_fixed_squared_distance(model, sample, index);
        uint32_t place = count;
        for (; place > 0 && shares[place - 1] > squared; --place) {
            shares[place] = shares[place - 1];
            nearest[place] = nearest[place - 1];
        }
        shares[place] = squared;
        nearest[place] = index;
        count += count < AMBIT_FIXED_NEIGHBOURS;
    }
    const float least = shares[0];
    float total = 0, global_say = 1;
    for (uint32_t place = 0; place < count; ++place) {
        shares[place] = shares[place] > least ? powf(least / shares[place], model->power) : 1;
        if (shares[place] < AMBIT_FIXED_LEAST_SHARE) shares[place] = 0;
        total += shares[place];
    }

    const float* stand_in = &model->centroids[(size_t)nearest[0] * model->channels];
    for (uint32_t index = 0; index < model->class_count; ++index) scratch[index] = 0;
    for (uint32_t place = 0; place < count; ++place) {
        const ambit_fixed_classifier* local = &model->classifiers[nearest[place]];
        const float say = local->trust * shares[place] / total;
        if (say > 0) ambit_fixed_vote(model, local, sample, stand_in, say, scratch);
        global_say -= say;
    }
    ambit_fixed_vote(model, &model->classifiers[model->context_count], sample, stand_in, global_say, scratch);
    uint32_t best = 0;
    for (uint32_t index = 1; index < model->class_count; ++index) best = scratch[index] > scratch[best] ? index : best;
    return (int)best;
}

#endif
