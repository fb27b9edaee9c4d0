#include "core/arena.h"

#include "core/failure_watch.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer the pieces are fenced off, so that it sees an overrun of one. */
#ifdef HR_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
enum { FENCE = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
enum { FENCE = 0 };
#endif

enum { ALIGNMENT = 64, SMALL_ALIGNMENT = 16 };

/* With its header this stays under 1 kB, where malloc() is fastest. A stream makes an arena for each row. */
enum { SMALLEST_BLOCK = 896 };

/* Room that one outsized piece of work needed is given back rather than kept for ever. */
static const size_t always_kept = (size_t)16 << 20;

struct hr_arena_block {
    hr_arena_block *next;
    size_t capacity;
    uint8_t *data; /* aligned, within the same allocation */
};

static bool add_block(hr_arena *arena, size_t capacity) {
    capacity = HR_ROUND_UP(HR_MAX(capacity, SMALLEST_BLOCK), ALIGNMENT);
    /* Not aligned_alloc(), which splits a free chunk in three each time and leaves the heap in splinters. */
    hr_arena_block *block = malloc(sizeof *block + ALIGNMENT + capacity);
    if (!block) return false;
    uint8_t *room = (uint8_t *)(block + 1);
    block->data = room + (ALIGNMENT - (uintptr_t)room % ALIGNMENT);
    block->next = arena->blocks;
    block->capacity = capacity;
    ASAN_POISON_MEMORY_REGION(block->data, capacity);
    arena->blocks = block;
    arena->used = 0;
    return true;
}

void *hr_arena_alloc(hr_arena *arena, size_t size) {
    if (size > SIZE_MAX / 4) return NULL;
    size_t alignment = size < ALIGNMENT ? SMALL_ALIGNMENT : ALIGNMENT;
    size_t start = (arena->used + FENCE + alignment - 1) & ~(alignment - 1);
    if (!arena->blocks || start + size > arena->blocks->capacity) {
        if (!add_block(arena, HR_MAX(size, arena->total / 2))) {
            hr_note_lack_of_memory();
            return NULL;
        }
        start = 0;
    }
    arena->total += size + alignment + FENCE;
    arena->used = start + size;
    ASAN_UNPOISON_MEMORY_REGION(arena->blocks->data + start, size);
    return arena->blocks->data + start;
}

void *hr_arena_array(hr_arena *arena, size_t count, size_t element_size) {
    size_t size;
    if (__builtin_mul_overflow(count, element_size, &size)) return NULL;
    void *memory = hr_arena_alloc(arena, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *hr_arena_copy(hr_arena *arena, const void *data, size_t size) {
    void *memory = hr_arena_alloc(arena, size);
    if (memory && size) memcpy(memory, data, size);
    return memory;
}

char *hr_arena_text(hr_arena *arena, const char *text) {
    return hr_arena_copy(arena, text, strlen(text) + 1);
}

char *hr_arena_printf(hr_arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *text = length < 0 ? NULL : hr_arena_alloc(arena, (size_t)length + 1);
    if (!text) return NULL;
    va_start(args, format);
    vsnprintf(text, (size_t)length + 1, format, args);
    va_end(args);
    return text;
}

void hr_arena_absorb(hr_arena *arena, hr_arena *other) {
    if (!arena->blocks) arena->used = other->used;
    hr_arena_block **end = &arena->blocks;
    while (*end) end = &(*end)->next;
    *end = other->blocks;
    *other = (hr_arena){0};
}

void hr_arena_reset(hr_arena *arena) {
    hr_arena_block *block = arena->blocks;
    if (!block) return;
    size_t needed = arena->total;
    bool outsized = block->capacity > always_kept && block->capacity / 16 > needed;
    if (block->next || outsized) {
        hr_arena_free(arena);
        add_block(arena, needed + needed / 8); /* if this fails, the next allocation tries again */
        return;
    }
    ASAN_POISON_MEMORY_REGION(block->data, arena->used);
    arena->used = arena->total = 0;
}

void hr_arena_free(hr_arena *arena) {
    hr_arena_block *block = arena->blocks;
    *arena = (hr_arena){0}; /* first, because an arena may be stored in its own memory */
    while (block) {
        hr_arena_block *next = block->next;
        free(block);
        block = next;
    }
}
