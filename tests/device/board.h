/* What firmware needs of its board. One board is as bare as a real one, to measure memory; the other runs in an
 * emulator. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { board_channels = 6 };

/* The firmware. It returns 0 if all went well. */
int run(void);

/* False when there are no more. */
bool board_read(float* sample);
/* Once for each sample. */
void board_show(uint64_t id, int answer);

/* A snapshot in flash; the size is 0 if there is none. */
const void* board_stored(size_t* size);
void board_store(const void* bytes, size_t size);

#ifdef __cplusplus
}
#endif
