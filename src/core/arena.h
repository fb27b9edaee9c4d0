/* Memory that is handed out in pieces and taken back all at once. One thread at a time. */
#ifndef HR_CORE_ARENA_H
#define HR_CORE_ARENA_H

#include "core/common.h"

typedef struct hr_arena_block hr_arena_block;

/* Starts as {0}. */
typedef struct {
    hr_arena_block *blocks; /* newest first */
    size_t used;            /* of the newest block */
    size_t total;           /* handed out since the last reset */
} hr_arena;

/* Uninitialised; aligned to 64 bytes, or to 16 if smaller than 64. NULL when memory is short. */
void *hr_arena_alloc(hr_arena *arena, size_t size);

/* Zeroed room for `count` elements. NULL also when the size overflows. */
void *hr_arena_array(hr_arena *arena, size_t count, size_t element_size);

void *hr_arena_copy(hr_arena *arena, const void *data, size_t size);
char *hr_arena_text(hr_arena *arena, const char *text);
char *hr_arena_printf(hr_arena *arena, const char *format, ...) HR_PRINTF(2, 3);

/* Takes over all that `other` has handed out, and leaves it empty. */
void hr_arena_absorb(hr_arena *arena, hr_arena *other);

/* Takes everything back but keeps the room, so that work of a steady size allocates nothing. */
void hr_arena_reset(hr_arena *arena);

void hr_arena_free(hr_arena *arena);

#endif
