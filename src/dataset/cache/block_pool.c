#include "dataset/cache/block_pool.h"

#include <stdalign.h>
#include <stdlib.h>

enum { SMALLEST_BLOCK = 4 << 10, LARGEST_BLOCK = 32 << 20 };

struct hr_pool_block {
    hr_pool_block *next;
    alignas(HR_BLOCK_POOL_ALIGNMENT) uint8_t data[];
};

void hr_block_pool_init(hr_block_pool *pool, hr_budget *budget) {
    *pool = (hr_block_pool){.budget = budget};
    pthread_mutex_init(&pool->lock, NULL);
}

static uint8_t *add_block(hr_block_pool *pool, size_t size) {
    size_t whole = sizeof(hr_pool_block) + size;
    if (!hr_budget_try(pool->budget, whole)) return NULL;
    hr_pool_block *block = malloc(whole);
    if (!block) {
        hr_budget_return(pool->budget, whole);
        return NULL;
    }
    block->next = pool->blocks;
    pool->blocks = block;
    pool->charged += whole;
    return block->data;
}

/* Blocks grow with the pool, so that little is ever charged and unused, and shrink again as the budget runs
 * out. */
static bool renew_room(hr_block_pool *pool, size_t needed) {
    size_t size = HR_CLAMP(pool->charged / 8, SMALLEST_BLOCK, LARGEST_BLOCK);
    for (; size >= 8 * needed; size /= 2) {
        uint8_t *room = add_block(pool, size);
        if (!room) continue;
        pool->room = room;
        pool->room_size = size;
        return true;
    }
    return false;
}

void *hr_block_pool_alloc(hr_block_pool *pool, size_t size) {
    size = HR_ROUND_UP(HR_MAX(size, 1), HR_BLOCK_POOL_ALIGNMENT);
    uint8_t *memory;
    pthread_mutex_lock(&pool->lock);
    if (size <= pool->room_size || renew_room(pool, size)) {
        memory = pool->room;
        pool->room += size;
        pool->room_size -= size;
    } else {
        memory = add_block(pool, size);
    }
    pthread_mutex_unlock(&pool->lock);
    return memory;
}

void hr_block_pool_free(hr_block_pool *pool) {
    while (pool->blocks) {
        hr_pool_block *next = pool->blocks->next;
        free(pool->blocks);
        pool->blocks = next;
    }
    hr_budget_return(pool->budget, pool->charged);
    pthread_mutex_destroy(&pool->lock);
}
