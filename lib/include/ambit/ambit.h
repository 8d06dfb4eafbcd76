/* The C interface, for C99 and later. It covers k-means and fuzzy c-means; model.hpp tells more of each call.
 *
 * Nothing here allocates. Every object lives in a buffer of yours, which is aligned to 8 bytes and is not moved or
 * copied. There is nothing to destroy. A result, but for a new object, may be null where you do not want it. Calls that
 * take a const model are safe from many threads while no other call runs. */
#ifndef AMBIT_H
#define AMBIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */

/* `ambit_describe` puts each into words. */
typedef enum ambit_status {
    AMBIT_OK = 0,
    AMBIT_BAD_CHANNELS = 1,
    AMBIT_BAD_CONTEXTS = 2,
    AMBIT_BAD_SKETCH_POINTS = 3,
    AMBIT_BAD_FUZZINESS = 4,
    AMBIT_BAD_SCALES = 5,
    AMBIT_BAD_HALF_LIFE = 6,
    AMBIT_BAD_EXPIRY = 7,
    AMBIT_BUFFER_TOO_SMALL = 8,
    AMBIT_BUFFER_MISALIGNED = 9,
    AMBIT_NOT_READY = 11,
    AMBIT_WRONG_SHAPE = 12,
    AMBIT_BAD_SAMPLE = 13,
    AMBIT_NOT_A_SNAPSHOT = 15,
    AMBIT_SNAPSHOT_TRUNCATED = 16,
    AMBIT_SNAPSHOT_DAMAGED = 17,
    AMBIT_SNAPSHOT_TOO_NEW = 18,
    AMBIT_WRITE_FAILED = 19,
    AMBIT_INCOMPATIBLE_MODEL = 20,
    AMBIT_BAD_CLASSES = 21,
    AMBIT_BAD_PROTOTYPES = 22,
    AMBIT_TOO_MANY_INPUTS = 23,
    AMBIT_NO_CLASSIFIERS = 24,
    AMBIT_BAD_LABEL = 25,
    AMBIT_BAD_WINDOW_LENGTH = 42,
    AMBIT_BAD_FEATURES = 43,
    AMBIT_FROZEN = 46
} ambit_status;

/* The text is static. */
const char* ambit_describe(ambit_status status);

/* Windows */

enum {
    AMBIT_MEAN = 1,
    AMBIT_STD = 2,
    AMBIT_MIN = 4,
    AMBIT_MAX = 8,
    AMBIT_RMS = 16,
    AMBIT_SLOPE = 32,
    AMBIT_BANDS = 64
};

/* With 0, the hop is half the length, the features are the mean and the deviation, and there are four bands. */
typedef struct ambit_window {
    uint32_t length, hop, features, bands;
} ambit_window;

/* Turns one source's samples into the features of sliding windows. */
typedef struct ambit_windows ambit_windows;

/* How many features a window of so many channels has. */
uint32_t ambit_window_width(ambit_window window, uint32_t channels);
/* 0 if the settings are not valid. */
size_t ambit_windows_required_bytes(ambit_window window, uint32_t channels);
ambit_status ambit_windows_create(ambit_window window, uint32_t channels, void* buffer, size_t size,
                                  ambit_windows** windows);
/* `features` is null unless the sample ends a window. They are valid until the next call. */
ambit_status ambit_windows_push(ambit_windows* windows, const float* sample, size_t channels, const float** features);
/* After a gap in the samples. */
void ambit_windows_restart(ambit_windows* windows);

/* Set-up */

/* Set `channels`, and leave 0 in whatever should have its default. */
typedef struct ambit_config {
    uint32_t channels;
    /* With 0 the model finds the number, up to `max_contexts`. */
    uint32_t contexts, max_contexts;
    uint32_t sketch_points;
    /* One per channel, in raw units. Without any, channels are standardised, or else `is_unscaled`. */
    const float* scales;
    bool is_unscaled;
    /* In samples. */
    double half_life, expiry;
    uint64_t seed;

    /* The three calls below fill this, so that a program links only the code that it asks for. */
    struct {
        const void *fuzzy, *classifiers, *signal;
        float fuzziness;
        uint32_t classes, prototypes;
        ambit_window window;
    } extras;
} ambit_config;

