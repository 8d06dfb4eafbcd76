/* In C99 and without a heap: learns the states of a vibrating machine from windows, and keeps them over a restart. */

#include <ambit/ambit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Of doubles, for their alignment. `ambit_required_bytes` tells how much is needed. */
static double model_memory[4096];
static double window_memory[128];

typedef struct {
    unsigned char bytes[32768];
    size_t size;
} Flash;

static void require(ambit_status status) {
    if (status == AMBIT_OK) return;
    fprintf(stderr, "%s\n", ambit_describe(status));
    exit(1);
}

static bool write_flash(const void* bytes, size_t size, void* user) {
    Flash* flash = user;
    if (size > sizeof flash->bytes - flash->size) return false;
    memcpy(flash->bytes + flash->size, bytes, size);
    flash->size += size;
    return true;
}

static void announce(const ambit_event* event, void* user) {
    (void)user;
    if (event->kind == AMBIT_BORN || event->kind == AMBIT_SPLIT) printf("context %u begins\n", (unsigned)event->id);
}

static const float* next_window(ambit_windows* windows, float amplitude) {
    const float* features = NULL;
    while (features == NULL) {
        const float sample = amplitude * ((float)rand() / (float)RAND_MAX - 0.5F);
        require(ambit_windows_push(windows, &sample, 1, &features));
    }
    return features;
}

int main(void) {
    const ambit_window window = {.length = 64, .hop = 64, .features = AMBIT_STD | AMBIT_MAX};
    ambit_config config = {.channels = ambit_window_width(window, 1), .contexts = 2};
    ambit_use_classifiers(&config, 2, 8);
    ambit_windows* windows = NULL;
    ambit_model* model = NULL;
    require(ambit_windows_create(window, 1, window_memory, sizeof window_memory, &windows));
    require(ambit_create(&config, model_memory, sizeof model_memory, &model));
    ambit_on_event(model, announce, NULL);

    for (int i = 0; i < 800; ++i) {
        const bool is_rough = i / 200 % 2 == 1;
        const float* features = next_window(windows, is_rough ? 8.0F : 1.0F);
        require(ambit_learn(model, features, config.channels, NULL, NULL));
        if (i % 10 == 0) require(ambit_teach(model, features, config.channels, is_rough ? "rough" : "calm"));
    }
    static Flash flash;
    require(ambit_freeze(model));
    require(ambit_save(model, write_flash, &flash));

    require(ambit_create(&config, model_memory, sizeof model_memory, &model));
    require(ambit_restore(model, flash.bytes, flash.size));
    printf("after a restart:");
    for (int i = 0; i < 3; ++i) {
        ambit_prediction prediction;
        require(ambit_classify(model, next_window(windows, i == 1 ? 8.0F : 1.0F), config.channels, &prediction));
        printf(" %s%s", prediction.label, i < 2 ? "," : "\n");
    }
    return 0;
}
