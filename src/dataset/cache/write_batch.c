#include "dataset/cache/write_batch.h"

#include "core/digest.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_PAIRS = 4096, /* each may change a page of its own, which LMDB holds in memory until the commit */
    BYTES_FOR_A_PAIR = 128,
};

struct hr_write_batch {
    size_t count, most_pairs;
    uint16_t *slots; /* open addressing over twice `most_pairs`: a pair's position plus 1, or 0 */
    uint8_t *bytes;
    size_t used, capacity;
    hr_stored_pair pairs[];
};

hr_write_batch *hr_write_batch_new(size_t size) {
    hr_write_batch *batch = malloc(size);
    if (!batch) return NULL;
    batch->most_pairs = HR_MIN(size / BYTES_FOR_A_PAIR, MOST_PAIRS);
    batch->slots = (uint16_t *)(batch->pairs + batch->most_pairs);
    batch->bytes = (uint8_t *)(batch->slots + 2 * batch->most_pairs);
    batch->capacity = size - (size_t)(batch->bytes - (uint8_t *)batch);
    hr_write_batch_clear(batch);
    return batch;
}

/* The slot that has the key, or else the empty one that would get it. */
static uint16_t *slot_of(const hr_write_batch *batch, hr_span key) {
    hr_digest hash = {0};
    hr_digest_add(&hash, key.data, key.size);
    for (size_t at = (uint32_t)hash.low;; at++) {
        uint16_t *slot = &batch->slots[at % (2 * batch->most_pairs)];
        if (*slot == 0) return slot;
        hr_span other = batch->pairs[*slot - 1].key;
        if (other.size == key.size && memcmp(other.data, key.data, key.size) == 0) return slot;
    }
}

static hr_span keep(hr_write_batch *batch, hr_span bytes) {
    hr_span copy = {memcpy(batch->bytes + batch->used, bytes.data, bytes.size), bytes.size};
    batch->used += bytes.size;
    return copy;
}

bool hr_write_batch_could_hold(const hr_write_batch *batch, hr_stored_pair pair) {
    return pair.key.size + pair.value.size <= batch->capacity;
}

bool hr_write_batch_add(hr_write_batch *batch, hr_stored_pair pair) {
    if (batch->count == batch->most_pairs) return false;
    if (pair.key.size + pair.value.size > batch->capacity - batch->used) return false;
    hr_stored_pair *copy = &batch->pairs[batch->count++];
    copy->key = keep(batch, pair.key);
    copy->value = keep(batch, pair.value);
    *slot_of(batch, pair.key) = (uint16_t)batch->count;
    return true;
}

const hr_span *hr_write_batch_find(const hr_write_batch *batch, hr_span key) {
    uint16_t slot = *slot_of(batch, key);
    return slot ? &batch->pairs[slot - 1].value : NULL;
}

const hr_stored_pair *hr_write_batch_pairs(const hr_write_batch *batch, size_t *count) {
    *count = batch->count;
    return batch->pairs;
}

void hr_write_batch_clear(hr_write_batch *batch) {
    batch->count = 0;
    batch->used = 0;
    memset(batch->slots, 0, 2 * batch->most_pairs * sizeof *batch->slots);
}
