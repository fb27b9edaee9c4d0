/* Random float32 tensors. An element depends on the key, the stream and its position alone. */
#ifndef HR_OPS_ARRAYS_RANDOM_H
#define HR_OPS_ARRAYS_RANDOM_H

#include "ops/op.h"

typedef struct {
    hr_int_list shape;
    int64_t stream;
    double low, high, mean, std;
} hr_draw_params;

extern const hr_op hr_op_random_uniform, hr_op_random_normal, hr_op_truncated_normal; /* (key) */

#endif
