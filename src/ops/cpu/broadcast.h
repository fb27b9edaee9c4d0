/* Reading a tensor as if it had been broadcast to a larger shape. */
#ifndef HR_OPS_CPU_BROADCAST_H
#define HR_OPS_CPU_BROADCAST_H

#include "core/tensor.h"

/* Neighbouring axes that are both repeated, or both not, are joined. The last axis comes first. */
typedef struct {
    int rank; /* at least 1 */
    size_t lengths[HR_MAX_RANK];
    size_t strides[HR_MAX_RANK]; /* in elements; 0 where it is repeated */
} hr_broadcast_map;

hr_broadcast_map hr_broadcast_map_of(const hr_shape *from, const hr_shape *to);

/* Where elements [first, first + count) of the larger shape lie as `dtype`: in the tensor itself if they can,
 * and otherwise in `room`. */
const void *hr_broadcast_read(const hr_broadcast_map *map, const hr_tensor *tensor, size_t first,
                              size_t count, hr_dtype dtype, void *room);

#endif
