/* Like an arena, but charged to a budget and safe from several threads. */
#ifndef HR_DATASET_CACHE_BLOCK_POOL_H
#define HR_DATASET_CACHE_BLOCK_POOL_H

#include "core/budget.h"

#include <pthread.h>

enum { HR_BLOCK_POOL_ALIGNMENT = 16 };

typedef struct hr_pool_block hr_pool_block;

typedef struct {
    hr_budget *budget;
    pthread_mutex_t lock; /* guards the rest */
    hr_pool_block *blocks;
    uint8_t *room;
    size_t room_size, charged;
} hr_block_pool;

void hr_block_pool_init(hr_block_pool *pool, hr_budget *budget);

/* Uninitialised. NULL if the budget or the system has no more. */
void *hr_block_pool_alloc(hr_block_pool *pool, size_t size);

void hr_block_pool_free(hr_block_pool *pool);

#endif
