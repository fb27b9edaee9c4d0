/* What the fast convolutions of 8-bit numbers share. They take a few pictures at a time, and first widen
 * them, less the zero point and with their padding, so that no later loop meets an edge. */
#ifndef HR_OPS_CPU_INTEGERS_CONVOLVER_H
#define HR_OPS_CPU_INTEGERS_CONVOLVER_H

#include "ops/cpu/integers/routines.h"
#include "ops/cpu/pictures/convolver.h"

typedef struct {
    const hr_kernel_call *call;
    const hr_integer_routines *routines;
    hr_convolution shape;
    size_t panel, threads;
    size_t height, width;          /* of a widened picture */
    size_t row_step, picture_step; /* likewise, in elements */
    size_t most_pictures;
    size_t first_picture, pictures; /* those at hand */
    size_t scratch_size;            /* the widened pictures come first */
} hr_integer_convolver;

/* The widened pictures suffice for a result whose sides are rounded up to multiples of `tile_side`. A panel
 * may be read from any element of them. */
hr_integer_convolver hr_integer_convolver_of(const hr_kernel_call *call, int64_t tile_side);

/* Gives the offset of that much more scratch. */
size_t hr_take_scratch(hr_integer_convolver *c, size_t size);

static inline void *hr_scratch_at(const hr_integer_convolver *c, size_t offset) {
    return (uint8_t *)c->call->scratch + offset;
}

/* Widens the pictures after those at hand. False if there are none. */
bool hr_widen_next_pictures(hr_integer_convolver *c);

/* For the pictures at hand, from `pixel` on. */
hr_integer_result hr_integer_result_of(const hr_integer_convolver *c, size_t pixel, size_t first_filter,
                                       size_t filters);

#endif
