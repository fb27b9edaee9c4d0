/* Pooling over the last two axes of [batch, channels, height, width]. */
#ifndef HR_OPS_POOLING_H
#define HR_OPS_POOLING_H

#include "ops/window.h"

typedef struct {
    hr_int_list size, stride, padding; /* an empty `stride` means `size` */
} hr_pool2d_params;

/* Of equal values the first counts as the largest, and NaN is larger than any number. */
extern const hr_op hr_op_max_pool2d;      /* (x) */
extern const hr_op hr_op_max_pool2d_grad; /* (x, dy) */

extern const hr_param hr_pool2d_param_list[3];

hr_window hr_pool2d_window(const hr_pool2d_params *params, const hr_shape *x);

#endif
