#include "dataset/cache/memory_store.h"

#include "dataset/cache/block_pool.h"
#include "dataset/cache/flat_value.h"

#include <stdlib.h>
#include <string.h>

enum { PART_BITS = 6, PART_COUNT = 1 << PART_BITS, FIRST_CAPACITY = 8 };

/* Never changes once it is in a table. The elements follow it, and then what spans point at. */
typedef struct {
    hr_digest recipe;
    uint8_t word_count, dtype, rank;
    uint64_t numbers[]; /* the key's words, then the lengths of the axes */
} entry;

/* Open addressing, at most half full. An outgrown table stays in the pool, as a reader may still be in it. */
typedef struct {
    size_t capacity; /* a power of two */
    _Atomic(entry *) slots[];
} table;

/* The keys are divided among parts, so that writers seldom meet. */
typedef struct {
    _Atomic(table *) table;
    pthread_mutex_t writing;
    size_t count;
} part;

struct hr_memory_store {
    part parts[PART_COUNT];
    hr_block_pool pool;
    const hr_observer *observer;
    atomic_bool has_said_full;
};

static uint64_t hash_of(const hr_cache_key *key) {
    uint64_t hash = key->recipe.low;
    for (size_t i = 0; i < key->word_count; i++) {
        hash = (hash ^ key->words[i]) * 0x9E3779B97F4A7C15u;
        hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93u;
        hash ^= hash >> 32;
    }
    return hash;
}

static part *part_of(hr_memory_store *store, uint64_t hash) {
    return &store->parts[hash >> (64 - PART_BITS)];
}

static bool has_key(const entry *candidate, const hr_cache_key *key) {
    if (candidate->word_count != key->word_count) return false;
    for (size_t i = 0; i < key->word_count; i++)
        if (candidate->numbers[i] != key->words[i]) return false;
    return candidate->recipe.low == key->recipe.low && candidate->recipe.high == key->recipe.high;
}

static entry *find(part *within, const hr_cache_key *key, uint64_t hash) {
    table *current = atomic_load_explicit(&within->table, memory_order_acquire);
    if (!current) return NULL;
    for (size_t at = hash;; at++) {
        entry *candidate =
            atomic_load_explicit(&current->slots[at & (current->capacity - 1)], memory_order_acquire);
        if (!candidate || has_key(candidate, key)) return candidate;
    }
}

static void insert(table *into, entry *added) {
    size_t mask = into->capacity - 1;
    size_t at = hash_of(&(hr_cache_key){added->recipe, added->numbers, added->word_count}) & mask;
    while (atomic_load_explicit(&into->slots[at], memory_order_relaxed)) at = (at + 1) & mask;
    atomic_store_explicit(&into->slots[at], added, memory_order_release);
}

/* NULL if the table is full and cannot grow. */
static table *table_with_room(part *within, hr_block_pool *pool) {
    table *old = atomic_load_explicit(&within->table, memory_order_relaxed);
    if (old && within->count < old->capacity / 2) return old;
    size_t capacity = old ? 2 * old->capacity : FIRST_CAPACITY;
    table *larger = hr_block_pool_alloc(pool, sizeof *larger + capacity * sizeof larger->slots[0]);
    if (!larger) return NULL;
    larger->capacity = capacity;
    for (size_t i = 0; i < capacity; i++) atomic_init(&larger->slots[i], NULL);
    for (size_t i = 0; old && i < old->capacity; i++) {
        entry *moved = atomic_load_explicit(&old->slots[i], memory_order_relaxed);
        if (moved) insert(larger, moved);
    }
    atomic_store_explicit(&within->table, larger, memory_order_release);
    return larger;
}

static size_t elements_offset(size_t word_count, size_t rank) {
    return HR_ROUND_UP(sizeof(entry) + (word_count + rank) * sizeof(uint64_t), HR_BLOCK_POOL_ALIGNMENT);
}

static void copy_elements(const hr_tensor *value, uint8_t *into) {
    size_t size = hr_tensor_bytes(value);
    if (!hr_dtype_is_span(value->dtype)) {
        if (size) memcpy(into, value->data, size);
        return;
    }
    const hr_span *spans = value->data;
    hr_span *copies = (hr_span *)into;
    uint8_t *bytes = into + size;
    for (size_t i = 0; i < size / sizeof *spans; i++) {
        if (spans[i].size) memcpy(bytes, spans[i].data, spans[i].size);
        copies[i] = (hr_span){bytes, spans[i].size};
        bytes += spans[i].size;
    }
}

static entry *make_entry(hr_block_pool *pool, const hr_cache_key *key, const hr_tensor *value) {
    size_t rank = (size_t)value->shape.rank, offset = elements_offset(key->word_count, rank);
    entry *made = hr_block_pool_alloc(pool, offset + hr_tensor_bytes(value) + hr_spanned_bytes(value));
    if (!made) return NULL;
    *made = (entry){key->recipe, (uint8_t)key->word_count, (uint8_t)value->dtype, (uint8_t)rank};
    for (size_t i = 0; i < key->word_count; i++) made->numbers[i] = key->words[i];
    for (size_t axis = 0; axis < rank; axis++)
        made->numbers[key->word_count + axis] = (uint64_t)value->shape.dims[axis];
    copy_elements(value, (uint8_t *)made + offset);
    return made;
}

/* The caller holds the part's lock. Returns false if there is no room. */
static bool add(part *within, hr_block_pool *pool, const hr_cache_key *key, const hr_tensor *value) {
    table *current = table_with_room(within, pool);
    entry *made = current ? make_entry(pool, key, value) : NULL;
    if (!made) return false;
    insert(current, made);
    within->count++;
    return true;
}

bool hr_memory_store_get(hr_memory_store *store, const hr_cache_key *key, const hr_column *column,
                         hr_tensor *out) {
    uint64_t hash = hash_of(key);
    entry *found = find(part_of(store, hash), key, hash);
    if (!found || found->dtype != column->dtype) return false;
    hr_shape shape = {.rank = found->rank};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = (int64_t)found->numbers[found->word_count + axis];
    if (!hr_shape_fits(&shape, &column->shape)) return false;
    *out =
        (hr_tensor){column->dtype, shape, (uint8_t *)found + elements_offset(found->word_count, found->rank)};
    return true;
}

void hr_memory_store_put(hr_memory_store *store, const hr_cache_key *key, const hr_tensor *value) {
    uint64_t hash = hash_of(key);
    part *within = part_of(store, hash);
    pthread_mutex_lock(&within->writing);
    bool is_kept = find(within, key, hash) || add(within, &store->pool, key, value);
    pthread_mutex_unlock(&within->writing);
    if (is_kept || atomic_exchange(&store->has_said_full, true)) return;
    hr_notice(
        store->observer,
        "the cache in memory is full, so the other rows are computed each time; raise the \"memory\" option "
        "(now %zu bytes), or cache on disk",
        store->pool.budget->limit);
}

hr_status hr_memory_store_open(hr_budget *budget, const hr_observer *observer, hr_memory_store **out,
                               hr_error *err) {
    hr_memory_store *store = calloc(1, sizeof *store);
    if (!store) return hr_fail_memory(err);
    for (size_t i = 0; i < PART_COUNT; i++) pthread_mutex_init(&store->parts[i].writing, NULL);
    hr_block_pool_init(&store->pool, budget);
    store->observer = observer;
    *out = store;
    return HR_OK;
}

void hr_memory_store_close(hr_memory_store *store) {
    for (size_t i = 0; i < PART_COUNT; i++) pthread_mutex_destroy(&store->parts[i].writing);
    hr_block_pool_free(&store->pool);
    free(store);
}
