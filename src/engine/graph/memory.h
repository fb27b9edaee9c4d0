/* Placing buffers in one block, so that those which are never needed together share their bytes. */
#ifndef HR_ENGINE_GRAPH_MEMORY_H
#define HR_ENGINE_GRAPH_MEMORY_H

#include "core/arena.h"

typedef struct {
    size_t size;
    size_t first, last; /* the steps that need it, inclusive */
    size_t offset;      /* the result: a multiple of 64 */
} hr_lifetime;

/* Sets every offset, and the size of the block. False when `scratch` has no more memory. */
bool hr_place_buffers(hr_lifetime *buffers, size_t count, hr_arena *scratch, size_t *block_size);

#endif
