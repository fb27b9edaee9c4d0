/* Numbers in byte order, and the bounds-checked cursor that parsers read through. */
#ifndef HR_CORE_BYTES_H
#define HR_CORE_BYTES_H

#include "core/common.h"
#include "headrace/tensor.h"

#include <string.h>

/* Defines hr_load_u32le(), hr_load_u32be(), hr_store_u32le() and hr_store_u32be(), for any alignment. */
#define HR_DEFINE_LOAD_AND_STORE(bits)                                                                       \
    static inline uint##bits##_t hr_load_u##bits##le(const void *from) {                                     \
        uint##bits##_t value;                                                                                \
        memcpy(&value, from, sizeof value);                                                                  \
        return value;                                                                                        \
    }                                                                                                        \
    static inline uint##bits##_t hr_load_u##bits##be(const void *from) {                                     \
        return __builtin_bswap##bits(hr_load_u##bits##le(from));                                             \
    }                                                                                                        \
    static inline void hr_store_u##bits##le(void *to, uint##bits##_t value) {                                \
        memcpy(to, &value, sizeof value);                                                                    \
    }                                                                                                        \
    static inline void hr_store_u##bits##be(void *to, uint##bits##_t value) {                                \
        hr_store_u##bits##le(to, __builtin_bswap##bits(value));                                              \
    }

HR_DEFINE_LOAD_AND_STORE(16)
HR_DEFINE_LOAD_AND_STORE(32)
HR_DEFINE_LOAD_AND_STORE(64)

static inline bool hr_span_starts_with(hr_span bytes, const char *mark) {
    return bytes.size >= strlen(mark) && memcmp(bytes.data, mark, strlen(mark)) == 0;
}

/* Failure is sticky: read a group of fields, then test `failed` before any of them sizes or indexes anything.
 */
typedef struct {
    const uint8_t *data;
    size_t size, position;
    bool failed;
} hr_cursor;

static inline size_t hr_cursor_left(const hr_cursor *cursor) {
    return cursor->size - cursor->position;
}

/* Steps over `count` bytes and returns where they start, or NULL if there are fewer. */
static inline const uint8_t *hr_read_bytes(hr_cursor *cursor, size_t count) {
    if (count > hr_cursor_left(cursor)) cursor->failed = true;
    if (cursor->failed) return NULL;
    cursor->position += count;
    return cursor->data + (cursor->position - count);
}

static inline uint8_t hr_read_u8(hr_cursor *cursor) {
    const uint8_t *bytes = hr_read_bytes(cursor, 1);
    return bytes ? bytes[0] : 0;
}

/* Defines hr_read_u32le() and its like, which give 0 after a failure. */
#define HR_DEFINE_READ(bits, order)                                                                          \
    static inline uint##bits##_t hr_read_u##bits##order(hr_cursor *cursor) {                                 \
        const uint8_t *bytes = hr_read_bytes(cursor, (bits) / 8);                                            \
        return bytes ? hr_load_u##bits##order(bytes) : 0;                                                    \
    }

HR_DEFINE_READ(16, le)
HR_DEFINE_READ(16, be)
HR_DEFINE_READ(32, le)
HR_DEFINE_READ(32, be)
HR_DEFINE_READ(64, le)
HR_DEFINE_READ(64, be)

#endif
