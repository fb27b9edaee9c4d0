/* A hash table from short runs of bytes to ids. It is filled once, and then read by any number of threads. */
#ifndef HR_TRANSFORMS_TEXT_TOKEN_TABLE_H
#define HR_TRANSFORMS_TEXT_TOKEN_TABLE_H

#include "core/arena.h"
#include "core/bytes.h"
#include "core/error.h"

/* A key of up to 8 bytes is told by its slot alone, so most searches touch one cache line. */
typedef struct {
    uint64_t head; /* the first 8 bytes, filled with zeros */
    uint32_t size;
    int32_t id; /* HR_NO_TOKEN in an empty slot */
} hr_token_slot;

typedef struct {
    hr_token_slot *slots;
    const uint8_t **keys; /* beside each slot */
    size_t mask;          /* the number of slots, less one */
    size_t longest;       /* of the keys */
} hr_token_table;

enum { HR_NO_TOKEN = -1, HR_TOKEN_PADDING = 8 };

HR_MUST_USE hr_status hr_token_table_init(hr_token_table *table, size_t most_keys, hr_arena *arena,
                                          hr_error *err);

/* Borrows `key`. If it is there already, gives it the new id and returns false. */
bool hr_token_table_put(hr_token_table *table, hr_span key, int32_t id);

static inline hr_span hr_token_key(const hr_token_table *table, const hr_token_slot *slot) {
    return (hr_span){table->keys[slot - table->slots], slot->size};
}

HR_ALWAYS_INLINE hr_token_slot *hr_token_probe(const hr_token_table *table, hr_span key, uint64_t head) {
    const uint64_t odd = 0x9E3779B97F4A7C15;
    uint64_t hash = (head ^ head >> 29) * odd;
    for (size_t end = key.size; end > 8; end -= 8)
        hash = (hash ^ hash >> 32 ^ hr_load_u64le(key.data + end - 8)) * odd;
    for (size_t at = hash >> 32;; at++) {
        hr_token_slot *slot = &table->slots[at & table->mask];
        if (slot->head == head && slot->size == key.size &&
            (key.size <= 8 || memcmp(table->keys[at & table->mask], key.data, key.size) == 0))
            return slot;
        if (slot->id == HR_NO_TOKEN) return slot;
    }
}

/* The slot of `key`, or an empty one. */
static inline hr_token_slot *hr_token_find(const hr_token_table *table, hr_span key) {
    uint64_t head = 0;
    if (key.size >= 8)
        head = hr_load_u64le(key.data);
    else
        for (size_t i = 0; i < key.size; i++) head |= (uint64_t)key.data[i] << (8 * i);
    return hr_token_probe(table, key, head);
}

/* The same, faster, for a key that is not empty and has HR_TOKEN_PADDING readable bytes behind it. */
HR_ALWAYS_INLINE hr_token_slot *hr_token_find_padded(const hr_token_table *table, hr_span key) {
    uint64_t head = hr_load_u64le(key.data) & UINT64_MAX >> (64 - 8 * HR_MIN(key.size, 8));
    return hr_token_probe(table, key, head);
}

#endif
