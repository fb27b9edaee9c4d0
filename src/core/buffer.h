/* A growing run of bytes. Failure is sticky: append a group of things, then test `failed` once. */
#ifndef HR_CORE_BUFFER_H
#define HR_CORE_BUFFER_H

#include "core/common.h"

/* Starts as {0}. To reuse its room, set `size` to 0. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} hr_buffer;

/* Adds `size` uninitialised bytes and returns their address, or NULL when memory is short. */
void *hr_buffer_extend(hr_buffer *buffer, size_t size);

void hr_buffer_append(hr_buffer *buffer, const void *data, size_t size);
void hr_buffer_free(hr_buffer *buffer);

#endif
