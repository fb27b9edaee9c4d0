#include "core/buffer.h"

#include "core/failure_watch.h"

#include <stdlib.h>
#include <string.h>

void *hr_buffer_extend(hr_buffer *buffer, size_t size) {
    if (size > SIZE_MAX / 4) buffer->failed = true;
    if (buffer->failed) return NULL;
    if (!buffer->data || size > buffer->capacity - buffer->size) {
        size_t capacity = HR_MAX(buffer->size + size, buffer->capacity + buffer->capacity / 2 + 64);
        uint8_t *data = realloc(buffer->data, capacity);
        if (!data) {
            hr_note_lack_of_memory();
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    buffer->size += size;
    return buffer->data + (buffer->size - size);
}

void hr_buffer_append(hr_buffer *buffer, const void *data, size_t size) {
    void *room = hr_buffer_extend(buffer, size);
    if (room && size) memcpy(room, data, size);
}

void hr_buffer_free(hr_buffer *buffer) {
    free(buffer->data);
    *buffer = (hr_buffer){0};
}