/* Fuzzy c-means in the place of k-means. With 0 the fuzziness is 1.25. */
void ambit_use_fuzzy(ambit_config* config, float fuzziness);
/* Gives each context a classifier. With 0, either number has its default. */
void ambit_use_classifiers(ambit_config* config, uint32_t classes, uint32_t prototypes);
/* Records that the channels are this window's features, as `ambit learn --window` does. Only snapshots need it. */
void ambit_use_window(ambit_config* config, ambit_window window);

typedef struct ambit_model ambit_model;

/* Exact, or 0 if the config is not valid. */
size_t ambit_required_bytes(const ambit_config* config);
ambit_status ambit_create(const ambit_config* config, void* buffer, size_t size, ambit_model** model);

/* Samples. They are in raw units, with NaN for a missing channel. */

typedef struct ambit_assignment {
    /* Never 0, and never reused. */
    uint64_t id;
    /* Below the most contexts that the config allows, for indexing arrays. */
    uint32_t slot;
    float distance;
    /* About 1 for an ordinary sample. */
    float novelty;
    bool is_outlier;
} ambit_assignment;

/* `memberships` has a place for each slot. */
ambit_status ambit_learn(ambit_model* model, const float* sample, size_t channels, ambit_assignment* result,
                         float* memberships);
ambit_status ambit_assign(const ambit_model* model, const float* sample, size_t channels, ambit_assignment* result,
                          float* memberships);
/* For `count` samples that follow each other, several times faster. A bad one gets the id 0. */
ambit_status ambit_learn_block(ambit_model* model, const float* samples, size_t count, size_t channels, uint64_t* ids);
ambit_status ambit_assign_block(const ambit_model* model, const float* samples, size_t count, size_t channels,
                                uint64_t* ids);

/* Searches thoroughly for better contexts, as at the end of a file. */
void ambit_settle(ambit_model* model);
/* Holds the contexts still, until `ambit_resume`. Labels still teach the classifiers. */
ambit_status ambit_freeze(ambit_model* model);
void ambit_resume(ambit_model* model);

/* Classifiers */

typedef struct ambit_prediction {
    char label[64];
    float probability;
} ambit_prediction;

/* For a sample that has been learned, now or long ago. A label has 1 to 63 bytes. */
ambit_status ambit_teach(ambit_model* model, const float* sample, size_t channels, const char* label);
ambit_status ambit_classify(const ambit_model* model, const float* sample, size_t channels, ambit_prediction* result);

/* Contexts and their events */

typedef struct ambit_context {
    uint64_t id;
    uint32_t slot;
    double weight;
    /* Points into the model, and is valid until that learns. */
    const float* centroid;
    float radius;
} ambit_context;

/* Writes the first `room` of them, and returns how many there are. */
size_t ambit_contexts(const ambit_model* model, ambit_context* contexts, size_t room);

typedef enum ambit_event_kind { AMBIT_BORN, AMBIT_SPLIT, AMBIT_MERGED, AMBIT_RETIRED } ambit_event_kind;

typedef struct ambit_event {
    ambit_event_kind kind;
    uint64_t id;
    uint32_t slot;
    /* The context that it split from or merged into; else 0. */
    uint64_t other;
} ambit_event;

/* `listen` is called from inside learning, settling and merging, and must not use the model. Null stops the calls. */
void ambit_on_event(ambit_model* model, void (*listen)(const ambit_event* event, void* user), void* user);

/* Snapshots and merging */

/* Hands the whole state to `write`, piece by piece, until that returns false. */
ambit_status ambit_save(const ambit_model* model, bool (*write)(const void* bytes, size_t size, void* user),
                        void* user);
/* The model must have the snapshot's config. What follows the snapshot in `bytes` is ignored. */
ambit_status ambit_restore(ambit_model* model, const void* bytes, size_t size);
/* Takes in all that `other` has learned. */
ambit_status ambit_merge(ambit_model* model, const ambit_model* other);

/* NOLINTEND(modernize-use-using) */

#ifdef __cplusplus
}
#endif
#endif
