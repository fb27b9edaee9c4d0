/* Operators on each element of tensors that have one shape. */
#ifndef HR_OPS_ELEMENTWISE_H
#define HR_OPS_ELEMENTWISE_H

#include "ops/op.h"

extern const hr_op hr_op_add;       /* (a, b) */
extern const hr_op hr_op_relu;      /* (x) */
extern const hr_op hr_op_relu_grad; /* (y, dy), where y is what relu gave */

#endif
