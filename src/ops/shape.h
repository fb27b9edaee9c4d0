/* Operators that give the same elements another shape. */
#ifndef HR_OPS_SHAPE_H
#define HR_OPS_SHAPE_H

#include "ops/op.h"

typedef struct {
    hr_int_list shape;
} hr_shape_params;

extern const hr_op hr_op_reshape, hr_op_broadcast_to;                  /* (x), with a shape */
extern const hr_op hr_op_flatten, hr_op_identity, hr_op_stop_gradient; /* (x) */

/* Starts an hr_param that takes a shape. */
#define HR_SHAPE_PARAM(owner, field, least)                                                                  \
    HR_PARAM(owner, field, INTS), .min = (least), .max = 0x1p48, .max_count = HR_MAX_RANK

hr_shape hr_shape_of_list(hr_int_list dims);

#endif
