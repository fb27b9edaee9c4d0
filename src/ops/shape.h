/* Operators that give the same elements another shape. */
#ifndef HR_OPS_SHAPE_H
#define HR_OPS_SHAPE_H

#include "ops/op.h"

typedef struct {
    hr_int_list shape;
} hr_reshape_params;

extern const hr_op hr_op_flatten; /* (x) */
extern const hr_op hr_op_reshape; /* (x) */

#endif
