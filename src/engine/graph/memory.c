#include "engine/graph/memory.h"

#include <stdlib.h>

enum { ALIGNMENT = 64 };

static int larger_first(const void *left, const void *right) {
    const hr_lifetime *a = *(hr_lifetime *const *)left, *b = *(hr_lifetime *const *)right;
    if (a->size != b->size) return a->size > b->size ? -1 : 1;
    return (a > b) - (a < b);
}

static size_t end_of(const hr_lifetime *buffer) {
    return buffer->offset + HR_ROUND_UP(buffer->size, ALIGNMENT);
}

/* `placed` is in order of offset. */
static size_t lowest_gap(hr_lifetime *const *placed, size_t count, const hr_lifetime *buffer) {
    size_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        if (placed[i]->last < buffer->first || placed[i]->first > buffer->last) continue;
        if (offset + buffer->size <= placed[i]->offset) break;
        offset = HR_MAX(offset, end_of(placed[i]));
    }
    return offset;
}

/* Largest first, so that the small ones fill the gaps. */
bool hr_place_buffers(hr_lifetime *buffers, size_t count, hr_arena *scratch, size_t *block_size) {
    hr_lifetime **order = hr_arena_array(scratch, count, sizeof *order);
    if (!order) return false;
    size_t given = count;
    count = 0;
    for (size_t i = 0; i < given; i++)
        if (buffers[i].size > 0) order[count++] = &buffers[i];
    qsort(order, count, sizeof *order, larger_first);
    *block_size = 0;
    for (size_t placed = 0; placed < count; placed++) {
        hr_lifetime *buffer = order[placed];
        buffer->offset = lowest_gap(order, placed, buffer);
        *block_size = HR_MAX(*block_size, end_of(buffer));
        size_t slot = placed;
        for (; slot > 0 && order[slot - 1]->offset > buffer->offset; slot--) order[slot] = order[slot - 1];
        order[slot] = buffer;
    }
    return true;
}
