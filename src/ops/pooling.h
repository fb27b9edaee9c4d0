/* Pooling over the last two axes of [batch, channels, height, width]. */
#ifndef HR_OPS_POOLING_H
#define HR_OPS_POOLING_H

#include "ops/window.h"

typedef struct {
    hr_int_list size, stride, padding; /* an empty `stride` means `size` */
    bool ceil_mode;
    bool count_include_pad; /* of an average */
    hr_int_list input_size; /* of an average's gradient */
} hr_pool2d_params;

/* Of equal values the first counts as the largest, and NaN is larger than any number. */
extern const hr_op hr_op_max_pool2d;             /* (x) */
extern const hr_op hr_op_max_pool2d_with_argmax; /* (x) -> (y, int64 places in the plane) */
extern const hr_op hr_op_max_pool2d_grad;        /* (x, dy) */
extern const hr_op hr_op_max_pool2d_pick; /* (x, values): the value where each window of x is largest */
extern const hr_op hr_op_avg_pool2d;      /* (x) */
extern const hr_op hr_op_avg_pool2d_grad; /* (dy) */

extern const hr_param hr_pool2d_param_list[4], hr_avg_pool2d_param_list[5];

hr_window hr_pool2d_window(const hr_pool2d_params *params, hr_int_list sides);

/* The part of the input that one window covers, and what an average divides its sum by. */
typedef struct {
    int64_t top, bottom, left, right;
    float divisor;
} hr_patch;

hr_patch hr_pool2d_patch(const hr_pool2d_params *params, const hr_window *window, int64_t row,
                         int64_t column);

#endif
