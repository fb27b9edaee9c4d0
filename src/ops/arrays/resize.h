/* Resizing the last two axes. */
#ifndef HR_OPS_ARRAYS_RESIZE_H
#define HR_OPS_ARRAYS_RESIZE_H

#include "ops/op.h"

typedef struct {
    hr_int_list size;
    bool align_corners, half_pixel_centers;
} hr_resampling_params;

extern const hr_op hr_op_resize_nearest_neighbor, hr_op_resize_bilinear; /* (x) */

#endif
